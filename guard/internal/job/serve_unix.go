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
	"github.com/fatal-guard/fatal-guard/guard/internal/terminal"
	"github.com/fatal-guard/fatal-guard/guard/internal/threads"
	"github.com/fatal-guard/fatal-guard/guard/internal/workdir"
)

// setupDelay is how long after the command's start finishSetup runs. That costs
// more than all the rest of our start-up, and a shorter command does not pay for it.
const setupDelay = 2 * time.Millisecond

// serve is the event loop of a run: it forwards signals and follows the
// command's stops, until the command ends.
func (j *Job) serve() {
	if j.console != nil {
		j.console.keyboard.Start(func(key terminal.Key) {
			j.markStop(key.Signal)
			j.console.typed(key)
		})
	}
	if j.host != nil {
		cancel := threads.ReserveSoon(j.threadsNeeded(j.console != nil))
		defer cancel()
	}
	setup := time.NewTimer(setupDelay)
	defer setup.Stop()
	for {
		select {
		case sig := <-j.host.incoming():
			j.pass(sig.(syscall.Signal))
		case <-setup.C:
			j.finishSetup()
		case <-j.console.due():
			j.console.sync()
		case <-j.loan.due():
			j.checkLoan()
		case <-j.loan.recalled:
			j.recallTerminal()
		case change := <-j.changes:
			j.stopped.Store(change.StopSignal() != 0)
			if change.Ended() {
				j.exit = exitOf(change)
				if j.console != nil {
					j.console.ended(j.exit)
				}
				j.noteStopsInFlight()
				j.endLoan()
				workdir.Return()
				close(j.exited)
				return
			}
			if j.stopped.Load() {
				j.followStop(change.StopSignal())
			} else if j.Tracer != nil && signals.IsRunning(j.PID) { // It may have been suspended again already.
				j.Tracer.Reattach()
			}
		case <-j.abandon:
			return
		}
	}
}

// finishSetup starts the witness and catches the remaining signals. The output
// is relayed only after that, because whoever reads "ready" may send any signal.
func (j *Job) finishSetup() {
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
		j.console.sync()
	}
	j.watchForOwnGroup()
}

// pass forwards a signal to the processes that it would have reached without us.
func (j *Job) pass(sig syscall.Signal) {
	j.host.note(sig)
	j.markStop(sig)
	address := j.host.catcher.AddressOf(sig)
	j.noteSender(sig)
	switch {
	case address == signals.Superseded:
		return
	case sig == unix.SIGPIPE && j.readerHasGone():
		return // Our own write raised it.
	case sig == unix.SIGWINCH && j.resize():
		return
	case sig == unix.SIGCONT && j.console != nil:
		j.console.sync()
	}
	if address == signals.ToUs {
		_ = unix.Kill(j.PID, sig)
	} else if group := j.separateGroup(); group != 0 {
		_ = unix.Kill(-group, sig)
	}
	if signals.IsJobControlStop(sig) {
		j.stopAsked = time.Now()
		if j.stopped.Load() {
			j.followStop(sig)
		}
	}
	if sig == unix.SIGHUP && j.console != nil && len(j.console.hupPassed) == 0 {
		j.console.hupPassed <- struct{}{}
	}
}

// separateGroup returns the command's process group if a signal to our group
// would have reached it in a bare run and has missed it now. Otherwise it returns 0.
func (j *Job) separateGroup() int {
	if j.console != nil {
		return j.console.monitor.Group
	}
	// Run bare, the command would have been the leader of our group, so making
	// itself a group leader would not have taken it out.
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
		// A controlling pty sends WINCH itself. Otherwise the command got the
		// terminal's WINCH before the pty had the new size, and needs another.
		told = true
		if j.console == nil {
			j.host.catcher.SendToOthers(unix.SIGWINCH)
		}
	}
	return told
}
