package worktree

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"slices"
	"time"

	"github.com/fatal-guard/fatal-guard/internal/base/project"
)

// Limits on a glance, which must not be felt by the command that runs beside it.
const (
	maxGlanceIndexBytes = 1 << 20
	maxGlanceFolders    = 8
	maxGlanceNames      = 200 // in each of those
	maxGlanceFiles      = 50
	maxGlanceBytes      = 1 << 20 // that are read
	// glanceDelayPerByte of the index is about 50 times what looking at its files takes.
	glanceDelayPerByte = 600 * time.Nanosecond
)

// GlanceDelay returns how long a run must last for [Tree.Glance] to be a trifle
// beside it. It reports false if the work tree is not to be glanced at.
func (t Tree) GlanceDelay() (time.Duration, bool) {
	_, info, err := t.statIndex()
	if err != nil || info == nil || info.Size() > maxGlanceIndexBytes || !mayReadUnasked(info) {
		return 0, false
	}
	return time.Duration(info.Size()) * glanceDelayPerByte, true
}

// Glance returns what a run that began at started had in the files that are likeliest
// to be uncommitted: the edited and the new ones, and then the latest. It runs no git, so it
// can be called while the command runs, and an untracked file of its may be an ignored one.
func (t Tree) Glance(started time.Time) Files {
	indexPath, info, err := t.statIndex()
	if err != nil || info == nil {
		return nil
	}
	data, err := os.ReadFile(indexPath)
	commit := project.Commit(t.Root)
	entries, parsed := parseIndex(data, len(commit)/2)
	if err != nil || !parsed {
		return nil
	}
	scan := scanner{Tree: t, snapshot: &Snapshot{Commit: commit, folders: map[string]time.Time{}}}
	if scan.markClean(context.Background(), index{entries, info.ModTime()}, oneAtATime) != nil {
		return nil
	}
	files, room := Files{}, int64(maxGlanceBytes)
	for _, e := range likeliestEdited(entries, scan.newFiles(entries)) {
		now, written := e.blob(), time.Unix(0, e.written)
		if !e.clean {
			full := t.absolute(e.path)
			switch info, err := os.Lstat(full); {
			case os.IsNotExist(err):
				now, written = blob{}, scan.folder(e.path)
			case err != nil, info.IsDir(), info.Size() > room:
				continue
			default:
				now, room = scan.read(e, full, info), room-info.Size()
				info, err = os.Lstat(full) // It may have been written as it was read.
				if err != nil {
					continue
				}
				written = ChangeTime(info)
			}
		}
		if written.Before(started) {
			files[e.path] = File{Digest: t.digestOf(now), Untracked: e.untracked}
		}
	}
	return files
}

// newFiles returns the untracked files in the folders that changed last. Only those of a
// type that the project tracks count, which leaves out most of what it ignores.
func (sc *scanner) newFiles(tracked []entry) (untracked []entry) {
	types, changed := map[string]bool{}, sc.snapshot.folders
	for i := range tracked {
		types[path.Ext(tracked[i].path)] = true
	}
	folders := slices.SortedFunc(maps.Keys(changed), func(a, b string) int { return changed[b].Compare(changed[a]) })
	for _, folder := range folders[:min(len(folders), maxGlanceFolders)] {
		for _, name := range namesIn(sc.absolute(folder), maxGlanceNames) {
			file := path.Join(folder, name)
			if _, known := findEntry(tracked, file); known || path.Ext(name) == "" || !types[path.Ext(name)] || isSecretName(file) {
				continue
			}
			if info, err := os.Lstat(sc.absolute(file)); err == nil && info.Mode().IsRegular() {
				untracked = append(untracked, entry{path: file, untracked: true, written: ChangeTime(info).UnixNano()})
			}
		}
	}
	return untracked
}

func oneAtATime(n int, work func(i int)) {
	for i := range n {
		work(i)
	}
}

func likeliestEdited(lists ...[]entry) []*entry {
	rank := func(e *entry) int {
		switch {
		case e.clean:
			return 2
		case e.untracked:
			return 1
		}
		return 0
	}
	order := func(a, b *entry) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(b.written, a.written)) }
	var first []*entry
	for _, entries := range lists {
		for i := range entries {
			e := &entries[i]
			if at, _ := slices.BinarySearchFunc(first, e, order); at < maxGlanceFiles && !e.sparse && e.mode != indexModeSubmodule {
				first = slices.Insert(first[:min(len(first), maxGlanceFiles-1)], at, e)
			}
		}
	}
	return first
}

// Correct brings a sorted list of the paths that differ between a run and the snapshot
// s, which was just taken, into line with what a glance saw the run to have.
func (t Tree) Correct(paths []string, had Files, s *Snapshot) []string {
	for file, before := range had {
		now, known := t.digestNow(s, file)
		switch at, listed := slices.BinarySearch(paths, file); {
		case !known, t.isOurs(file):
		case listed && now == before.Digest:
			paths = slices.Delete(paths, at, at+1)
		case !listed && now != before.Digest && !before.Untracked:
			paths = slices.Insert(paths, at, file)
		}
	}
	return paths
}

func (t Tree) digestNow(s *Snapshot, path string) (digest string, known bool) {
	if file, dirty := s.Changed[path]; dirty {
		return file.Digest, !file.Output
	}
	if e := s.cleanEntry(path); e != nil {
		return t.digestOf(e.blob()), true
	}
	_, err := os.Lstat(t.absolute(path)) // If it is there, git now ignores it.
	return "", os.IsNotExist(err)
}
