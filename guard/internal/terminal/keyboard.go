//go:build unix

package terminal

import (
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/guard/internal/fdio"
	"github.com/fatal-guard/fatal-guard/internal/base/runenv"
)

// Keyboard forwards the terminal's input to the command's controlling pty while
// we are in the foreground, and gives the terminal back in the modes that the
// command left on the pty. It is in one of three states:
//
//	released      the terminal's modes are not ours to set
//	held          the terminal has the pty's modes
//	passing keys  it is held and raw, and a keyReader copies every key to the pty
//
// In the first two, the command gets a line whenever it waits for one.
type Keyboard struct {
	onKey   func(Key)
	started chan struct{} // closed once onKey is set

	mutex sync.Mutex
	pty   *PTY
	tty   int // the terminal, for reading
	slave int // the pty's slave, non-blocking

	controlling bool // the terminal is ours, so it has a foreground
	leadsGroup  bool
	foreground  bool
	demand

	held, everHeld bool
	reader         *keyReader // set while passing keys
	unsent         []byte     // keys that did not fit in the pty
	echoes         []echo
	packet         []byte // a buffer, set while the pty is in packet mode

	original Modes // the pty's, before the command changed any
	saved    Modes // the terminal's, from before we held it
	baseline Modes // the pty's, from when it last agreed with the terminal

	// Output processing is off during a write that needs it so, and throughout a flood.
	showingVerbatim, flooding bool
	floodEnd                  *time.Timer
}

// NewKeyboard prepares to forward the keys to a pty, before the command starts.
// stdin must be the pty's terminal unless that is our controlling one.
func NewKeyboard(pty *PTY, stdin int) (*Keyboard, error) {
	const flags = unix.O_RDWR | unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC
	k := &Keyboard{
		started: make(chan struct{}), pty: pty,
		controlling: IsControlling(pty.terminal), leadsGroup: unix.Getpgrp() == os.Getpid(),
	}
	var err error
	if k.controlling {
		k.tty, err = unix.Open("/dev/tty", flags, 0)
	} else {
		k.tty, err = fdio.Dup(stdin)
	}
	if err != nil {
		return nil, err
	}
	k.slave, err = unix.Open(pty.name, flags, 0)
	if err != nil {
		fdio.Close(&k.tty)
		return nil, err
	}
	k.baseline = modesOf(k.slave)
	k.original = k.baseline
	k.demand = demand{
		// GnuPG's agent asks for a passphrase on the terminal that this variable names.
		shared:     k.controlling && !k.leadsGroup || os.Getenv("GPG_TTY") != "",
		canPutBack: canPutBack(k.tty), nested: len(runenv.Enclosing()) > 0,
		check: time.NewTimer(firstCheck), checkInterval: firstCheck,
	}
	if k.onDemand() {
		k.watchFlushes()
	}
	k.foreground = k.InForeground()
	if k.foreground {
		k.adjust()
	}
	return k, nil
}

// Start lets the keys flow, now that there is a command for them to signal.
// onKey is called before a key that stands for a signal is passed on.
func (k *Keyboard) Start(onKey func(Key)) {
	k.onKey = onKey
	close(k.started)
}

// SetGroups names the process groups that have the pty's foreground unless the command is a shell.
func (k *Keyboard) SetGroups(command, monitor int) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.commandGroup, k.monitorGroup = command, monitor
}

// Sync takes or releases the keyboard, according to whether we are in the
// foreground and the command wants it. It reports whether we are in the foreground.
func (k *Keyboard) Sync() bool {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.tty == fdio.None {
		return k.foreground
	}
	k.checkLater() // First, so that it does not undo an alarm.
	k.foreground = k.InForeground()
	if !k.foreground {
		// If we still hold it, SIGSTOP stopped us without warning, and the shell has since set its own modes.
		k.letGo()
		return false
	}
	if k.held {
		lock(k.pty.terminal) // Closing any descriptor of the terminal drops the lock.
	}
	k.adjust()
	switch {
	case k.onDemand() && k.reader == nil:
		k.serveReader()
	case !k.onDemand() && k.reader != nil:
		k.check.Stop()
	}
	return true
}

// adjust moves to the state that suits the command now. We must be in the foreground.
func (k *Keyboard) adjust() {
	if !k.held {
		wanted := !k.shared || k.commandSetModes() || k.wantsEveryKey()
		if !wanted || !k.acquire() {
			return
		}
	}
	switch {
	case k.wantsEveryKey():
		k.keysWantedAt = time.Now()
		k.takeKeys()
	case k.reader != nil && !k.keysMayStillBeWanted():
		k.giveBackKeys()
	}
	if k.shared && k.reader == nil && !k.commandSetModes() {
		k.release()
	} else {
		k.applyOurModes()
	}
}

// commandsModes returns the modes that the terminal would have under the bare command.
func (k *Keyboard) commandsModes() Modes {
	if modes, ok := ModesOf(k.slave); ok && modes != k.baseline {
		return modes
	}
	return k.saved
}

func (k *Keyboard) applyOurModes() {
	modes := k.saved.passingKeys()
	if k.reader == nil {
		modes = k.commandsModes()
	}
	if k.showingVerbatim || k.flooding {
		modes = modes.verbatim()
	}
	if modes != modesOf(k.tty) {
		modes.apply(k.pty.terminal)
	}
}

// InForeground reports whether our group may use the terminal.
func (k *Keyboard) InForeground() bool { return !k.controlling || isForeground(k.tty) }

// OutputStopped reports whether the pty takes no output, as after Ctrl-S.
func (k *Keyboard) OutputStopped() bool {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	return k.slave != fdio.None && fdio.Ready(k.slave, unix.POLLOUT) == 0
}

func (k *Keyboard) commandSetModes() bool {
	modes, ok := ModesOf(k.slave)
	return ok && modes != k.baseline
}

// acquire holds the terminal, unless another wrapper does, and reports whether we do.
func (k *Keyboard) acquire() bool {
	if k.held || !k.InForeground() || !lock(k.pty.terminal) {
		return k.held
	}
	k.saved = modesOf(k.tty)
	// While we were in the background or stopped, the shell had modes of its own.
	if k.saved != k.baseline && !k.commandSetModes() {
		k.saved.apply(k.slave)
		k.baseline = modesOf(k.slave)
		if !k.everHeld {
			k.original = k.baseline
		}
	}
	k.held, k.everHeld = true, true
	return true
}

func (k *Keyboard) takeKeys() {
	if k.reader != nil {
		return
	}
	stop, err := fdio.NewCancelPipe()
	if err != nil {
		return
	}
	k.stopAlarm()
	k.passOnFlush()
	typedAhead := takeInput(k.tty, modesOf(k.tty), modesOf(k.slave))
	k.expectEcho(typedAhead)
	k.reader, k.unsent = k.startReader(stop, append(k.unsent, typedAhead...)), nil
}

func (k *Keyboard) stopReading() {
	if k.reader != nil {
		k.unsent, k.reader = k.reader.stop(), nil
	}
}

func (k *Keyboard) giveBackKeys() {
	k.stopReading()
	k.returnInput()
}

// letGo moves to the released state without touching the terminal.
func (k *Keyboard) letGo() {
	k.stopAlarm()
	k.stopReading()
	if k.held {
		k.held = false
		unlock(k.pty.terminal)
	}
}

// Release gives the terminal back before we stop. Sync takes it again.
func (k *Keyboard) Release() {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.foreground = false
	k.release()
}

func (k *Keyboard) release() {
	defer k.letGo()
	if k.tty == fdio.None || !k.InForeground() {
		return
	}
	k.pty.resizeTerminal()
	// The rest of a line that the command has read in part may be left in the pty.
	if k.commandSetModes() || hasInput(k.slave) {
		k.acquire()
	}
	if k.held {
		k.giveBackKeys()
		k.commandsModes().apply(k.pty.terminal)
		k.baseline = modesOf(k.slave)
	}
}

// UndoModes takes back every change of modes that the command has made, as it
// would have done itself had we not ended it.
func (k *Keyboard) UndoModes() {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.slave != fdio.None && modesOf(k.slave) != k.original {
		k.original.apply(k.slave)
	}
}

// Close gives the terminal back for good, and closes the pty.
func (k *Keyboard) Close() {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.foreground = false
	k.release()
	k.check.Stop()
	k.unwatchFlushes()
	fdio.Close(&k.tty, &k.slave)
	k.pty.Close()
}
