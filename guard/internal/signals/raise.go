//go:build unix

package signals

import (
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// Suspend stops this process with sig, and returns when it is continued. It
// does not stop if a CONT is already on its way, and the kernel discards the
// stop if no shell is left to continue our group.
func (c *Catcher) Suspend(sig syscall.Signal) { c.suspend(sig, false) }

// SuspendGroup is Suspend for our whole group, in one step: if the others
// stopped first, their shell could continue the group before we had stopped.
func (c *Catcher) SuspendGroup(sig syscall.Signal) {
	if sig == unix.SIGSTOP { // STOP cannot be caught, so the others could not restore the terminal.
		sig = unix.SIGTSTP
	}
	c.suspend(sig, true)
}

func (c *Catcher) suspend(sig syscall.Signal, wholeGroup bool) {
	c.whileIgnoring(sig, func() {
		if c.continuePending() {
			return
		}
		raise(sig, wholeGroup, c.continuePending)
	})
}

// Die ends this process by sig, with no Go traceback and no core of its own.
// It returns if the kernel refuses, as it does for PID 1.
func Die(sig syscall.Signal) {
	forbidCore()
	stopLatch(sig) // now, since later it would undo the default action
	raise(sig, false, func() bool { return false })
}

// raise sends sig to this process with its default action, and returns after
// that has taken effect. It sends nothing if cancelled reports true.
func raise(sig syscall.Signal, wholeGroup bool, cancelled func() bool) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	setDefault(sig)
	raiseOnThread(sig, wholeGroup, cancelled)
}
