package origin

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fatal-guard/fatal-guard/draft/internal/strict"
	"github.com/fatal-guard/fatal-guard/internal/base/strs"
	"github.com/fatal-guard/fatal-guard/internal/base/textfile"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

const (
	maxSourceBytes  = 1 << 20
	maxProgramBytes = 16 << 20
)

// filesOf reads the source files that a crash's frames and command name, and its program.
func filesOf(t *tombstone.Tombstone, dir string) []*strict.Code {
	absolute := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	argv := argvOf(t)
	named := slices.Clone(argv)
	for _, frame := range t.Frames {
		named = append(named, strings.TrimPrefix(frame.File, "file://"))
	}
	var code []*strict.Code
	for _, path := range named {
		if dialect, ok := strict.DialectOf(path); ok && dialect != strict.Settings && len(code) < maxFrameFiles {
			if source := files.get(absolute(path), readSource); !slices.Contains(code, source) {
				code = append(code, source)
			}
		}
	}
	if len(argv) == 0 || isInterpreter(argv[0]) {
		return code
	}
	program := argv[0]
	if strings.ContainsAny(program, `/\`) {
		program = absolute(program)
	}
	if path, err := exec.LookPath(program); err == nil {
		code = append(code, programs.get(path, readProgram))
	}
	return code
}

// isInterpreter recognises the programs that are slow to read, and whose words are vocabulary already.
func isInterpreter(program string) bool {
	name := strings.TrimRight(strings.TrimSuffix(filepath.Base(program), ".exe"), "0123456789.")
	return strs.InList(" sh bash dash zsh python node deno bun ruby perl php java go ", name)
}

func readSource(path string) *strict.Code {
	code := new(strict.Code)
	dialect, _ := strict.DialectOf(path)
	code.AddSource(readText(path, maxSourceBytes), dialect)
	return code
}

// readText returns the text of a regular file of at most limit bytes, or "".
func readText(path string, limit int64) string {
	if info, err := os.Stat(path); err != nil || info.Size() > limit || info.Size() == 0 { // the files of /proc have no size, and some no end
		return ""
	}
	text, _ := textfile.Read(path) // what cannot be read accounts for nothing
	if bytes.IndexByte(text, 0) >= 0 {
		return ""
	}
	return strings.TrimPrefix(string(text), textfile.Mark)
}

// addScript adds a text if its first line names an interpreter, and reports whether it does.
func addScript(code *strict.Code, text string) bool {
	first, _, _ := strings.Cut(text, "\n")
	if !strings.HasPrefix(first, "#!") {
		return false
	}
	code.AddSource(text, dialectOfProgram(first))
	return true
}

// readProgram reads a script, or the strings of a compiled program.
func readProgram(path string) *strict.Code {
	const shortestString = 8
	code := new(strict.Code)
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return code
	}
	file, err := os.Open(path)
	if err != nil {
		return code
	}
	defer file.Close()
	data := make([]byte, min(info.Size(), maxProgramBytes))
	n, _ := io.ReadFull(file, data) // what could be read is still of use
	if bytes.IndexByte(data[:n], 0) < 0 {
		addScript(code, string(data[:min(n, maxSourceBytes)]))
		return code
	}
	start := 0
	for at, c := range data[:n] {
		if c < ' ' || c > '~' {
			if at-start >= shortestString && (c == 0 || c == '\n') {
				code.AddMessage(string(data[start:at]))
			}
			start = at + 1
		}
	}
	return code
}
