//go:build unix

package job

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/guard/internal/signals"
)

const (
	// flushTimeout bounds the wait for a stopped command's output, such as an
	// editor leaving its screen, to be shown before the shell's prompt.
	flushTimeout = 500 * time.Millisecond
	// stopTimeout is how long a command may take to stop when it is asked to.
	stopTimeout = 5 * time.Second
	// continueTimeout is how long the CONT that woke us may take to be delivered.
	continueTimeout = 100 * time.Millisecond
)

// followStop stops this process along with the command, so that a shell sees the job stop.
func (j *Job) followStop(sig syscall.Signal) {
	if j.host == nil {
		return
	}
	j.Tracer.AwaitRelease(j.PID, func() bool { return len(j.changes) > 0 })
	if signals.IsRunning(j.PID) {
		return
	}
	c := j.console
	wantsTerminal := sig == unix.SIGTTIN || sig == unix.SIGTTOU
	if c != nil && wantsTerminal && c.sync() {
		j.resume()
		return
	}
	if c == nil && wantsTerminal && j.lendTerminal() {
		return
	}
	asked := time.Since(j.stopAsked) < stopTimeout
	typed := c != nil && time.Since(time.Unix(0, c.suspendTyped.Swap(0))) < stopTimeout
	j.stopAsked = time.Time{}
	wasLent := j.takeTerminalBack()           // If so, Ctrl-Z has reached only the command's group.
	if c != nil && !c.controlling && !asked { // No shell watches this terminal.
		if sig != unix.SIGSTOP || typed {
			j.resume()
		}
		return
	}
	// With no shell there is nobody to tell, and a time limit must outlast a stray STOP.
	if !asked && !typed && (!j.host.hasTerminal || sig == unix.SIGSTOP && j.config.Supervised) {
		return
	}

	j.flush()
	if c != nil {
		c.keyboard.Release()
	}
	stopWaker := signals.StartWaker(j.PID)
	if (c != nil || wasLent) && !asked && (typed || sig != unix.SIGSTOP) { // The terminal would have stopped the whole job.
		j.host.catcher.SuspendGroup(sig)
	} else {
		j.host.catcher.Suspend(sig)
	}
	stopWaker()
	if c != nil {
		// An orphan cannot stop, and its command would ask for the terminal again and again.
		c.orphaned = !j.awaitContinue() && wantsTerminal
		c.pty.Resize()
		c.sync()
		j.resume()
	}
}

// resume continues a command that has a console. It is traced again first, so that no new child escapes.
func (j *Job) resume() {
	j.Tracer.ReattachStopped()
	j.console.monitor.Resume()
}

func (j *Job) flush() {
	j.startRelays()
	deadline := time.Now().Add(flushTimeout)
	for _, s := range j.streams {
		for s.relay != nil && !s.relay.Idle() && time.Now().Before(deadline) {
			time.Sleep(time.Millisecond)
		}
	}
}

// awaitContinue takes the CONT that woke us, and reports whether there was one.
// What came with it, as TERM does from `kill %1`, reaches the command before it runs.
func (j *Job) awaitContinue() bool {
	limit := time.After(continueTimeout)
	for {
		select {
		case received := <-j.host.incoming():
			sig := received.(syscall.Signal)
			if sig == unix.SIGCONT {
				j.host.catcher.AddressOf(sig)
				return true
			}
			if !signals.IsJobControlStop(sig) {
				j.pass(sig)
			}
		case <-limit:
			return false
		}
	}
}
