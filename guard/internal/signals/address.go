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
	mergeWindow = 5 * time.Millisecond
	// reorderWindow covers a stop and a CONT that Go hands over in the wrong order.
	reorderWindow = 250 * time.Millisecond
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
	if c.witnessed(sig) {
		return ToGroup
	}
	// A stop and a CONT each clear the other from the witness.
	window := mergeWindow
	switch {
	case sig == unix.SIGCONT:
		if window = reorderWindow; slices.ContainsFunc(jobControlStops, c.witnessed) {
			return Superseded
		}
	case IsJobControlStop(sig):
		window = reorderWindow
		c.witnessed(unix.SIGCONT)
		if continued := c.witnessedAt[unix.SIGCONT]; continued.After(c.witnessedAt[sig]) && time.Since(continued) < window {
			return Superseded
		}
	}
	if time.Since(c.witnessedAt[sig]) < window {
		return ToGroup
	}
	return ToUs
}

func (c *Catcher) witnessed(sig syscall.Signal) bool {
	if !c.witness.ask(sig) {
		return false
	}
	c.witnessedAt[sig] = time.Now()
	return true
}
