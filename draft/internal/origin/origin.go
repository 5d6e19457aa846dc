// Package origin finds where on this machine the terms of a crash come from: the
// code of its project, of its frames and of its program, or the project's data.
//
// It only answers whether a term that the crash already has is found there, so
// nothing that it reads can get into a draft. It reads on the first question,
// within bounds, and runs no program.
package origin

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/kballard/go-shellquote"

	"github.com/fatal-guard/fatal-guard/draft/internal/strict"
	"github.com/fatal-guard/fatal-guard/internal/base/project"
	"github.com/fatal-guard/fatal-guard/internal/base/strs"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

const maxFrameFiles = 24

// Crash is the [strict.Origins] of one crash. It is safe for concurrent use.
type Crash struct {
	shown   func() *strict.Code // what the tombstone itself shows to be code
	tests   func() *strict.Code // the names of its tests, which may be made of values
	folders func() []*folder
	files   func() []*strict.Code // of the frames and the program
}

// Of returns the origins of a crash whose output is given. The paths in a
// tombstone count only if it was made on this machine. Any other is held against
// the project that we run in, which is often a copy of its own.
func Of(t *tombstone.Tombstone, output string) *Crash {
	dir := sync.OnceValues(func() (string, bool) { return folderOf(t) })
	return &Crash{
		shown: sync.OnceValue(func() *strict.Code { return shownIn(t, output) }),
		tests: sync.OnceValue(func() *strict.Code { return testsIn(t) }),
		folders: sync.OnceValue(func() []*folder {
			dir, _ := dir()
			return foldersOf(dir)
		}),
		files: sync.OnceValue(func() []*strict.Code {
			if dir, isHere := dir(); isHere {
				return filesOf(t, dir)
			}
			return nil
		}),
	}
}

// Within returns the origins that a tombstone has in itself, which are the same on every machine.
func Within(t *tombstone.Tombstone, output string) *Crash {
	return &Crash{
		shown:   sync.OnceValue(func() *strict.Code { return shownIn(t, output) }),
		tests:   sync.OnceValue(func() *strict.Code { return testsIn(t) }),
		folders: func() []*folder { return nil },
		files:   func() []*strict.Code { return nil },
	}
}

// InCode implements [strict.Origins].
func (c *Crash) InCode(term string) bool {
	return c.shown().Has(term) || c.tests().Has(term) && !c.InData(term) ||
		slices.ContainsFunc(c.folders(), func(f *folder) bool { return f.code().Has(term) }) ||
		slices.ContainsFunc(c.files(), func(code *strict.Code) bool { return code.Has(term) })
}

// InData implements [strict.Origins].
func (c *Crash) InData(term string) bool {
	return slices.ContainsFunc(c.folders(), func(f *folder) bool { return f.data().Has(term) })
}

// folderOf returns the folder to look in, and whether the crash happened on this machine.
func folderOf(t *tombstone.Tombstone) (dir string, isHere bool) {
	host, err := os.Hostname()
	isHere = err == nil && t.Host == host
	if isHere && filepath.IsAbs(t.Cwd) {
		if info, err := os.Stat(t.Cwd); err == nil && info.IsDir() {
			return filepath.Clean(t.Cwd), true
		}
	}
	dir, _ = os.Getwd() // without one, there is no project to read
	return dir, isHere
}

// foldersOf returns the project that holds dir and, if that is too large to read whole, dir itself.
func foldersOf(dir string) []*folder {
	if dir == "" {
		return nil
	}
	root := project.Root(dir)
	top := folders.get(root, listFolder)
	if top.isWhole || root == dir {
		return []*folder{top}
	}
	return []*folder{folders.get(dir, listFolder), top}
}

func shownIn(t *tombstone.Tombstone, output string) *strict.Code {
	code := new(strict.Code)
	code.AddOutput(t.Snippet)
	code.AddOutput(output)
	code.AddNames(t.ErrorName + " " + t.Location + " " + t.Runtime)
	for _, frame := range t.Frames {
		code.AddNames(frame.Function + " " + frame.File + " " + frame.Module)
	}
	for _, cause := range t.Causes {
		code.AddNames(cause.ErrorName + " " + cause.Location)
	}
	addCommand(code, argvOf(t))
	return code
}

func testsIn(t *tombstone.Tombstone) *strict.Code {
	code := new(strict.Code)
	for _, bug := range t.Failures {
		for _, test := range bug.Tests {
			code.AddTest(test)
		}
	}
	return code
}

func argvOf(t *tombstone.Tombstone) []string {
	if len(t.Argv) > 0 {
		return t.Argv
	}
	argv, _ := shellquote.Split(t.Command) // a command that was cut short gives its first words
	return argv
}

// addCommand adds a command line, in which the argument of -c or -e is source code.
func addCommand(code *strict.Code, argv []string) {
	if len(argv) == 0 {
		return
	}
	code.AddNames(argv[0])
	var plain []string
	for i, argument := range argv {
		flag := argv[max(i-1, 0)]
		if isSource := len(flag) <= 4 && strings.HasPrefix(flag, "-") && strings.ContainsAny(flag, "cer") && strings.ContainsAny(argument, " ("); isSource {
			code.AddSource(argument, dialectOfProgram(argv[0]))
		} else {
			plain = append(plain, argument)
		}
	}
	code.AddSource(strings.Join(plain, " "), strict.Script)
}

// dialectOfProgram returns how the source that an interpreter runs is written.
func dialectOfProgram(line string) strict.Dialect {
	if strs.ContainsAny(line, "python", "node", "ruby", "perl", "php", "lua", "Rscript", "escript", "deno", "bun") {
		return strict.Program
	}
	return strict.Script
}
