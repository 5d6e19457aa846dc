package worktree

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	pathpkg "path"
	"runtime"
	"slices"
	"time"

	"github.com/fatal-guard/fatal-guard/internal/base/project"
)

// scanner adds one file after another to a snapshot.
type scanner struct {
	Tree
	snapshot  *Snapshot
	hashedNew int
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
