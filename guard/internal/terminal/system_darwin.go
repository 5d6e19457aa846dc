package terminal

import "golang.org/x/sys/unix"

const (
	getModes = unix.TIOCGETA
	setModes = unix.TIOCSETA
	// disabledKey marks a control key as unused.
	disabledKey = 0xff
)
