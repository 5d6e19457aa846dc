//go:build unix

package signals

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// sweepTime covers a service manager that sends TERM to each process in turn, us first.
const sweepTime = 5 * time.Millisecond

// WatchGroup starts a witness for AddressOf, and returns its pid or 0.
func (c *Catcher) WatchGroup() int {
	witness := StartWitness()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.witness = witness
	return witness.PID()
}

// UnwatchGroup ends the witness.
func (c *Catcher) UnwatchGroup() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.witness.Stop()
	c.witness = nil
}

// AddressOf tells how a signal that we have just received was sent.
func (c *Catcher) AddressOf(sig syscall.Signal) Address {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.history.examine(sig, c).address()
}

// SentToGroup reports whether our group has been sent sig since AddressOf last looked.
func (c *Catcher) SentToGroup(sig syscall.Signal) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.saw(sig)
}

// TakeSender returns who sent the sig that was last found to be for the group, or 0, and forgets it.
func (c *Catcher) TakeSender(sig syscall.Signal) (pid int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.witness.takeSender(sig)
}

// continuePending reports whether a CONT has been sent that is still to be taken from the queue.
func (c *Catcher) continuePending() (found bool) {
	if c.history.takeAny(c, unix.SIGCONT) {
		c.history.takenAhead = true
		return true
	}
	for range len(c.queue) {
		sig := <-c.queue
		found = found || sig == unix.SIGCONT
		c.requeue(sig)
	}
	return found
}

// A Catcher is the observer of its own history.

func (c *Catcher) saw(sig syscall.Signal) bool        { return c.witness.Saw(sig) }
func (c *Catcher) seemsTyped(sig syscall.Signal) bool { return seemsTyped(sig) }
func (c *Catcher) queued() int                        { return len(c.queue) }
func (c *Catcher) now() time.Time                     { return time.Now() }

func (c *Catcher) sawSoon(sig syscall.Signal) bool {
	time.Sleep(sweepTime)
	return c.saw(sig)
}
