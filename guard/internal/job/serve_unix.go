//go:build unix

package job

import (
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/guard/internal/fdio"
	"github.com/fatal-guard/fatal-guard/guard/internal/relay"
	"github.com/fatal-guard/fatal-guard/guard/internal/signals"
)

const (
	// lastingAfter is when a command is taken to last. One that ends sooner does
	// not pay for settleIn, which costs more than all the rest of our start.
	lastingAfter = 2 * time.Millisecond
	// flushLimit bounds the wait for a stopped command's output, such as an
	// editor leaving its screen, to be shown before the shell's prompt.
	flushLimit = 500 * time.Millisecond
	// continueLimit is how long the CONT that woke us may take to be delivered.
	continueLimit = 100 * time.Millisecond
)

// serve is the loop that stands in for the command while it runs.
func (j *Job) serve() {
	if j.console != nil {
		j.console.keyboard.Start(j.console.typed)
	}
	lasting := time.NewTimer(lastingAfter)
	defer lasting.Stop()
	for {
		select {
		case sig := <-j.host.incoming():
			j.pass(sig.(syscall.Signal))
		case <-lasting.C:
			j.settleIn()
		case <-j.console.due():
			j.console.settle()
		case change := <-j.changes:
			j.stopped.Store(!change.Ended() && !change.Status.Continued())
			if change.Ended() {
				j.exit = exitOf(change)
				if j.console != nil {
					j.console.ended(j.exit)
				}
				close(j.exited)
				return
			}
			if j.stopped.Load() {
				j.followStop(change.Status.StopSignal())
			}
		case <-j.abandon:
			return
		}
	}
}

// settleIn finishes taking the command's place. Its output waits for that,
// because a line that says "ready" may bring any signal.
func (j *Job) settleIn() {
	if j.host == nil {
		j.startRelays()
		return
	}
	j.witness.Store(int64(j.host.catcher.WatchGroup()))
	go func() {
		j.host.catcher.CatchRest()
		j.startRelays()
	}()
	if j.releasesFiles() {
		j.releaseFiles()
	}
	if j.console != nil {
		j.console.settle()
	}
}

// pass gets a signal to the processes that it would have reached without us.
func (j *Job) pass(sig syscall.Signal) {
	j.host.note(sig)
	address := j.host.catcher.AddressOf(sig)
	switch {
	case address == signals.Superseded:
		return
	case sig == unix.SIGPIPE && j.readerHasGone():
		return // Our own write raised it.
	case sig == unix.SIGWINCH && j.resize():
		return
	case sig == unix.SIGCONT && j.console != nil:
		j.console.settle()
	}
	if address == signals.ToUs {
		_ = unix.Kill(j.PID, sig)
	} else if group := j.groupApartFromOurs(); group != 0 {
		_ = unix.Kill(-group, sig)
	}
	if signals.IsJobControlStop(sig) {
		if j.stopAsked = true; j.stopped.Load() {
			j.followStop(sig)
		}
	}
}

// groupApartFromOurs returns the group that a signal to ours has missed, or 0.
func (j *Job) groupApartFromOurs() int {
	if j.console != nil {
		return j.console.monitor.Group
	}
	// A command that makes a group of its own would, in our place, have led ours already.
	if group, err := unix.Getpgid(j.PID); err == nil && group == j.PID && unix.Getpgrp() == os.Getpid() {
		return group
	}
	return 0
}

func (j *Job) readerHasGone() bool {
	return slices.ContainsFunc(j.streams, func(s *stream) bool {
		return (s.kind == relay.Pipe || s.kind == relay.Socket) && fdio.Ready(s.fd, 0)&fdio.Broken != 0
	})
}

// resize gives each pty its terminal's size, and reports whether the command has been told.
func (j *Job) resize() (told bool) {
	for _, s := range j.streams {
		if s.pty == nil || !s.pty.Resize() {
			continue
		}
		// A controlling pty tells its foreground. Otherwise the terminal did, but too early.
		if told = true; j.console == nil {
			j.host.catcher.SendToOthers(unix.SIGWINCH)
		}
	}
	return told
}

// followStop stops this process along with the command, so that a shell sees the job stop.
func (j *Job) followStop(sig syscall.Signal) {
	if j.host == nil || signals.IsRunning(j.PID) {
		return
	}
	c := j.console
	wantsTerminal := sig == unix.SIGTTIN || sig == unix.SIGTTOU
	if c != nil && wantsTerminal && c.settle() {
		c.monitor.Resume()
		return
	}
	asked, typed := j.stopAsked, c != nil && c.suspendTyped.Swap(false)
	j.stopAsked = false
	// With no shell there is nobody to tell, and a time limit must outlast a stray STOP.
	if !asked && !typed && (!j.host.hasTerminal || sig == unix.SIGSTOP && j.config.Supervised) {
		return
	}

	j.flush()
	if c != nil {
		c.keyboard.Release()
	}
	stopWaker := signals.StartWaker(j.PID)
	if c != nil && !asked && (typed || sig != unix.SIGSTOP) { // The terminal would have stopped the whole job.
		j.host.catcher.SuspendGroup(sig)
	} else {
		j.host.catcher.Suspend(sig)
	}
	stopWaker()
	if c != nil {
		// An orphan cannot stop, and its command would ask for the terminal again and again.
		c.orphaned = !j.awaitContinue() && wantsTerminal
		c.pty.Resize()
		c.settle()
		c.monitor.Resume()
	}
}

func (j *Job) flush() {
	j.startRelays()
	deadline := time.Now().Add(flushLimit)
	for _, s := range j.streams {
		for s.relay != nil && !s.relay.Idle() && time.Now().Before(deadline) {
			time.Sleep(time.Millisecond)
		}
	}
}

// awaitContinue takes the CONT that woke us, and reports whether there was one.
// What came with it, as TERM does from `kill %1`, reaches the command before it runs.
func (j *Job) awaitContinue() bool {
	limit := time.After(continueLimit)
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
