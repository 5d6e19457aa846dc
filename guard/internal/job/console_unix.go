//go:build unix

package job

import (
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/guard/internal/monitor"
	"github.com/fatal-guard/fatal-guard/guard/internal/spawn"
	"github.com/fatal-guard/fatal-guard/guard/internal/terminal"
	"github.com/fatal-guard/fatal-guard/internal/base/runenv"
)

const (
	// hupTimeout is how long the HUP of a closed terminal may take to reach us.
	hupTimeout = 200 * time.Millisecond
	// placeTimeout is reached only if someone has stopped the monitor.
	placeTimeout = time.Second
)

// console is a controlling pty that stands for the terminal on stdout.
type console struct {
	host       *Host
	pty        *terminal.PTY
	keyboard   *terminal.Keyboard
	monitor    *monitor.Monitor
	foreground bool // the command is the pty's foreground group
	// orphaned says that no shell is left to bring us to the foreground.
	orphaned bool

	// controlling says that the terminal is ours, so its keys signal our group.
	controlling bool
	hupPassed   chan struct{}

	suspendTyped  atomic.Int64 // when Ctrl-Z was last typed, in Unix nanoseconds
	interruptRead atomic.Bool  // the last Ctrl-C reached the command as input
}

// needsConsole reports whether the command may take keys from the terminal that s goes to.
func (s *stream) needsConsole(stdin int) bool {
	return s.pty != nil && (terminal.IsControlling(s.fd) || terminal.Same(s.fd, stdin))
}

// spawnOnConsole fails with monitor.ErrUnavailable if the command was not tried.
func (j *Job) spawnOnConsole(program spawn.Program, s *stream) error {
	stdin := program.Streams[unix.Stdin]
	if terminal.Same(s.fd, stdin) {
		program.Streams[unix.Stdin] = s.commandEnd
	}
	modes, _ := terminal.ModesOf(s.commandEnd)
	leader, err := monitor.Launch(program, s.fd, j.reaps)
	if err != nil {
		return err
	}
	// The monitor takes longer to start than all of this.
	j.host.catcher.CatchFirst()
	keyboard, err := terminal.NewKeyboard(s.pty, stdin)
	if err != nil {
		leader.Close()
		return fmt.Errorf("%w: %w", monitor.ErrUnavailable, err)
	}
	c := &console{
		host: j.host, pty: s.pty, keyboard: keyboard, monitor: leader, foreground: keyboard.InForeground(),
		controlling: terminal.IsControlling(s.fd), hupPassed: make(chan struct{}, 1),
	}
	placement := monitor.Placement{Foreground: c.foreground, LeadsGroup: unix.Getpgrp() == os.Getpid()}
	if err := leader.Run(program, placement, modes); err != nil {
		keyboard.Close()
		leader.Close()
		return err
	}
	j.console, j.PID, j.changes = c, c.monitor.Command, c.monitor.Changes
	return nil
}

// typed gives the rest of our job the signal that the terminal would have, so
// that Ctrl-C stops a calling script. The command gets its own from the pty.
func (c *console) typed(key terminal.Key) {
	if key.Signal == unix.SIGTSTP {
		c.suspendTyped.Store(time.Now().UnixNano()) // The job stops if the command does.
		return
	}
	if key.Signal == unix.SIGINT {
		c.interruptRead.Store(key.Group != c.monitor.Group)
		c.host.noteInterruptKey()
	}
	if key.Group == c.monitor.Group {
		c.host.note(key.Signal)
		if c.controlling {
			c.host.catcher.SendToOthers(key.Signal)
		}
	}
}

// ended acts on a stop signal that went to the command's group, which is not ours.
func (c *console) ended(exit Exit) {
	// The command read a Ctrl-C as input and then sent it to its group, as a nested wrapper does.
	if c.interruptRead.Load() && c.monitor.GroupGot(unix.SIGINT) {
		c.host.note(unix.SIGINT)
		if c.controlling {
			c.host.catcher.SendToOthers(unix.SIGINT)
		}
	}
	// Without the pty, the command's `kill 0` would have reached us too.
	for _, sig := range stopSignals {
		if !exit.Answers(sig) || !c.monitor.GroupGot(sig) || c.host.stopRequested(sig, 0) {
			continue
		}
		c.host.note(sig)
		if c.controlling && len(runenv.Enclosing()) > 0 { // and the wrapper around us
			c.host.catcher.SendToOthers(sig)
		}
	}
}

func (c *console) due() <-chan time.Time {
	if c == nil {
		return nil
	}
	return c.keyboard.Due()
}

// sync puts the command in the foreground exactly when we are, and reports whether it moved there.
func (c *console) sync() (broughtForward bool) {
	foreground := c.keyboard.Sync() || c.orphaned
	if foreground == c.foreground {
		return false
	}
	c.foreground = foreground
	c.pty.Resize() // A background job is told of no resize.
	c.monitor.Place(foreground)
	c.awaitPlacement()
	return foreground
}

// awaitPlacement waits for the monitor to have moved the command. One that was
// continued before it had the foreground would stop again at its next read.
func (c *console) awaitPlacement() {
	for deadline := time.Now().Add(placeTimeout); time.Now().Before(deadline); time.Sleep(100 * time.Microsecond) {
		if group := c.pty.Foreground(); group <= 0 || (group != c.monitor.PID) == c.foreground {
			return
		}
	}
}

// hangUp closes the pty after the terminal closed. The command's own group
// gets the HUP that reaches us, but the job of a wrapped shell would get none.
func (c *console) hangUp() {
	select { // The command should hear why before its terminal fails.
	case <-c.hupPassed:
	case <-time.After(hupTimeout):
	}
	group := c.pty.Foreground()
	c.keyboard.Close()
	if group > 0 && group != c.monitor.Group && group != c.monitor.PID {
		_ = unix.Kill(-group, unix.SIGHUP)
	}
}

func (c *console) close() {
	c.keyboard.Close()
	// Only a command that would have led the session hangs up the children that it leaves.
	if session, _ := unix.Getsid(0); session != os.Getpid() {
		c.monitor.Place(false)
	}
	c.monitor.Close()
}
