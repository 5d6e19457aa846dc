//go:build unix

package signals

import (
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// mergeWindow covers two signals to the group that merged into one while
	// pending in the witness, but reached us as two.
	mergeWindow = 300 * time.Microsecond
	// reorderWindow covers a stop and a CONT that Go delivers in the wrong order.
	reorderWindow = 25 * time.Millisecond
)

var jobControlStops = []syscall.Signal{unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU}

// IsJobControlStop reports whether sig is a stop that can be caught.
func IsJobControlStop(sig syscall.Signal) bool { return slices.Contains(jobControlStops, sig) }

// Address is whom a signal was sent to.
type Address int

// The addresses.
const (
	// ToUs is a signal to the wrapper alone, which must be forwarded.
	ToUs Address = iota
	// ToGroup is a signal that the rest of our process group has received too.
	ToGroup
	// Superseded is a stop that a CONT has already undone, or the reverse.
	Superseded
)

// finding is the reason for which a signal has its Address.
type finding int

const (
	onlyToUs          finding = iota // nothing shows that another process has it
	pendingInWitness                 // the witness has it too
	typedAtTerminal                  // there is no witness, and a key or a resize could have sent it
	undoneInWitness                  // the witness has its opposite: a CONT for a stop, or a stop for a CONT
	takenEarlier                     // it is that opposite, which we have already taken from the witness
	stopAfterContinue                // it is a stop that may have been sent before the CONT that we just took
	mergedInWitness                  // the witness had it a moment ago
	sentToEachProcess                // the witness got it a moment after us
)

func (f finding) address() Address {
	switch f {
	case onlyToUs:
		return ToUs
	case undoneInWitness, stopAfterContinue:
		return Superseded
	default:
		return ToGroup
	}
}

// observer is what addressing needs from the system.
type observer interface {
	// saw reports whether sig was pending in the witness, and clears it there.
	saw(sig syscall.Signal) bool
	// sawSoon is saw after a short wait.
	sawSoon(sig syscall.Signal) bool
	// seemsTyped guesses, where there is no witness, that the terminal sent sig.
	seemsTyped(sig syscall.Signal) bool
	// queued returns how many signals have arrived that we have yet to take.
	queued() int
	now() time.Time
}

// history is what earlier signals say about the next one.
type history struct {
	witnessedAt [last + 1]time.Time
	// taken counts the signals examined. The next two are the counts that it reaches
	// with the last signal that was queued when the witness reported one, and when we took a CONT.
	taken               int
	queuedWhenWitnessed [last + 1]int
	queuedWhenContinued int
	continuedAt         time.Time
	// takenAhead says that we took a stop or CONT from the witness before our own copy arrived.
	takenAhead bool
}

// examine finds out how sig was sent, and adds it to the history.
func (h *history) examine(sig syscall.Signal, system observer) finding {
	h.taken++
	// Go delivers pending signals in the order of their numbers, so a stop that
	// follows a CONT closely may have been sent before it.
	followsContinue := h.taken <= h.queuedWhenContinued || system.now().Sub(h.continuedAt) < reorderWindow
	if sig == unix.SIGCONT {
		h.continuedAt, h.queuedWhenContinued = system.now(), h.taken+system.queued()
	}

	isStop := IsJobControlStop(sig)
	isJobControl := isStop || sig == unix.SIGCONT
	switch {
	case h.takeAny(system, sig):
		h.takenAhead = h.takenAhead && !isJobControl
		return pendingInWitness
	case system.seemsTyped(sig):
		return typedAtTerminal
	case h.takeAny(system, opposites(sig)...):
		h.takenAhead = true
		return undoneInWitness
	case isJobControl && h.takenAhead:
		h.takenAhead = false
		return takenEarlier
	case isStop && followsContinue:
		return stopAfterContinue
	case system.now().Sub(h.witnessedAt[sig]) < mergeWindow:
		return mergedInWitness
	case !isJobControl && h.taken <= h.queuedWhenWitnessed[sig]:
		// On a busy machine the witness can answer so late that a second copy has merged with the first.
		return mergedInWitness
	case sig == unix.SIGTERM && system.sawSoon(sig):
		h.witnessed(sig, system)
		return sentToEachProcess
	default:
		return onlyToUs
	}
}

// takeAny clears the first of the signals that is pending in the witness, and reports whether one was.
func (h *history) takeAny(system observer, signals ...syscall.Signal) bool {
	at := slices.IndexFunc(signals, system.saw)
	if at >= 0 {
		h.witnessed(signals[at], system)
	}
	return at >= 0
}

func (h *history) witnessed(sig syscall.Signal, system observer) {
	h.witnessedAt[sig], h.queuedWhenWitnessed[sig] = system.now(), h.taken+system.queued()
}

// opposites returns the signals that make the kernel discard a pending sig.
func opposites(sig syscall.Signal) []syscall.Signal {
	switch {
	case sig == unix.SIGCONT:
		return jobControlStops
	case IsJobControlStop(sig):
		return []syscall.Signal{unix.SIGCONT}
	default:
		return nil
	}
}
