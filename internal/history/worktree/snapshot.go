// Package worktree notes what a git work tree holds at one moment, and says what
// differs between two moments. It never writes to the repository.
package worktree

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	pathpkg "path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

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
	var others sync.WaitGroup
	others.Go(func() { untracked, untrackedErr = t.untracked(ctx) })
	others.Go(func() { fromCommit = t.staged(ctx, s.Commit) })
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
	if err := cmp.Or(err, untrackedErr, fromCommit.err); err != nil {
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

// stamp is what tells whether a file has been written, without reading it. Its times are in nanoseconds.
type stamp struct {
	modified, changed, size int64
	isDir                   bool
}

// markClean marks the files that are as the index has them by their stamps alone, and notes their folders.
func (sc *scanner) markClean(ctx context.Context, indexed index, spread func(n int, work func(i int))) error {
	lookup, done, err := openLookup(sc.Root)
	if err != nil {
		return err
	}
	defer done()
	const batch = 256
	entries, indexTime := indexed.entries, indexed.written.UnixNano()
	spread((len(entries)+batch-1)/batch, func(n int) {
		for i := n * batch; i < min((n+1)*batch, len(entries)) && ctx.Err() == nil; i++ {
			e := &entries[i]
			now, found := lookup(e.path)
			e.clean = found && !now.isDir && now.modified == e.modified && uint32(now.size) == e.size && now.changed < indexTime
			e.written = now.changed
		}
	})
	previous := "/" // which is no folder's path
	for i := 0; i < len(entries) && ctx.Err() == nil; i++ {
		dir, _ := pathpkg.Split(entries[i].path)
		if dir != previous && !sc.Ours(sc.absolute(dir), nil) {
			sc.folder(entries[i].path)
		}
		previous = dir
	}
	return ctx.Err()
}

// absolute needs no cleaning of the path, since git gave it.
func (t Tree) absolute(path string) string {
	return strings.TrimSuffix(t.Root, string(filepath.Separator)) + string(filepath.Separator) + filepath.FromSlash(path)
}

// scanner adds one file after another to a snapshot.
type scanner struct {
	Tree
	snapshot  *Snapshot
	hashedNew int
}

// add notes a file, which the commit has as committed.
func (sc *scanner) add(ctx context.Context, e *entry, committed blob) error {
	s := sc.snapshot
	if len(s.Changed) > maxChanged || ctx.Err() != nil {
		return errTooLarge
	}
	asIndexed := e.clean
	e.clean = false
	full := sc.absolute(e.path)
	info, _ := os.Lstat(full)
	if info != nil && sc.Ours(full, info) {
		return nil
	}
	now, written := e.blob(), sc.folder(e.path)
	switch {
	case info == nil && e.sparse:
	case info == nil, info.IsDir() && !e.untracked && now.mode != modeSubmodule:
		now = blob{}
	case info.IsDir():
		var err error
		if now, written, err = sc.nested(ctx, e, full); err != nil {
			return err
		}
	case asIndexed:
		written = ChangeTime(info)
	default:
		now, written = sc.read(e, full, info), ChangeTime(info)
	}
	if now == committed {
		e.setBlob(now)                                                                    // The index may have something else.
		e.clean, e.written = true, max(written.Unix(), 0)*1e9+int64(written.Nanosecond()) // an empty submodule has no time
		return nil
	}
	isNew, duringRun := e.untracked && committed == blob{}, now != blob{} && !written.Before(s.started)
	s.Changed[e.path] = File{Digest: sc.digestOf(now), Written: written, Untracked: isNew, Output: isNew && duringRun, Late: !isNew && duringRun}
	return nil
}

// folder returns when a file was last added to or removed from the folder of path.
func (sc *scanner) folder(path string) time.Time {
	dir := pathpkg.Dir(path)
	changed, known := sc.snapshot.folders[dir]
	if known {
		return changed
	}
	if dir != "." && dir != "/" { // A damaged commit can have a path from the root.
		changed = sc.folder(dir) // which stands if this one is gone
	}
	if info, err := os.Lstat(sc.absolute(dir)); err == nil {
		changed = ChangeTime(info)
	}
	sc.snapshot.folders[dir] = changed
	return changed
}

// nested looks at a submodule or another repository as if it were one file.
func (sc *scanner) nested(ctx context.Context, e *entry, dir string) (now blob, written time.Time, err error) {
	if project.Root(dir) != dir { // not checked out
		return e.blob(), written, nil
	}
	inner := sc.Tree
	inner.Root = dir
	s, err := inner.Take(ctx, sc.snapshot.started, time.Time{})
	if err != nil {
		return now, written, err
	}
	now = blob{modeSubmodule, s.Commit}
	for _, path := range slices.Sorted(maps.Keys(s.Changed)) {
		if file := s.Changed[path]; !file.Output {
			now.id = sc.Digest(now.id + path + file.Digest)
		}
	}
	tracked, untracked := s.newest()
	if untracked.After(tracked) {
		return now, untracked, nil
	}
	return now, tracked, nil
}

// read returns what git would make of a file, with no filter but for line ends.
func (sc *scanner) read(e *entry, path string, info fs.FileInfo) blob {
	now, indexed := blob{mode: modeFile}, e.blob()
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		target, _ := os.Readlink(path)
		return blob{modeLink, objectID([]byte(target), sc.snapshot.Commit)}
	case runtime.GOOS == "windows":
		now.mode = cmp.Or(indexed.mode, modeFile)
	case info.Mode()&0o100 != 0:
		now.mode = modeExecutable
	}
	if e.untracked {
		sc.hashedNew++
	}
	sameSize := !e.untracked && info.Size() == int64(e.size)
	limit := int64(maxHashed)
	if sameSize {
		limit = maxHashedIfSameSize
	}
	var data []byte
	err := errTooLarge
	if info.Mode().IsRegular() && info.Size() <= limit && (!e.untracked || sc.hashedNew <= maxHashedNew) {
		data, err = os.ReadFile(path)
	}
	if err != nil {
		now.id = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
		return now
	}
	now.id = objectID(data, sc.snapshot.Commit)
	if now.id != indexed.id && sameSize && objectID(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), sc.snapshot.Commit) == indexed.id {
		now.id = indexed.id // core.autocrlf
	}
	return now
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
