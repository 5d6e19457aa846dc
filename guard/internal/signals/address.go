//go:build unix

package signals

import (
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// mergeWindow covers a second signal to the group that merged with the first
	// while that was pending in the witness, but reached us as two.
	mergeWindow = 300 * time.Microsecond
	// sweepTime covers a service manager that sends TERM to each process in turn, us first.
	sweepTime = 5 * time.Millisecond
	// reorderWindow covers a stop and a CONT that Go hands over in the wrong order.
	reorderWindow = 25 * time.Millisecond
)

var jobControlStops = []syscall.Signal{unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU}

// IsJobControlStop reports whether sig is a stop that can be caught.
func IsJobControlStop(sig syscall.Signal) bool { return slices.Contains(jobControlStops, sig) }

// Address is whom a signal was meant for.
type Address int

// The addresses.
const (
	ToUs Address = iota
	ToGroup
	// Superseded is a stop that a CONT to the group has already undone, or the reverse.
	Superseded
)

// addressing is what AddressOf goes by.
type addressing struct {
	witness     *Witness
	witnessedAt [last + 1]time.Time
	// owed says that we took a stop or CONT from the witness ahead of our own copy.
	owed             bool
	continuedAt      time.Time
	queuedAtContinue int
}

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
	// Go hands over the signals that wait in the order of their numbers, so a
	// stop right behind a CONT may well have been sent before it.
	behindContinue := c.queuedAtContinue > 0 || time.Since(c.continuedAt) < reorderWindow
	if c.queuedAtContinue--; sig == unix.SIGCONT {
		c.continuedAt, c.queuedAtContinue = time.Now(), len(c.C)
	}
	// A stop and a CONT each clear the other from the witness.
	jobControl := sig == unix.SIGCONT || IsJobControlStop(sig)
	switch {
	case c.witnessed(sig), seemsTyped(sig):
		c.owed = c.owed && !jobControl
		return ToGroup
	case sig == unix.SIGCONT && slices.ContainsFunc(jobControlStops, c.witnessed),
		IsJobControlStop(sig) && c.witnessed(unix.SIGCONT):
		c.owed = true
		return Superseded
	case c.owed && jobControl:
		c.owed = false
		return ToGroup
	case IsJobControlStop(sig) && behindContinue:
		return Superseded
	case time.Since(c.witnessedAt[sig]) < mergeWindow:
		return ToGroup
	case sig == unix.SIGTERM && c.witnessedSoon(sig):
		return ToGroup
	default:
		return ToUs
	}
}

// continueWaits reports whether a CONT has been sent that is still to be taken from C.
func (c *Catcher) continueWaits() (found bool) {
	if c.witnessed(unix.SIGCONT) {
		c.owed = true
		return true
	}
	for range len(c.C) {
		sig := <-c.C
		found = found || sig == unix.SIGCONT
		select {
		case c.C <- sig:
		default:
		}
	}
	return found
}

func (c *Catcher) witnessed(sig syscall.Signal) bool {
	if !c.witness.Saw(sig) {
		return false
	}
	c.witnessedAt[sig] = time.Now()
	return true
}

func (c *Catcher) witnessedSoon(sig syscall.Signal) bool {
	time.Sleep(sweepTime)
	return c.witnessed(sig)
}
