package runlog

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/fatal-guard/fatal-guard/internal/history/worktree"
)

// brief is how short a pass must be to go unnoted, in a project where nothing has failed.
const brief = 4 * time.Millisecond

// Recovery is a pass of a command that had failed.
type Recovery struct {
	Crash string // the id of its last crash
	// Headline and Fix are of that crash's main bug. Fix is nil if the bug is
	// flaky or weak, or another command had shown it to be gone.
	Headline string
	Fix      *Fix
	// Bug is its fingerprint if the project has had a later crash, which `fix` would take by default.
	Bug string
}

// Passed notes a pass, given the ends of its output. It returns nil unless the
// command's last run had failed. It never waits for another wrapper.
func (m *Memory) Passed(run Run, output func() []string) *Recovery {
	failing, err := os.Stat(filepath.Join(m.project, failingDir))
	if err != nil && run.Ended.Sub(run.Started) < brief || !m.identify() {
		return nil
	}
	m.addPass(run, output())
	if err != nil {
		return nil
	}
	if _, err := os.Stat(m.recordPath(failingDir)); err == nil {
		return m.recover(run)
	}
	m.noteCommand(run, failing)
	return nil
}

// recover closes the bugs that the command had shown.
func (m *Memory) recover(run Run) *Recovery {
	atOnce, cancel := context.WithCancel(context.Background())
	cancel()
	release, err := m.lock(atOnce)
	if err != nil {
		return nil // the next pass does it
	}
	defer release()
	ctx, cancel := context.WithTimeout(context.Background(), treeTimeout)
	defer cancel()
	r := m.readRecord()
	if r.Last.Ended.After(run.Started) { // the two ran side by side, so neither follows the other
		return nil
	}
	tree, previous := m.tree(), r.Last.Ended
	var ignored []string
	if r.observe(ctx, tree, m.observation(ctx, run)) {
		var changed bool
		ignored, changed = m.changedUnseen(ctx, tree, previous, r.Last)
		if changed {
			r.resetCounts()
		}
	}
	r.count(true)

	recovery := &Recovery{Crash: r.Crash}
	fixes := map[string]*Fix{} // by the crash that each follows
	for fingerprint, bug := range r.Open {
		failure, known := r.Failed[bug.Crash]
		if known && fixes[bug.Crash] == nil {
			fixes[bug.Crash] = m.fixSince(ctx, tree, failure, r.Last, run, ignored)
			fixes[bug.Crash].Crash = bug.Crash
		}
		fix, status := fixes[bug.Crash], m.log.Status(m.root, fingerprint)
		unchanged := r.Shown[fingerprint] > 0
		switch {
		case unchanged && (bug.Flaky || fix == nil || len(fix.Commands) == 0):
			m.setFlaky(r, fingerprint, status)
		case bug.Flaky, status.State == Fixed: // one pass proves nothing of a flaky bug
		default:
			status.State, status.Since, status.LastFix = Fixed, run.Ended, fix
			m.setStatus(fingerprint, status)
			if bug.Main && !bug.Weak && bug.Crash == r.Crash {
				recovery.Headline, recovery.Fix, recovery.Bug = bug.Headline, fix, fingerprint
			}
		}
	}
	r.Open, r.Failed, r.Pass = nil, nil, &r.Last
	if !m.writeRecord(r) {
		return nil // or every pass would say the same
	}
	m.dropUnneeded()
	if readSmall(m.latestPath(), len(r.Crash)+1) == r.Crash {
		recovery.Bug = ""
	}
	return recovery
}

// fixSince returns what changed from a failure to a pass. The ignored paths are
// named if nothing else is known to have.
func (m *Memory) fixSince(ctx context.Context, tree worktree.Tree, failure, pass observation, run Run, ignored []string) *Fix {
	c := compare(ctx, tree, failure, pass)
	fix := &Fix{
		Timestamp: run.Ended.UTC().Truncate(time.Millisecond), Command: m.commandLine(run),
		Env: run.redacted(c.env), Program: c.program, Commands: run.redacted(m.commandsBetween(failure.Ended, run.Started)),
	}
	fix.Files, fix.MoreFiles = run.listed(c.files)
	if c.isNothing() && len(fix.Commands) == 0 {
		fix.Files, fix.MoreFiles = run.listed(ignored)
	}
	if c.filesKnown {
		fix.Commits = run.redacted(tree.Commits(ctx, failure.Snapshot.Commit, pass.Snapshot.Commit, MaxCommits))
		diff := tree.Diff(ctx, failure.Snapshot, pass.Snapshot, c.files, m.copies(run))
		fix.Diff, fix.Added, fix.Removed = diff.Text, diff.Added, diff.Removed
	}
	return fix
}

// dropUnneeded removes what only a failing command needs, once there is none.
func (m *Memory) dropUnneeded() {
	if left, err := os.ReadDir(filepath.Join(m.project, failingDir)); err == nil && len(left) == 0 {
		os.RemoveAll(filepath.Join(m.project, "copies"))
		os.Remove(m.commandsPath())
	}
}
