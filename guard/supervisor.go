package guard

import (
	"cmp"
	"context"
	"os"
	"runtime/debug"
	"time"

	"github.com/fatal-guard/fatal-guard/guard/internal/inherit"
	"github.com/fatal-guard/fatal-guard/guard/internal/job"
	"github.com/fatal-guard/fatal-guard/guard/internal/resident"
	"github.com/fatal-guard/fatal-guard/internal/base/stackroom"
	"github.com/fatal-guard/fatal-guard/internal/base/startup"
)

const (
	// healthyAfter is the length of a run that resets the delay between restarts.
	healthyAfter = 10 * time.Second
	// maxDelay bounds that delay, unless the first one is longer.
	maxDelay = time.Minute
	// reportTimeout is how long OnCrash may go on after a stop was asked for.
	reportTimeout = 2 * time.Second
)

// supervisor runs a Command again and again, as its restart rule says.
type supervisor struct {
	Command
	host     *job.Host             // nil unless StandIn
	secrets  inherit.Secrets       // those that the user named, here or further out
	outerEnv []string              // Env as it came, which leads to the secrets of the wrappers further out
	onMask   func(values []string) // passes masks on to wrappers inside; nil outside CI
}

func newSupervisor(c Command) *supervisor {
	c.Stdin, c.Stdout, c.Stderr = cmp.Or(c.Stdin, os.Stdin), cmp.Or(c.Stdout, os.Stdout), cmp.Or(c.Stderr, os.Stderr)
	c.Grace = cmp.Or(c.Grace, DefaultGrace)
	c.RestartDelay = cmp.Or(c.RestartDelay, DefaultRestartDelay)
	c.CaptureLines = cmp.Or(c.CaptureLines, DefaultCaptureLines)
	if c.Env == nil {
		c.Env = startup.Environ()
	}
	if c.Warn == nil {
		c.Warn = func(error) {}
	}
	return &supervisor{Command: c}
}

func (s *supervisor) supervise(ctx context.Context) Result {
	delays := backoff{first: s.RestartDelay}
	for restart := 0; ; restart++ {
		mayRestart := s.Restarts == RestartAlways || restart < s.Restarts
		ended := s.runOnce(ctx, restart, mayRestart)
		ended.live.finish(ended.Crash)
		if ended.Tombstone != nil && s.OnCrash != nil {
			s.callBack(func() { s.OnCrash(ended.Crash) })
		}
		if ended.pass != nil && s.OnPass != nil {
			s.OnPass(*ended.pass)
		}
		ended.checkpoints.clear()
		if !ended.restart || s.stopping(ctx) {
			return ended.Result
		}
		if s.StandIn {
			debug.FreeOSMemory() // Go would otherwise let the garbage of each crash pile up.
		}
		if s.host.Await(ctx.Done(), time.After(delays.after(ended.lasted))) || ctx.Err() != nil {
			return ended.Result
		}
	}
}

func (s *supervisor) stopping(ctx context.Context) bool {
	return ctx.Err() != nil || s.host.Stopping(s.Grace)
}

// callBack runs the caller's code for the end of a run. It waits only a short time
// once a stop has been asked for, so that a stuck callback cannot keep the wrapper alive.
func (s *supervisor) callBack(report func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		stackroom.Reserve()
		report()
	}()
	if s.host.Await(done, nil) {
		s.host.Await(done, time.After(reportTimeout))
	}
}

// backoff gives the delays between restarts.
type backoff struct{ first, last time.Duration }

// after returns the delay that follows a run of this length.
func (b *backoff) after(run time.Duration) time.Duration {
	if run >= healthyAfter {
		b.last = 0
	}
	b.last = max(b.first, min(2*b.last, maxDelay))
	return b.last
}

// trim is called between steps that share little code, so that a wrapper never holds all of its own at once.
func (s *supervisor) trim() {
	if s.StandIn {
		resident.Trim()
	}
}
