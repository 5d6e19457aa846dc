package delivery

import (
	"io/fs"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// isFed reports whether something is piped into the command. CI runners and agents also
// give their commands a pipe, but leave it empty. It reads nothing.
func isFed(stdin fs.FileInfo) bool {
	if stdin == nil || stdin.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
		return false
	}
	// Whether the writer has left is asked first, or it could write and leave between the two calls.
	state := []unix.PollFd{{Fd: int32(unix.Stdin), Events: unix.POLLIN}}
	_, _ = unix.Poll(state, 0)
	if waiting, _ := unix.IoctlGetInt(unix.Stdin, unix.TIOCINQ); waiting > 0 {
		return true
	}
	if state[0].Revents != 0 || stdin.Mode()&fs.ModeSocket != 0 {
		return false
	}
	// Its writer may just be slow, if the pipe was made for this command and not handed down.
	parents, err := os.Stat("/proc/" + strconv.Itoa(os.Getppid()) + "/fd/0")
	return err == nil && !os.SameFile(stdin, parents)
}
