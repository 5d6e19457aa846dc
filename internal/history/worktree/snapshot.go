// Package worktree notes what a git work tree holds at one moment, and says what
// differs between two moments. It never writes to the repository.
package worktree

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fatal-guard/fatal-guard/internal/base/failsafe"
	"github.com/fatal-guard/fatal-guard/internal/base/parallel"
	"github.com/fatal-guard/fatal-guard/internal/base/project"
)

// Limits on a snapshot.
const (
	maxChanged   = 5000
	maxHashed    = 1 << 20 // a larger file is known by its size and time
	maxHashedNew = 300     // untracked files
	// maxHashedIfSameSize is for a tracked file that may only have been touched.
	maxHashedIfSameSize = 32 << 20
)

// Tree is a work tree, and what is needed to look at it.
type Tree struct {
	Root string
	// Digest makes a keyed digest, so that what is stored confirms no guess at a file's text.
	Digest func(text string) string
	// Ours recognises, by its absolute path, a file that the wrapper or the shell writes around a run.
	Ours func(path string, info fs.FileInfo) bool
}

// Snapshot is a work tree as a commit and the files that differ from it.
type Snapshot struct {
	Commit  string `json:"commit,omitempty"`
	Changed Files  `json:"changed,omitempty"`

	// These are known only of a snapshot that was just taken.
	tracked []entry              // sorted by path
	folders map[string]time.Time // when a file was last added to or removed from each
	ignored *listing             // nil until it is needed
	started time.Time            // when the run did
}

// Dirty reports whether anything but the command's own output differs from the commit.
func (s *Snapshot) Dirty() bool {
	for _, file := range s.Changed {
		if !file.Output {
			return true
		}
	}
	return false
}

var errTooLarge = errors.New("the work tree is too large to look at")

// Take returns a snapshot after a run that began at started. If no tracked file has been written
// since passed, which may be zero, it expects a call of [Tree.IgnoredWritten] and prepares for it.
func (t Tree) Take(ctx context.Context, started, passed time.Time) (*Snapshot, error) {
	indexPath, indexInfo, err := t.statIndex()
	if err != nil {
		return nil, err
	}
	s := &Snapshot{Commit: project.Commit(t.Root), Changed: Files{}, folders: map[string]time.Time{}, started: started}
	var fromCommit differences
	var untracked []entry
	var untrackedErr error
	var panics [2]error
	var others sync.WaitGroup
	others.Go(func() { panics[0] = failsafe.Do(func() { untracked, untrackedErr = t.untracked(ctx) }) })
	others.Go(func() { panics[1] = failsafe.Do(func() { fromCommit = t.staged(ctx, s.Commit) }) })
	scan := scanner{Tree: t, snapshot: s}
	indexed, err := t.readIndex(ctx, indexPath, indexInfo, s.Commit)
	if err == nil {
		s.tracked = indexed.entries
		err = scan.markClean(ctx, indexed, parallel.Compute)
	}
	if since := passed.UnixNano(); err == nil && !passed.IsZero() && !slices.ContainsFunc(s.tracked, func(e entry) bool { return e.written > since }) {
		s.ignored = t.listIgnored(ctx)
	}
	// No file is read before git has accepted the repository, which it does not if it is another user's.
	others.Wait()
	if err := cmp.Or(err, untrackedErr, fromCommit.err, panics[0], panics[1]); err != nil {
		return nil, err
	}

	for _, entries := range [][]entry{s.tracked, untracked} {
		for i := range entries {
			e := &entries[i]
			committed, isStaged := fromCommit.files[e.path]
			delete(fromCommit.files, e.path)
			switch {
			case s.Commit == "", isStaged:
			case e.clean:
				continue
			default:
				committed.before = e.blob()
			}
			if err := scan.add(ctx, e, committed.before); err != nil {
				return nil, err
			}
		}
	}
	// A file that was only taken out of the index can still be as the commit has it.
	untracked = slices.DeleteFunc(untracked, func(e entry) bool { return !e.clean })
	if len(untracked) > 0 {
		s.tracked = append(s.tracked, untracked...)
		slices.SortFunc(s.tracked, func(a, b entry) int { return strings.Compare(a.path, b.path) })
	}
	for path := range fromCommit.files { // removed with git rm
		s.Changed[path] = File{Written: scan.folder(path)}
	}
	return s, nil
}

// absolute needs no cleaning of the path, since git gave it.
func (t Tree) absolute(path string) string {
	return strings.TrimSuffix(t.Root, string(filepath.Separator)) + string(filepath.Separator) + filepath.FromSlash(path)
}

func (t Tree) digestOf(b blob) string {
	if b == (blob{}) {
		return ""
	}
	return t.Digest(b.mode + b.id)
}

// newest returns when a tracked file was last written, and when any other file
// that is not the command's output was last written, added or removed.
func (s *Snapshot) newest() (tracked, untracked time.Time) {
	for _, changed := range s.folders {
		if changed.Before(s.started) && changed.After(untracked) {
			untracked = changed
		}
	}
	for written := range s.cleanTimes() {
		if written.After(tracked) {
			tracked = written
		}
	}
	for _, file := range s.Changed {
		switch {
		case file.Output:
		case file.Untracked && file.Written.After(untracked):
			untracked = file.Written
		case !file.Untracked && file.Written.After(tracked):
			tracked = file.Written
		}
	}
	return tracked, untracked
}

// cleanTimes yields when each file that is as the commit has it was last written.
func (s *Snapshot) cleanTimes() iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		for i := range s.tracked {
			if e := &s.tracked[i]; e.clean && !yield(time.Unix(0, e.written)) {
				return
			}
		}
	}
}

// cleanEntry returns a file's entry if it is as the commit has it, or else nil.
func (s *Snapshot) cleanEntry(path string) *entry {
	at, found := findEntry(s.tracked, path)
	if !found || !s.tracked[at].clean {
		return nil
	}
	return &s.tracked[at]
}
