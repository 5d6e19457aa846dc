package runlog

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/fatal-guard/fatal-guard/internal/base/failsafe"
	"github.com/fatal-guard/fatal-guard/internal/base/project"
	"github.com/fatal-guard/fatal-guard/internal/history/worktree"
)

// Whoever ran the command waits for the wrapper's exit. So what can be known earlier is
// found on another goroutine: a run's inputs and edited files while it runs, and a failed
// run's files while its output is diagnosed. None of that writes anything.

// inputs is what identifies a run, and does not depend on how it goes.
type inputs struct {
	key      key
	id       string // of the command
	settings settings
	// details is the settings as a slot has them, and sum their one digest.
	details, sum string
	listedAs     string // among the project's commands, if it is
}

// readInputs returns nil if there is no key.
func (m *Memory) readInputs(k key) *inputs {
	if k == "" {
		return nil
	}
	s := m.command.settings(k)
	in := &inputs{key: k, id: k.digest(m.command.Dir + "\x00" + strings.Join(m.command.Argv, "\x00")), settings: s, details: s.details(), sum: s.sum()}
	in.listedAs = listedAs(m.readCommands(), in)
	return in
}

// readAhead starts on the inputs of the run that is about to begin, as soon as it is sure to be noted.
func (m *Memory) readAhead() {
	began := time.Now()
	read := sync.OnceValue(func() *inputs { return m.readInputs(m.log.readKey()) })
	m.earlyInputs = read
	if _, err := os.Stat(filepath.Join(m.project, failingDir)); err == nil {
		go safely(func() { read() })()
	}
	time.AfterFunc(brief, safely(func() {
		read()
		m.glanceSoon(began)
	}))
}

// glanceSoon notes the edited files of a run that lasts long enough. A pass does not wait for that.
func (m *Memory) glanceSoon(began time.Time) {
	if m.dirInfo == nil || !worktree.StaysMounted(m.dirInfo) {
		return
	}
	unkeyed := func(text string) string { return text } // A store's first run has no key until it ends.
	tree := worktree.Tree{Root: m.root, Digest: unkeyed, Ours: func(string, fs.FileInfo) bool { return false }}
	if delay, ok := tree.GlanceDelay(); ok {
		time.AfterFunc(delay, safely(func() {
			if !m.ended.Load() {
				m.glanced.Store(new(tree.Glance(began)))
			}
		}))
	}
}

// safely returns work for a goroutine of its own, where a panic would end the wrapper.
func safely(work func()) func() { return func() { _ = failsafe.Do(work) } }

// identify finds the inputs of the run that has ended, and reports whether there is a key.
func (m *Memory) identify() bool {
	m.ended.Store(true)
	if m.earlyInputs != nil {
		m.inputs, m.earlyInputs = m.earlyInputs(), nil
	}
	if m.inputs == nil {
		m.inputs = m.readInputs(m.log.loadKey())
	}
	return m.inputs != nil
}

// pendingSnapshot is the snapshot that is being taken after a run.
type pendingSnapshot struct {
	started time.Time // when the run did
	taken   <-chan *worktree.Snapshot
}

// BeginSnapshot starts to look at the files after a run that began at started. Once a run
// has failed, calling it before [Memory.Failed] saves time.
func (m *Memory) BeginSnapshot(started time.Time) {
	if !m.load() || project.GitDir(m.root) == "" {
		return
	}
	var passed time.Time // when a pass began with which this run may prove flaky
	if last, ok := m.passes.last(); ok && last.settings == m.sum && last.Started.Before(started) {
		passed = last.Started
	}
	tree, taken := m.tree(), make(chan *worktree.Snapshot, 1)
	m.earlySnapshot = pendingSnapshot{started, taken}
	go safely(func() {
		defer close(taken)
		ctx, cancel := context.WithTimeout(context.Background(), treeTimeout)
		defer cancel()
		snapshot, _ := tree.Take(ctx, started, passed)
		taken <- snapshot
	})()
}

// observation returns a run that has just ended, with its files if those can be known before ctx ends.
func (m *Memory) observation(ctx context.Context, run Run) observation {
	o := observation{Started: run.Started, Ended: run.Ended, Settings: m.settings}
	if !m.earlySnapshot.started.Equal(run.Started) {
		m.BeginSnapshot(run.Started)
	}
	if taken := m.earlySnapshot.taken; taken != nil {
		select {
		case o.Snapshot = <-taken:
		case <-ctx.Done(): // A file system that does not answer cannot be interrupted.
		}
	}
	m.earlySnapshot = pendingSnapshot{}
	return o
}
