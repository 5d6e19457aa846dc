//go:build unix

package terminal

import (
	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/guard/internal/fdio"
)

// takeInput empties a terminal that is in the given modes, and leaves it
// passing keys. It returns keys that would put the same input in another.
func takeInput(fd int, modes Modes) []byte {
	var keys []byte
	buffer := make([]byte, lineLimit)
	// Finished lines go first: out of line mode, a Ctrl-D among them would turn into a NUL.
	for modes.Lflag&unix.ICANON != 0 && fdio.Ready(fd, unix.POLLIN) == unix.POLLIN {
		n, err := fdio.Read(fd, buffer)
		if err != nil {
			break
		}
		keys = append(keys, buffer[:n]...)
		if n == 0 || buffer[n-1] != '\n' {
			keys = append(keys, modes.Cc[unix.VEOF])
		}
	}
	modes.passingKeys().apply(fd)
	n, _ := fdio.Read(fd, buffer)
	return append(keys, buffer[:n]...)
}

// feedSilently gives the pty what was typed before we started, which the
// terminal has echoed already. No command may be running, as it would see echo off.
func (k *Keyboard) feedSilently(keys []byte) {
	if len(keys) == 0 {
		return
	}
	k.baseline.withoutEcho().apply(k.slave)
	_ = fdio.Write(k.pty.Master, keys)
	fdio.Ready(k.slave, unix.POLLIN) // Makes the kernel process the keys now.
	k.baseline.apply(k.slave)
}

// returnInput puts what the command did not read back in the terminal, for the
// shell. Linux 6.2 and later may be set to refuse that, and the input is then lost.
func (k *Keyboard) returnInput(final Modes) {
	keys := append(takeInput(k.slave, k.baseline), k.unsent...)
	k.baseline.apply(k.slave)
	if len(keys) == 0 {
		return
	}
	keys = append(keys, takeInput(k.tty, k.saved.passingKeys())...)
	quiet := final.withoutEcho()
	quiet.Lflag &^= unix.ISIG
	quiet.apply(k.tty)
	for _, key := range keys {
		// The call reads the first byte of the int, on either byte order.
		if unix.IoctlSetPointerInt(k.tty, unix.TIOCSTI, int(key)<<24|int(key)) != nil {
			return
		}
	}
}
