package guard

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/fatal-guard/fatal-guard/guard/internal/job"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

const (
	// A stall is checked for this many times in its length, within the two bounds below.
	checksPerStall   = 20
	minStallInterval = 5 * time.Millisecond
	maxStallInterval = time.Second
	// timerLateness is how late a timer fires in an idle program, since Go sleeps in whole milliseconds.
	timerLateness = time.Millisecond
	// maxTreeInterval is the longest pause between two checks of whether a tree has ended.
	maxTreeInterval = 100 * time.Millisecond
	// killTimeout is how long a killed process may take to go. One that is stuck in the kernel never does.
	killTimeout = 3 * time.Second
)

// interruption is our reason to end a command that still runs. The zero value is none.
type interruption struct {
	cancelled bool            // by the caller's context
	limit     tombstone.Cause // the limit that was exceeded
	summary   string          // that limit, in words
}

// await waits until the command exits, or has to be ended. Its timeout counts from launched.
func (s *supervisor) await(ctx context.Context, running *job.Job, launched time.Time) interruption {
	var deadline, checks <-chan time.Time
	timeoutAt := launched.Add(s.Timeout)
	if s.Timeout > 0 {
		deadline = time.After(time.Until(timeoutAt) - timerLateness)
	}
	quiet := silence{interval: min(max(s.Stall/checksPerStall, minStallInterval), maxStallInterval), lastCheck: time.Now()}
	if s.Stall > 0 {
		ticker := time.NewTicker(quiet.interval)
		defer ticker.Stop()
		checks, quiet.written = ticker.C, running.Activity().Written
	}
	for {
		var reason interruption
		select {
		case <-running.Exited():
		case <-ctx.Done():
			reason = interruption{cancelled: true}
			if errors.Is(ctx.Err(), context.DeadlineExceeded) {
				reason = interruption{limit: tombstone.CauseTimeout, summary: "command timed out at its caller's deadline"}
			}
		case <-deadline:
			for time.Now().Before(timeoutAt) {
				runtime.Gosched()
			}
			reason = interruption{limit: tombstone.CauseTimeout, summary: "command timed out after " + inMilliseconds(s.Timeout)}
		case <-checks:
			if quiet.check(running.Activity(), time.Now()) < s.Stall {
				continue
			}
			reason = interruption{limit: tombstone.CauseStall, summary: fmt.Sprintf("command stalled: no output for %v", s.Stall)}
		}
		if running.HasExited() {
			return interruption{}
		}
		return reason
	}
}

// inMilliseconds formats a timeout as upstream does, because scripts match that text.
func inMilliseconds(d time.Duration) string {
	if d >= time.Minute {
		return fmt.Sprintf("%dms (%v)", d.Milliseconds(), d)
	}
	return fmt.Sprintf("%dms", d.Milliseconds())
}

// silence adds up the time for which a command could have written and did not.
type silence struct {
	interval  time.Duration // between checks
	lastCheck time.Time
	written   uint64
	length    time.Duration
}

// check returns the length of the silence so far.
func (s *silence) check(activity job.Activity, now time.Time) time.Duration {
	if activity.HeldUp || activity.Written != s.written {
		s.length = 0
	} else {
		// A longer gap means that we were suspended ourselves.
		s.length += min(now.Sub(s.lastCheck), 2*s.interval)
	}
	s.written, s.lastCheck = activity.Written, now
	return s.length
}

// endTree ends the command's whole tree, and returns the last signal that the command itself needed.
func (s *supervisor) endTree(running *job.Job) syscall.Signal {
	last := syscall.SIGTERM
	survivors := awaitGone(running, running.Terminate(), s.Grace)
	if len(survivors) > 0 {
		if !running.HasExited() {
			last = syscall.SIGKILL
		}
		survivors = awaitGone(running, running.Kill(), killTimeout)
	}
	if len(survivors) > 0 {
		s.Warn(fmt.Errorf("cannot kill the processes %v: the kill was refused or had no effect", survivors))
	}
	if !slices.Contains(survivors, running.PID) {
		select {
		case <-running.Exited():
		case <-time.After(killTimeout):
		}
	}
	return last
}

// awaitGone waits until only the processes that refused the signal are left of
// the tree, and returns those that still live.
func awaitGone(running *job.Job, refused []int, timeout time.Duration) []int {
	deadline := time.Now().Add(timeout)
	exited := running.Exited()
	for pause := time.Millisecond; ; pause = min(2*pause, maxTreeInterval) {
		survivors := running.Survivors()
		mayYetEnd := slices.ContainsFunc(survivors, func(pid int) bool { return !slices.Contains(refused, pid) })
		if !mayYetEnd || !time.Now().Before(deadline) {
			return survivors
		}
		select {
		case <-exited: // Most often the command is the last to go.
			exited = nil
		case <-time.After(min(pause, time.Until(deadline))):
		}
	}
}
