package runlog

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/fatal-guard/fatal-guard/internal/base/project"
	"github.com/fatal-guard/fatal-guard/internal/history/worktree"
)

// changedUnseen reports whether something that no snapshot has was written between the end
// of the previous run and the start of this one: an ignored file, a file that the command line names, or the active Python
// environment. It also returns the ignored paths among those. It costs a walk, so it
// is asked only before runs are called flaky.
func (m *Memory) changedUnseen(ctx context.Context, tree worktree.Tree, previous time.Time, now observation) (ignored []string, changed bool) {
	if now.Settings.inCI() && now.Snapshot.IsFreshCheckoutSince(previous) {
		return nil, false // each job installs the same things anew
	}
	between := worktree.Interval{From: previous, To: now.Started.Add(-worktree.ClockLag)}
	ignored, err := tree.IgnoredWritten(ctx, now.Snapshot, between)
	if err != nil || len(ignored) > 0 {
		return ignored, true
	}
	var paths []string
	for _, arg := range m.command.Argv[1:] {
		path := m.command.absolute(arg[strings.IndexByte(arg, '=')+1:])
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !project.Holds(m.root, path) {
			paths = append(paths, path)
		}
	}
	for _, entry := range m.command.Env {
		if name, dir, _ := strings.Cut(entry, "="); dir != "" && (name == "VIRTUAL_ENV" || name == "CONDA_PREFIX") {
			paths = append(paths, m.command.absolute(dir))
		}
	}
	return nil, slices.ContainsFunc(paths, func(path string) bool { return tree.WrittenIn(ctx, path, between) })
}
