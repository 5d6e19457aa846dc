package guard

import (
	"context"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/fatal-guard/fatal-guard/guard/internal/job"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

const (
	// A stall is looked for this many times in its length, within the bounds below.
	looksPerStall   = 20
	fastestLook     = 5 * time.Millisecond
	slowestLook     = time.Second
	slowestTreeLook = 100 * time.Millisecond
	// killPatience is how long a killed process may take to go. One that is stuck in the kernel never does.
	killPatience = 3 * time.Second
)

// limit is a limit that a run exceeded. The zero value is none.
type limit struct {
	cause   tombstone.Cause
	summary string
}

// await waits until the command exits, exceeds a limit or is cancelled.
func (s *supervisor) await(ctx context.Context, running *job.Job) limit {
	var deadline, looks <-chan time.Time
	if s.Timeout > 0 {
		deadline = time.After(s.Timeout)
	}
	quiet := silence{interval: min(max(s.Stall/looksPerStall, fastestLook), slowestLook), lastLook: time.Now()}
	if s.Stall > 0 {
		ticker := time.NewTicker(quiet.interval)
		defer ticker.Stop()
		looks, quiet.written = ticker.C, running.Activity().Written
	}
	for {
		var exceeded limit
		select {
		case <-running.Exited():
			return limit{}
		case <-ctx.Done():
			return limit{}
		case <-deadline:
			exceeded = limit{tombstone.CauseTimeout, "command timed out after " + inMilliseconds(s.Timeout)}
		case <-looks:
			if quiet.look(running.Activity(), time.Now()) < s.Stall {
				continue
			}
			exceeded = limit{tombstone.CauseStall, fmt.Sprintf("command stalled: no output for %v", s.Stall)}
		}
		if running.HasExited() {
			return limit{}
		}
		return exceeded
	}
}

// inMilliseconds words a timeout as upstream does, which scripts match.
func inMilliseconds(d time.Duration) string {
	if d >= time.Minute {
		return fmt.Sprintf("%dms (%v)", d.Milliseconds(), d)
	}
	return fmt.Sprintf("%dms", d.Milliseconds())
}

// silence adds up the time for which a command could have written and did not.
type silence struct {
	interval time.Duration // between looks
	lastLook time.Time
	written  uint64
	length   time.Duration
}

func (s *silence) look(activity job.Activity, now time.Time) time.Duration {
	if activity.HeldUp || activity.Written != s.written {
		s.length = 0
	} else {
		// A longer gap means that we were suspended ourselves.
		s.length += min(now.Sub(s.lastLook), 2*s.interval)
	}
	s.written, s.lastLook = activity.Written, now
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
		survivors = awaitGone(running, running.Kill(), killPatience)
	}
	if len(survivors) > 0 {
		s.Warn(fmt.Errorf("cannot kill the processes %v: the kill was refused or had no effect", survivors))
	}
	if !slices.Contains(survivors, running.PID) {
		select {
		case <-running.Exited():
		case <-time.After(killPatience):
		}
	}
	return last
}

// awaitGone waits for the tree to end, but for the processes that refused the
// signal, and returns what is left of it.
func awaitGone(running *job.Job, refused []int, patience time.Duration) []int {
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; ; pause = min(2*pause, slowestTreeLook) {
		survivors := running.Survivors()
		mayYetEnd := slices.ContainsFunc(survivors, func(pid int) bool { return !slices.Contains(refused, pid) })
		if !mayYetEnd || !time.Now().Before(deadline) {
			return survivors
		}
		time.Sleep(min(pause, time.Until(deadline)))
	}
}
