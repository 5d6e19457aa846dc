package worktree

import (
	"context"
	"maps"
	"slices"
	"time"
)

// Compare returns the paths whose content differs between two snapshots, in order.
// It fails if git no longer has one of their commits.
func (t Tree) Compare(ctx context.Context, before, after *Snapshot) ([]string, error) {
	var commits differences
	if before.Commit != "" || after.Commit == "" {
		commits = t.between(ctx, before.Commit, after.Commit)
	} else {
		commits = t.rawDiff(ctx, "diff-tree", "-r", emptyTree(after.Commit), after.Commit)
	}
	if commits.err != nil {
		return nil, commits.err
	}
	var paths []string
	for _, path := range candidates(commits, before, after) {
		old, inBefore := before.Changed[path]
		now, inAfter := after.Changed[path]
		committed, recommitted := commits.files[path]
		switch {
		case now.Output, old.Output && !inAfter && !recommitted, t.isOurs(path):
			continue
		case old.Untracked && now.Untracked && old.Written.Equal(now.Written): // though only one may have been hashed
			continue
		case !recommitted && inBefore != inAfter, old.Late && !now.Late:
			paths = append(paths, path)
			continue
		}
		if !inBefore {
			old.Digest = t.digestOf(committed.before)
		}
		if !inAfter {
			now.Digest = t.digestOf(committed.after)
		}
		if old.Digest != now.Digest {
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// emptyTree returns the id of the tree with no files, which every repository knows.
func emptyTree(commit string) string { return hashObject("tree", nil, commit) }

func candidates(commits differences, snapshots ...*Snapshot) []string {
	paths := slices.Collect(maps.Keys(commits.files))
	for _, s := range snapshots {
		paths = slices.AppendSeq(paths, maps.Keys(s.Changed))
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (t Tree) isOurs(path string) bool {
	return t.Ours(t.absolute(path), nil)
}

// ClockLag is how far a file's time may be behind the clock, since the kernel reads
// that only once a tick. What a command writes at once can seem older than its start.
const ClockLag = 10 * time.Millisecond

// InheritOutputs marks the files that an earlier run wrote, and that nobody but this one has changed since.
func (s *Snapshot) InheritOutputs(earlier *Snapshot) {
	for path, file := range s.Changed {
		old := earlier.Changed[path]
		if old.Output && file.Untracked && (old.Digest == file.Digest || old.Written.Equal(file.Written) || s.started.Sub(file.Written) < ClockLag) {
			file.Output = true
			s.Changed[path] = file
		}
	}
}

// Moment is a run of which no snapshot was taken.
type Moment struct {
	Commit         string
	Started, Ended time.Time
}

// Since returns the paths that differ from what a run had, going by its commit and
// by when each file was written. A file that was written since is taken to have
// been as in hint, an older snapshot, or else as in the commit.
func (t Tree) Since(ctx context.Context, run Moment, hint, now *Snapshot) ([]string, error) {
	paths, err := t.Compare(ctx, &Snapshot{Commit: run.Commit}, now)
	if hint != nil {
		for path, old := range hint.Changed {
			file, dirty := now.Changed[path]
			at, listed := slices.BinarySearch(paths, path)
			switch same := dirty && file.Digest == old.Digest; {
			case hint.Commit != run.Commit:
			case same && listed:
				paths = slices.Delete(paths, at, at+1)
			case !same && !listed && !old.Untracked:
				paths = slices.Insert(paths, at, path)
			}
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		written, known := now.Written(path)
		if now.Changed[path].Untracked {
			return !written.After(run.Ended) // the run had it, or made it
		}
		return known && !written.After(run.Started)
	}), err
}

// Written returns when a file was last written, if the snapshot was just taken.
func (s *Snapshot) Written(path string) (time.Time, bool) {
	if file, ok := s.Changed[path]; ok {
		return file.Written, true
	}
	if e := s.cleanEntry(path); e != nil {
		return time.Unix(0, e.written), true
	}
	return time.Time{}, false
}

// FoldersChangedByRun returns the folders, from the root, that gained or lost a file during
// the snapshot's run. Their times no longer tell whether one was removed before it.
func (s *Snapshot) FoldersChangedByRun() []string {
	var folders []string
	for folder, changed := range s.folders {
		if !changed.Before(s.started) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// UntouchedSince reports whether no file is seen to have been written, added or
// removed since an earlier run.
func (s *Snapshot) UntouchedSince(run Moment) bool {
	tracked, untracked := s.newest()
	return !tracked.After(run.Started) && !untracked.After(run.Ended)
}

// IsFreshCheckoutSince reports whether the snapshot is a clean checkout that was
// made after a time, as a CI job's is.
func (s *Snapshot) IsFreshCheckoutSince(moment time.Time) bool {
	for written := range s.cleanTimes() {
		if !written.After(moment) {
			return false
		}
	}
	return s.Commit != "" && !s.Dirty()
}
