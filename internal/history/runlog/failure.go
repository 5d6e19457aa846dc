package runlog

import (
	"context"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/internal/base/project"
	"github.com/fatal-guard/fatal-guard/internal/base/userfs"
	"github.com/fatal-guard/fatal-guard/internal/history/worktree"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// Limits on what a tombstone or a fix lists.
const (
	maxListedFiles = 100
	// MaxCommits is how many commits are listed.
	MaxCommits = 20
)

// Failed notes a crash. It returns what differs since the command last passed, if
// that is known, and whether the work tree differs from its commit, if that is.
func (m *Memory) Failed(run Run, t *tombstone.Tombstone) (since *tombstone.SincePass, dirty *bool) {
	if !m.load() {
		return nil, nil
	}
	defer func() { m.inputs = nil }() // A restart may find another executable.
	ctx, cancel := context.WithTimeout(context.Background(), treeTimeout)
	defer cancel()
	tree := m.tree()
	now := m.observation(ctx, run)

	release, err := m.lock(ctx)
	if err == nil {
		defer release()
	}
	r := m.readRecord()
	ignored := m.countPasses(ctx, tree, r, now)
	since = m.sincePass(ctx, tree, r, run, t, ignored)
	if now.Snapshot != nil {
		dirty = new(now.Snapshot.Dirty())
	}
	if err != nil {
		return since, dirty
	}

	m.noteBugs(r, t)
	m.writeRecord(r) // first, or another command's pass could remove the copies as unneeded
	added := 0
	if now.Snapshot != nil {
		added = tree.Keep(ctx, now.Snapshot, m.copies(run)) + len(now.Snapshot.Changed)*bytesPerChangedFile
	}
	m.startListingCommands()
	_ = userfs.WriteFile(m.latestPath(), []byte(t.ID), 0o600) // without it, a pass names its bug
	m.log.pruneNowAndThen(added)
	return since, dirty
}

func (m *Memory) latestPath() string { return filepath.Join(m.project, "latest") }

// countPasses makes a crash the record's last run, and counts the passes that had its
// files and settings. It returns the ignored paths that kept them from counting, if any did.
func (m *Memory) countPasses(ctx context.Context, tree worktree.Tree, r *record, now observation) (ignored []string) {
	counted := r.Last.Ended
	previous := counted
	sameAsCounted := r.observe(ctx, tree, now)
	for _, p := range m.passes.runs {
		if p.Ended.After(counted) && p.settings == m.sum && m.hadTheFiles(p, now.Snapshot, sameAsCounted) {
			r.count(true)
			previous = p.Ended
		}
	}
	if r.Passes == 0 {
		return nil
	}
	ignored, changed := m.changedUnseen(ctx, tree, previous, now)
	if changed {
		r.resetCounts()
	}
	return ignored
}

// hadTheFiles reports whether a pass, of which no snapshot was taken, surely ran on the
// files of a later run. sameBefore says that a run before the pass had them too.
func (m *Memory) hadTheFiles(p pass, later *worktree.Snapshot, sameBefore bool) bool {
	switch {
	case later == nil || later.Commit != p.Commit:
		return false
	case p.inCI && later.IsFreshCheckoutSince(p.Ended):
		return true
	}
	mayHideRemoval := func(folder string) bool {
		return filepath.Join(m.root, filepath.FromSlash(folder)) != m.command.Dir || m.dirChanged.After(p.Ended)
	}
	return later.UntouchedSince(p.Moment) && (sameBefore || !slices.ContainsFunc(later.FoldersChangedByRun(), mayHideRemoval))
}

// noteBugs counts the bugs of the record's last run, and moves their states on.
func (m *Memory) noteBugs(r *record, t *tombstone.Tombstone) {
	if r.Open == nil {
		r.Open = map[string]openBug{}
	}
	if r.Failed == nil {
		r.Failed = map[string]observation{}
	}
	r.count(false)
	previous := r.Crash
	r.Failed[t.ID], r.Crash = r.Last, t.ID
	for i, bug := range t.Bugs() {
		earlier, wasOpen := r.Open[bug.Fingerprint]
		r.Shown[bug.Fingerprint]++
		headline := bug.Headline()
		if i == 0 && (t.Cause == tombstone.CauseTimeout || t.Cause == tombstone.CauseStall) && t.Location != "" {
			headline = "the hang at " + filepath.Base(t.Location)
		}
		r.Open[bug.Fingerprint] = openBug{Crash: t.ID, Headline: plaintext.Head(headline, 200), Main: i == 0, Weak: bug.Weak, Flaky: r.Passes > 0}
		switch status := m.log.Status(m.root, bug.Fingerprint); {
		case r.Passes > 0:
			m.setFlaky(r, bug.Fingerprint, status)
		case status.State == Fixed && wasOpen && earlier.Crash == previous: // it went away only for another command
			status.State, status.Since = Open, r.Last.Ended
			m.setStatus(bug.Fingerprint, status)
		case status.State == Fixed:
			status.State, status.Since = Regressed, r.Last.Ended
			m.setStatus(bug.Fingerprint, status)
		}
	}
	r.trim()
}

func (m *Memory) setFlaky(r *record, fingerprint string, status Status) {
	status.State, status.Since, status.Failed, status.Runs = Flaky, r.Last.Ended, r.Shown[fingerprint], r.Passes+r.Failures
	status.TurnedOnce = r.Turns == 1
	m.setStatus(fingerprint, status)
}

// sincePass compares the record's last run, a crash, with the command's last pass.
// The ignored paths are named if nothing else has changed.
func (m *Memory) sincePass(ctx context.Context, tree worktree.Tree, r *record, run Run, t *tombstone.Tombstone, ignored []string) *tombstone.SincePass {
	last, passed := m.passes.last()
	if !passed {
		return nil
	}
	commits := sync.OnceValue(func() []string { return tree.Commits(ctx, last.Commit, project.Commit(m.root), MaxCommits) })
	go safely(func() { commits() })() // beside git's other answers
	now, before := r.Last, observation{Settings: m.passes.lastSettings()}
	var hint *worktree.Snapshot
	if r.Pass != nil {
		hint = r.Pass.Snapshot
		if r.Pass.Ended.Equal(last.Ended) {
			before.Snapshot = hint
		}
	}
	c := compare(ctx, tree, before, now)
	if before.Snapshot == nil && now.Snapshot != nil {
		c.files, _ = tree.Since(ctx, last.Moment, hint, now.Snapshot)
		c.files = tree.Correct(c.files, m.passes.lastFiles(), now.Snapshot)
	}
	if now.Snapshot != nil {
		likeliestFirst(ctx, tree, last.Commit, c.files, now.Snapshot, t)
	}
	if len(c.files) == 0 {
		c.files = ignored
	}
	files, moreFiles := run.listed(c.files)
	return &tombstone.SincePass{
		Timestamp: last.Ended.UTC().Truncate(time.Millisecond), Commit: last.Commit,
		Commits: run.redacted(commits()),
		Files:   files, MoreFiles: moreFiles,
		Env: run.redacted(c.env), Program: c.program,
	}
}
