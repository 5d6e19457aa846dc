package worktree

import (
	"cmp"
	"context"
	"os"
	"slices"
	"time"

	"github.com/fatal-guard/fatal-guard/internal/base/project"
)

// Limits on a glance, which must not be felt by the command that runs beside it.
const (
	maxGlanceIndexBytes = 1 << 20
	maxGlanceFiles      = 50
	maxGlanceBytes      = 1 << 20 // that are read
	// glanceDelayPerByte of the index is about 50 times what looking at its files takes.
	glanceDelayPerByte = 600 * time.Nanosecond
)

// Digests are those of some files, as [File] has them, by path.
type Digests map[string]string

// GlanceDelay returns how long a run must last for [Tree.Glance] to be a trifle
// beside it. It reports false if the work tree is not to be glanced at.
func (t Tree) GlanceDelay() (time.Duration, bool) {
	_, info, err := t.statIndex()
	if err != nil || info == nil || info.Size() > maxGlanceIndexBytes || !mayReadUnasked(info) {
		return 0, false
	}
	return time.Duration(info.Size()) * glanceDelayPerByte, true
}

// Glance returns what a run that began at started had in the tracked files that are
// likeliest to be uncommitted: the edited ones, and then the latest. It runs no git,
// so it can be called while the command runs.
func (t Tree) Glance(started time.Time) Digests {
	path, info, err := t.statIndex()
	if err != nil || info == nil {
		return nil
	}
	data, err := os.ReadFile(path)
	commit := project.Commit(t.Root)
	entries, parsed := parseIndex(data, len(commit)/2)
	if err != nil || !parsed {
		return nil
	}
	scan := scanner{Tree: t, snapshot: &Snapshot{Commit: commit, folders: map[string]time.Time{}}}
	if scan.markClean(context.Background(), index{entries, info.ModTime()}, oneAtATime) != nil {
		return nil
	}
	digests, room := Digests{}, int64(maxGlanceBytes)
	for _, e := range likeliestEdited(entries) {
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
			digests[e.path] = t.digestOf(now)
		}
	}
	return digests
}

func oneAtATime(n int, work func(i int)) {
	for i := range n {
		work(i)
	}
}

func likeliestEdited(entries []entry) []*entry {
	order := func(a, b *entry) int {
		switch {
		case a.clean == b.clean:
			return cmp.Compare(b.written, a.written)
		case a.clean:
			return 1
		}
		return -1
	}
	var first []*entry
	for i := range entries {
		e := &entries[i]
		if at, _ := slices.BinarySearchFunc(first, e, order); at < maxGlanceFiles && !e.sparse && e.mode != indexModeSubmodule {
			first = slices.Insert(first[:min(len(first), maxGlanceFiles-1)], at, e)
		}
	}
	return first
}

// Correct brings a sorted list of the paths that differ between a run and the snapshot
// s, which was just taken, into line with what a glance saw the run to have.
func (t Tree) Correct(paths []string, had Digests, s *Snapshot) []string {
	for path, before := range had {
		now, known := t.digestNow(s, path)
		switch at, listed := slices.BinarySearch(paths, path); {
		case !known, t.isOurs(path):
		case listed && now == before:
			paths = slices.Delete(paths, at, at+1)
		case !listed && now != before:
			paths = slices.Insert(paths, at, path)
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
