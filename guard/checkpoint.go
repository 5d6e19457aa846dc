package guard

import (
	"runtime/debug"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/fatal-guard/fatal-guard/guard/internal/job"
	"github.com/fatal-guard/fatal-guard/guard/internal/usage"
	"github.com/fatal-guard/fatal-guard/internal/base/failsafe"
	"github.com/fatal-guard/fatal-guard/internal/base/stackroom"
	"github.com/fatal-guard/fatal-guard/tombstone"
	"github.com/fatal-guard/fatal-guard/tombstone/trace"
)

const (
	// firstCheckpoint is the age of a run at its first checkpoint. Shorter runs pay nothing.
	firstCheckpoint    = 5 * time.Second
	checkpointInterval = time.Minute
	checkpointLines    = 20
	// checkpointTimeout bounds the wait for a CheckpointStore, whose disk may hang.
	checkpointTimeout = 2 * time.Second
)

// CheckpointStore keeps the tombstone that a run gets if it is killed together
// with this process, when nothing more can be recorded.
type CheckpointStore interface {
	// Save replaces the checkpoint. It is called once a run has lasted 5 s, then
	// every minute, and at once when memory nears its limit. runID is the Result's.
	Save(runID string, t *tombstone.Tombstone)
	// Clear removes it. It is called when the run is over: after OnCrash, if it crashed.
	Clear()
}

// checkpointer makes the checkpoints of one run. Its methods do nothing on nil.
type checkpointer struct {
	timer *time.Timer
	store CheckpointStore
	runID string

	saving  sync.Mutex
	used    atomic.Bool // a checkpoint has been begun, and not cleared
	stopped atomic.Bool
}

// startCheckpoints returns nil if the Command asks for none.
func (s *supervisor) startCheckpoints(runID string, facts tombstone.Run, running *job.Job, watcher *usage.Watcher) *checkpointer {
	if s.Checkpoints == nil {
		return nil
	}
	c := &checkpointer{store: s.Checkpoints, runID: runID}
	c.saving.Lock() // until the timer is set
	defer c.saving.Unlock()
	c.timer = time.AfterFunc(firstCheckpoint, func() {
		stackroom.Reserve()
		c.save(func() *tombstone.Tombstone { return s.checkpoint(facts, running, watcher) })
		if s.StandIn && !c.stopped.Load() {
			s.trim()
			debug.FreeOSMemory() // The command may need it, and shares its limit with us.
			s.trim()
		}
	})
	watcher.OnPressure(func() { c.timer.Reset(0) })
	return c
}

func (c *checkpointer) save(build func() *tombstone.Tombstone) {
	c.used.Store(true)
	c.saving.Lock()
	defer c.saving.Unlock()
	if c.stopped.Load() {
		return
	}
	c.timer.Reset(checkpointInterval)
	_ = failsafe.Do(func() { c.store.Save(c.runID, build()) })
}

// stop ends the checkpoints, and leaves the last one in the store.
func (c *checkpointer) stop() {
	if c == nil {
		return
	}
	c.stopped.Store(true)
	c.timer.Stop()
	c.afterSave(func() {})
}

// clear removes the last checkpoint, after stop.
func (c *checkpointer) clear() {
	if c != nil {
		c.afterSave(c.store.Clear)
		c.used.Store(false)
	}
}

// afterSave does work once no checkpoint is under way, if there ever was one.
func (c *checkpointer) afterSave(work func()) {
	if !c.used.Load() {
		return
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		c.saving.Lock()
		defer c.saving.Unlock()
		work()
	}()
	select {
	case <-done:
	case <-time.After(checkpointTimeout):
	}
}

// checkpoint returns the tombstone of a run that is killed with us after this moment.
func (s *supervisor) checkpoint(facts tombstone.Run, running *job.Job, watcher *usage.Watcher) *tombstone.Tombstone {
	facts.PID, facts.Cwd, facts.Ended = running.PID, s.workingDirectory(), time.Now()
	facts.Signal, facts.ExitCode = "SIGKILL", 128+int(syscall.SIGKILL)
	resources, nearLimit := watcher.SoFar()
	facts.Resources, facts.Summary = resources, "killed together with its wrapper, or its machine went down"
	if nearLimit {
		facts.Summary = "killed together with its wrapper, probably for lack of memory"
	}
	facts = s.withSecrets(facts)
	output := running.Captures()
	for _, capture := range []*trace.Capture{output.Stdout, output.Stderr, output.Combined} {
		if capture != nil {
			capture.Lines = min(capture.Lines, checkpointLines)
		}
	}
	// The command has outlived any error in its output, so the diagnosis is made
	// without it. The other text comes from the build that saw the output's secrets too.
	s.trim()
	full := tombstone.Build(withOutput(facts, output))
	s.trim()
	record := tombstone.Build(facts)
	s.trim()
	record.Output, record.StackSnippet = full.Output, full.StackSnippet
	record.Argv, record.Command, record.Resources = full.Argv, full.Command, full.Resources
	return record
}
