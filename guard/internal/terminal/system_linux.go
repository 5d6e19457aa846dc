package terminal

import "golang.org/x/sys/unix"

const (
	getModes = unix.TCGETS
	setModes = unix.TCSETS
	// disabledKey marks a control key as unused.
	disabledKey = 0
)
