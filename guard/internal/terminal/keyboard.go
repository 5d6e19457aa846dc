//go:build unix

package terminal

import (
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/guard/internal/fdio"
)

// While it does not have the keys, a Keyboard looks whether it should: soon
// after output, which may be a prompt, then less and less often. No signal
// tells of a change of modes, or of `fg` on a running job.
const (
	firstLook   = 2 * time.Millisecond
	slowestLook = 250 * time.Millisecond
	// unclaimedAfter is how long typed input may wait for another program to read it.
	unclaimedAfter = 200 * time.Millisecond
)

// Keyboard lends the terminal's keys to the command's controlling pty while we
// are in the foreground, and gives the terminal back in the modes that the
// command left on the pty.
type Keyboard struct {
	onKey   func(Key)
	started chan struct{} // closed once onKey is set

	mutex sync.Mutex
	pty   *PTY
	tty   int // the terminal, non-blocking, for reading
	slave int // the pty's slave, non-blocking

	// patient is set when the keys may be meant for another program of our job,
	// as in `sudo x | cmd` or a script's `cmd &`. They are then taken only once
	// the command shows that it wants them, or nobody else does.
	patient      bool
	leadsGroup   bool
	foreground   bool
	waitingSince time.Time // when unread input was first seen
	look         *time.Timer
	nextLook     time.Duration

	reader   *keyReader // set while we have the keys
	unsent   []byte     // keys that did not fit in the pty
	saved    Modes      // the terminal's, from before we took the keys
	baseline Modes      // the pty's, from when it last agreed with the terminal

	showingVerbatim bool
}

// NewKeyboard prepares to lend the keys to a pty that stands for our
// controlling terminal, before the command starts.
func NewKeyboard(pty *PTY, stdinIsTerminal bool) (*Keyboard, error) {
	const flags = unix.O_RDWR | unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC
	tty, err := unix.Open("/dev/tty", flags, 0)
	if err != nil {
		return nil, err
	}
	slave, err := unix.Open(pty.name, flags, 0)
	if err != nil {
		fdio.Close(&tty)
		return nil, err
	}
	k := &Keyboard{
		started: make(chan struct{}), pty: pty, tty: tty, slave: slave,
		leadsGroup: unix.Getpgrp() == os.Getpid(), baseline: modesOf(slave),
		look: time.NewTimer(firstLook), nextLook: firstLook,
	}
	k.patient = !stdinIsTerminal && !k.leadsGroup
	if !k.patient && k.InForeground() {
		k.foreground = true
		k.take(true)
	}
	return k, nil
}

// Start lets the keys flow, now that there is a command for them to signal.
// onKey is called before a key that stands for a signal is passed on.
func (k *Keyboard) Start(onKey func(Key)) {
	k.onKey = onKey
	close(k.started)
}

// Due fires when Settle should be called again.
func (k *Keyboard) Due() <-chan time.Time { return k.look.C }

// Settle takes or drops the keys to suit our place on the terminal, and
// reports whether that is the foreground.
func (k *Keyboard) Settle() bool {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.tty == fdio.None {
		return k.foreground
	}
	k.foreground = k.InForeground()
	switch {
	case !k.foreground:
		k.drop() // If we had the keys, a STOP got past us, and the modes are now the shell's.
	case k.reader != nil:
		lock(k.pty.terminal) // Closing any descriptor of the terminal drops the lock.
		k.applyOurModes()
	default:
		k.takeIfWanted()
	}
	if k.reader == nil {
		k.nextLook = min(2*k.nextLook, slowestLook)
		k.look.Reset(k.nextLook)
	}
	return k.foreground
}

func (k *Keyboard) applyOurModes() {
	modes := k.saved.passingKeys()
	if k.showingVerbatim {
		modes = modes.verbatim()
	}
	modes.apply(k.pty.terminal)
}

func (k *Keyboard) lookSoon() {
	k.nextLook = firstLook
	k.look.Reset(firstLook)
}

// InForeground reports whether our group is the terminal's foreground.
func (k *Keyboard) InForeground() bool {
	group, err := ForegroundOf(k.tty)
	return err == nil && group == unix.Getpgrp()
}

func (k *Keyboard) takeIfWanted() {
	if !k.patient || k.commandSetModes() || k.commandIsReading() || k.inputIsUnclaimed() {
		k.take(false)
	}
}

func (k *Keyboard) commandSetModes() bool {
	modes, ok := ModesOf(k.slave)
	return ok && modes != k.baseline
}

// commandIsReading relies on Linux letting one reader at a time into a terminal.
func (k *Keyboard) commandIsReading() bool {
	_, err := fdio.Read(k.slave, nil)
	return fdio.WouldBlock(err)
}

// inputIsUnclaimed serves a command that polls the terminal, which leaves no trace.
func (k *Keyboard) inputIsUnclaimed() bool {
	switch {
	case fdio.Ready(k.tty, unix.POLLIN) == 0:
		k.waitingSince = time.Time{}
	case k.waitingSince.IsZero():
		k.waitingSince = time.Now()
	default:
		return time.Since(k.waitingSince) >= unclaimedAfter
	}
	return false
}

func (k *Keyboard) take(beforeStart bool) {
	if !k.InForeground() || !lock(k.pty.terminal) {
		return
	}
	stop, err := fdio.NewCord()
	if err != nil {
		unlock(k.pty.terminal)
		return
	}
	k.saved = modesOf(k.tty)
	if k.saved != k.baseline && !k.commandSetModes() {
		k.saved.apply(k.slave)
		k.baseline = modesOf(k.slave)
	}
	typedAhead := takeInput(k.tty, k.saved)
	if beforeStart {
		k.feedSilently(typedAhead)
	} else {
		k.unsent = append(k.unsent, typedAhead...)
	}
	k.reader, k.unsent = k.startReader(stop, k.unsent), nil
	k.look.Stop()
}

// stopReading reports whether we had the keys.
func (k *Keyboard) stopReading() bool {
	if k.reader == nil {
		return false
	}
	k.unsent, k.reader = k.reader.stop(), nil
	return true
}

func (k *Keyboard) drop() {
	if k.stopReading() {
		unlock(k.pty.terminal)
	}
}

// Release gives the terminal back before we stop. Settle takes it again.
func (k *Keyboard) Release() {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.release(false)
}

func (k *Keyboard) release(commandEnded bool) {
	if k.tty == fdio.None {
		return
	}
	k.foreground = false
	hadKeys, changed := k.stopReading(), k.commandSetModes()
	if !hadKeys && (!changed || !lock(k.pty.terminal)) {
		return
	}
	defer unlock(k.pty.terminal)
	if !k.InForeground() {
		return
	}
	k.pty.resizeTerminal()
	k.baseline = modesOf(k.slave)
	modes := k.saved
	if changed {
		modes = k.baseline
	}
	if commandEnded && hadKeys {
		k.returnInput(modes)
	}
	modes.apply(k.pty.terminal)
}

// Close gives the terminal back for good, and closes the pty.
func (k *Keyboard) Close() {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.release(true)
	k.look.Stop()
	fdio.Close(&k.tty, &k.slave)
	k.pty.Close()
}
