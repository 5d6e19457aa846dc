package runlog

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fatal-guard/fatal-guard/internal/history/worktree"
)

// Limits on a command's record.
const (
	maxOpenBugs     = 200
	maxObservations = 10
)

// observation is a run after which the work tree was looked at.
type observation struct {
	Started  time.Time          `json:"started"`
	Ended    time.Time          `json:"ended"`
	Snapshot *worktree.Snapshot `json:"snapshot,omitempty"` // nil if the files are not known
	Settings settings           `json:"settings"`
}

// record is the memory of a command that has failed.
type record struct {
	header
	Last observation  `json:"last"`
	Pass *observation `json:"pass,omitempty"` // the last one that followed a failure

	// The runs since the files or the settings last changed, and how many showed each bug.
	Passes   int            `json:"passes"`
	Failures int            `json:"failures"`
	Shown    map[string]int `json:"shown"`
	// Turns is how many of those runs ended otherwise than the one before.
	Turns      int  `json:"turns,omitempty"`
	LastPassed bool `json:"last_passed,omitempty"`

	// Open has the bugs since the last pass, and Failed their last failures, by the crash's id.
	Open   map[string]openBug     `json:"open,omitempty"`
	Failed map[string]observation `json:"failed,omitempty"`
	Crash  string                 `json:"crash,omitempty"` // the id of the last one
}

// openBug is a bug that a command has shown, and not yet passed without.
type openBug struct {
	Crash    string `json:"crash"` // the id of the last one that showed it
	Headline string `json:"headline"`
	Main     bool   `json:"main,omitempty"` // of that crash
	Weak     bool   `json:"weak,omitempty"`
	Flaky    bool   `json:"flaky,omitempty"` // it also passed on what it then had
}

const failingDir, passingDir = "failing", "passing"

func (m *Memory) recordPath(dir string) string { return filepath.Join(m.project, dir, m.id+".json") }

// readRecord returns the command's record, which is empty if it has none.
func (m *Memory) readRecord() *record {
	for _, dir := range []string{failingDir, passingDir} {
		if r := new(record); readJSON(m.recordPath(dir), r) && r.Shown != nil {
			return r
		}
	}
	return &record{header: header{formatVersion}, Shown: map[string]int{}}
}

// writeRecord files the record by how the last run ended, which spares a pass from reading it.
func (m *Memory) writeRecord(r *record) (written bool) {
	dir, other := passingDir, failingDir
	if len(r.Open) > 0 {
		dir, other = other, dir
	}
	if !writeJSON(m.recordPath(dir), r) {
		return false
	}
	os.Remove(m.recordPath(other))
	return true
}

// observe makes now the record's last run, and starts the counts again unless nothing has changed.
func (r *record) observe(ctx context.Context, tree worktree.Tree, now observation) (unchanged bool) {
	if r.Last.Snapshot != nil && now.Snapshot != nil {
		now.Snapshot.InheritOutputs(r.Last.Snapshot)
	}
	unchanged = compare(ctx, tree, r.Last, now).isNothing()
	if !unchanged {
		r.resetCounts()
	}
	r.Last = now
	return unchanged
}

func (r *record) resetCounts() { r.Passes, r.Failures, r.Turns, r.Shown = 0, 0, 0, map[string]int{} }

// count adds a run to those since the last change.
func (r *record) count(passed bool) {
	if r.Passes+r.Failures > 0 && passed != r.LastPassed {
		r.Turns++
	}
	r.LastPassed = passed
	if passed {
		r.Passes++
	} else {
		r.Failures++
	}
}

// change is what differs between two runs.
type change struct {
	files      []string
	filesKnown bool
	env        []string
	program    bool
	input      bool
}

func (c change) isNothing() bool {
	return c.filesKnown && len(c.files) == 0 && len(c.env) == 0 && !c.program && !c.input
}

func compare(ctx context.Context, tree worktree.Tree, before, after observation) change {
	c := change{
		env:     changedVariables(before.Settings, after.Settings),
		program: before.Settings.Program != after.Settings.Program,
		input:   before.Settings.Input != after.Settings.Input,
	}
	if before.Snapshot != nil && after.Snapshot != nil {
		files, err := tree.Compare(ctx, before.Snapshot, after.Snapshot)
		c.files, c.filesKnown = files, err == nil
	}
	return c
}

// trim keeps the latest bugs, and the failures that those need.
func (r *record) trim() {
	// Crash ids sort by time.
	latestFirst := slices.SortedFunc(maps.Keys(r.Open), func(a, b string) int { return cmp.Compare(r.Open[b].Crash, r.Open[a].Crash) })
	needed := map[string]bool{}
	for i, fingerprint := range latestFirst {
		if i >= maxOpenBugs {
			delete(r.Open, fingerprint)
		} else if len(needed) < maxObservations {
			needed[r.Open[fingerprint].Crash] = true
		}
	}
	maps.DeleteFunc(r.Failed, func(id string, _ observation) bool { return !needed[id] })
	maps.DeleteFunc(r.Shown, func(fingerprint string, _ int) bool {
		_, open := r.Open[fingerprint]
		return !open && len(r.Shown) > maxOpenBugs
	})
}
