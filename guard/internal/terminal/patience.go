//go:build unix

package terminal

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/guard/internal/fdio"
)

// No signal tells of a change of modes, or of `fg` on a running job. So a
// Keyboard looks: soon after output, which may be a prompt, then less and less often.
const (
	firstLook   = 2 * time.Millisecond
	slowestLook = 400 * time.Millisecond
	// claimTime is how long one side may leave input unread before the other is offered it.
	claimTime = 200 * time.Millisecond
)

// patience is for when the keys may be meant for another program, as in
// `sudo x | cmd`, a script's `cmd &` or a parallel build. We then have them only
// while the command shows that it wants them.
type patience struct {
	patient      bool
	waitingSince time.Time // when input was first seen unread in the terminal
	lastWanted   time.Time
	look         *time.Timer
	nextLook     time.Duration
}

// Due fires when Settle should be called again.
func (k *Keyboard) Due() <-chan time.Time { return k.look.C }

func (p *patience) lookSoon() {
	p.nextLook = firstLook
	p.look.Reset(firstLook)
}

func (p *patience) lookLater() {
	p.nextLook = min(p.nextLook*3/2, slowestLook)
	p.look.Reset(p.nextLook)
}

func (k *Keyboard) takeIfWanted() {
	if !k.patient || k.commandWantsKeys() || k.inputIsUnclaimed() {
		k.waitingSince = time.Time{}
		k.take()
	}
}

func (k *Keyboard) keysAreUnwanted() bool {
	if !k.patient || k.commandWantsKeys() {
		k.lastWanted = time.Now()
	}
	return time.Since(k.lastWanted) >= claimTime
}

// commandWantsKeys sees a waiting reader because Linux lets one at a time into a terminal.
func (k *Keyboard) commandWantsKeys() bool {
	_, err := fdio.Read(k.slave, nil)
	return fdio.WouldBlock(err) || k.commandSetModes()
}

// inputIsUnclaimed serves a command that polls the terminal, which leaves no trace.
func (k *Keyboard) inputIsUnclaimed() bool {
	switch {
	case fdio.Ready(k.tty, unix.POLLIN) == 0:
		k.waitingSince = time.Time{}
	case k.waitingSince.IsZero():
		k.waitingSince = time.Now()
	default:
		return time.Since(k.waitingSince) >= claimTime
	}
	return false
}
