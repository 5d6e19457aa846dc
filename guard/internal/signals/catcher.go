//go:build unix

// Package signals catches what is sent to the wrapper, tells a signal to its
// group from one to it alone, and lets it stop and die as the command did.
package signals

import (
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/guard/internal/spawn"
)

// queueLength leaves room for every signal twice over: os/signal drops what does not fit.
const queueLength = 128

// lastOfLibc is the last of the signals from 32 on that Go leaves to the C library.
const lastOfLibc = 34

// How long signals are only noted by the latch, and so the most that one is delayed.
const (
	firstLatchTime    = 2 * time.Millisecond
	realTimeLatchTime = 12 * time.Millisecond
)

// batch is signals that os/signal takes over from the latch together.
type batch struct {
	signals []syscall.Signal
	caught  sync.Once
}

// Catcher receives every signal that can be passed on.
type Catcher struct {
	// Inherited is the state that our caller gave us, and so gives the command.
	Inherited spawn.SignalState

	queue chan os.Signal
	// first has the signals that callers send most, and others that the latch can hold.
	// ignored has those that our caller ignores.
	first, realTime            batch
	ignored, rest, uncatchable []syscall.Signal
	begun, ending              sync.Once

	mutex   sync.Mutex // held while a disposition changes or the witness is asked
	witness *Witness
	history history
}

// NewCatcher returns a Catcher that has yet to catch anything.
//
// A wrapper with a controlling terminal leaves TTIN and TTOU alone: caught,
// they would make its own write from the background repeat for ever.
func NewCatcher(hasTerminal bool) *Catcher {
	c := &Catcher{queue: make(chan os.Signal, queueLength), Inherited: Inherited()}
	first := []syscall.Signal{unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT, unix.SIGUSR1, unix.SIGUSR2}
	// Go preempts with URG.
	c.uncatchable = []syscall.Signal{unix.SIGKILL, unix.SIGSTOP, unix.SIGCHLD, unix.SIGURG, 32, 33, lastOfLibc}
	if hasTerminal {
		first = append(first, unix.SIGWINCH, unix.SIGTSTP)
		c.uncatchable = append(c.uncatchable, unix.SIGTTIN, unix.SIGTTOU)
	}
	for sig := syscall.Signal(1); sig <= last; sig++ {
		switch {
		case slices.Contains(c.uncatchable, sig):
		case c.Inherited.Ignores(sig):
			c.ignored = append(c.ignored, sig)
		case slices.Contains(first, sig), isAlsoLatched(sig):
			c.first.signals = append(c.first.signals, sig)
		case sig > lastOfLibc:
			c.realTime.signals = append(c.realTime.signals, sig)
		default:
			c.rest = append(c.rest, sig)
		}
	}
	return c
}

// Incoming returns the channel on which the signals arrive.
func (c *Catcher) Incoming() <-chan os.Signal {
	for sig := syscall.Signal(1); sig <= last; sig++ {
		if takeLatched(sig) {
			c.requeue(sig)
		}
	}
	return c.queue
}

func (c *Catcher) requeue(sig os.Signal) {
	select {
	case c.queue <- sig:
	default:
	}
}

// CatchFirst catches the signals that callers send most. With os/signal each costs
// a round trip between threads, so the others wait for CatchRest, and where
// there is a latch a short command pays for none.
func (c *Catcher) CatchFirst() {
	c.begun.Do(func() {
		c.notify(c.ignored...) // Go's handler must not end us for them.
		if !startLatch(slices.Concat(c.first.signals, c.realTime.signals)) {
			c.catch(&c.first)
			c.rest = append(c.rest, c.realTime.signals...)
		}
	})
}

// EndLatchSoon is called once the command has been started, so that no thread is created during its fork.
func (c *Catcher) EndLatchSoon() {
	c.ending.Do(func() {
		time.AfterFunc(firstLatchTime, func() { c.catch(&c.first) })
		time.AfterFunc(realTimeLatchTime, func() { c.catch(&c.realTime) })
	})
}

// catch has os/signal take over from the latch.
func (c *Catcher) catch(b *batch) {
	b.caught.Do(func() {
		c.notify(b.signals...)
		stopLatch(b.signals...)
		c.Incoming()
	})
}

// CatchRest catches the other signals. Those that our caller ignores are included,
// since a command may handle them, and on macOS its start has ignored them again.
func (c *Catcher) CatchRest() {
	c.catch(&c.first)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.notify(slices.Concat(c.ignored, c.rest)...)
}

func (c *Catcher) notify(signals ...syscall.Signal) {
	for _, sig := range signals {
		signal.Notify(c.queue, sig)
	}
}

// SendToOthers signals every other process of our group.
func (c *Catcher) SendToOthers(sig syscall.Signal) {
	c.whileIgnoring(sig, func() {
		_ = unix.Kill(0, sig)
		c.witness.Saw(sig)
	})
}

// whileIgnoring runs action with sig ignored.
func (c *Catcher) whileIgnoring(sig syscall.Signal, action func()) {
	c.catch(&c.first)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	signal.Ignore(sig)
	action()
	if slices.Contains(c.uncatchable, sig) {
		setDefault(sig)
	} else {
		c.notify(sig)
	}
}
