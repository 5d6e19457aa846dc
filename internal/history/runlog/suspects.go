package runlog

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fatal-guard/fatal-guard/internal/base/project"
	"github.com/fatal-guard/fatal-guard/internal/base/strs"
	"github.com/fatal-guard/fatal-guard/internal/history/worktree"
	"github.com/fatal-guard/fatal-guard/tombstone"
	"github.com/fatal-guard/fatal-guard/tombstone/trace"
)

// suspicion ranks a changed file by how likely it is to bear on a crash, the likeliest lowest.
type suspicion int

const (
	inFrames     suspicion = iota // the program's code on the stack, or a test that changed where it failed
	namedByCrash                  // code that a failing test or the error is named after
	editedCode
	addedCode    // that only gained lines, which seldom breaks what worked
	testInFrames // which changed elsewhere than where it failed
	otherTest
	document
)

const maxEditsRead = 30

// likeliestFirst orders the files that changed since a commit by their suspicion, then
// by their depth in the crash's frames, and then the latest first.
func likeliestFirst(ctx context.Context, tree worktree.Tree, commit string, paths []string, s *worktree.Snapshot, t *tombstone.Tombstone) {
	if len(paths) < 2 {
		return
	}
	frames, words := framesAndWords(t)
	dir := project.Physical(t.Cwd)
	for i, frame := range frames {
		if project.Holds(t.Cwd, frame.File) { // spelled through a link, as the tree's root is not
			frames[i].File = dir + frame.File[len(t.Cwd):]
		}
	}
	type rank struct {
		suspicion
		depth   int
		written time.Time
	}
	var tests, code []string // in the frames, and not named by the crash
	ranks := make(map[string]rank, len(paths))
	for _, file := range paths {
		full := filepath.ToSlash(tree.Root) + "/" + file
		// A frame's path may be from any folder of the project, or only a name.
		isHere := func(f tombstone.Frame) bool {
			place := path.Clean(filepath.ToSlash(f.File))
			return full == place || !path.IsAbs(place) && strings.HasSuffix(full, "/"+place)
		}
		r := rank{depth: slices.IndexFunc(frames, isHere)}
		r.written, _ = s.Written(file)
		stem := strings.ToLower(strings.TrimSuffix(path.Base(file), path.Ext(file)))
		switch isTest := trace.IsTestFile(file); {
		case r.depth >= 0 && isTest:
			r.suspicion, tests = inFrames, append(tests, file)
		case r.depth >= 0:
			r.suspicion = inFrames
		case isDocument(file):
			r.suspicion = document
		case isTest:
			r.suspicion = otherTest
		case len(stem) > 2 && strings.Contains(words, stem):
			r.suspicion = namedByCrash
		default:
			r.suspicion, code = editedCode, append(code, file)
		}
		ranks[file] = r
	}
	if len(code) < 2 || len(code) > maxEditsRead { // Reading an edit takes git, and one file has no other to come after.
		code = nil
	}
	for file, edit := range tree.Edits(ctx, commit, append(tests[:min(len(tests), maxEditsRead)], code...)) {
		r := ranks[file]
		switch {
		case r.suspicion == editedCode && edit.OnlyAdded():
			r.suspicion = addedCode
		case r.suspicion == inFrames && edit.SameAround(frames[r.depth].Line):
			r.suspicion = testInFrames
		}
		ranks[file] = r
	}
	slices.SortStableFunc(paths, func(a, b string) int {
		x, y := ranks[a], ranks[b]
		return cmp.Or(cmp.Compare(x.suspicion, y.suspicion), cmp.Compare(x.depth, y.depth), y.written.Compare(x.written))
	})
}

// framesAndWords returns every place that a crash names, the innermost first, and in
// lower case what its bugs are called.
func framesAndWords(t *tombstone.Tombstone) (frames []tombstone.Frame, words string) {
	frames = slices.Clone(t.Frames)
	for _, cause := range t.Causes {
		frames = append(frames, cause.Frames...)
	}
	for _, bug := range t.Bugs() {
		file := strings.TrimRight(strings.TrimRight(bug.Location, "0123456789"), ":")
		line, _ := strconv.Atoi(strings.TrimPrefix(bug.Location[len(file):], ":"))
		frames = append(frames, tombstone.Frame{File: file, Line: line})
		words += " " + path.Base(file) + " " + bug.Headline() + " " + strings.Join(bug.Tests[:min(len(bug.Tests), 5)], " ")
	}
	return frames, strings.ToLower(words)
}

func isDocument(file string) bool {
	name := path.Base(file)
	return strs.InList(" .md .rst .txt .adoc .png .jpg .svg ", strings.ToLower(path.Ext(name))) &&
		!strings.Contains(name, "requirements") && name != "CMakeLists.txt"
}
