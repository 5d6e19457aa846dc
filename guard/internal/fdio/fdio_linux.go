package fdio

import "golang.org/x/sys/unix"

// PipeBuf is the largest write that a pipe takes in one piece.
const PipeBuf = 4096

// Unread returns how many bytes wait to be read from a pipe or terminal.
func Unread(fd int) int {
	n, _ := unix.IoctlGetInt(fd, unix.TIOCINQ)
	return n
}

// Pipe returns a pipe that no child inherits.
func Pipe() (read, write int, err error) {
	ends := []int{None, None}
	err = unix.Pipe2(ends, unix.O_CLOEXEC)
	return ends[0], ends[1], err
}

// Poll is poll(2). A negative time waits without limit.
func Poll(fds []unix.PollFd, milliseconds int) {
	_, _ = Retry(func() (int, error) { return unix.Poll(fds, milliseconds) })
}
