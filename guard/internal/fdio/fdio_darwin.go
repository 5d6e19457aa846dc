package fdio

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// PipeBuf is the largest write that a pipe takes in one piece.
const PipeBuf = 512

// Unread returns how many bytes wait to be read from a pipe or terminal.
func Unread(fd int) int {
	const fionread = 0x4004667f
	n, _ := unix.IoctlGetInt(fd, fionread)
	return n
}

// Pipe returns a pipe that no child inherits.
func Pipe() (read, write int, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	ends := make([]int, 2)
	if err := unix.Pipe(ends); err != nil {
		return None, None, err
	}
	unix.CloseOnExec(ends[0])
	unix.CloseOnExec(ends[1])
	return ends[0], ends[1], nil
}

// Poll is poll(2), built on select(2) because poll rejects terminals here. It
// never reports Broken: the next read or write does. A negative time waits
// without limit.
func Poll(fds []unix.PollFd, milliseconds int) {
	var limit *unix.Timeval
	if milliseconds >= 0 {
		limit = new(unix.NsecToTimeval(int64(milliseconds) * int64(time.Millisecond)))
	}
	var readable, writable unix.FdSet
	sets := map[int16]*unix.FdSet{unix.POLLIN: &readable, unix.POLLOUT: &writable}
	count := 0
	for _, entry := range fds {
		if set := sets[entry.Events]; set != nil && entry.Fd != None {
			set.Set(int(entry.Fd))
			count = max(count, int(entry.Fd)+1)
		}
	}
	_, _ = Retry(func() (int, error) { return unix.Select(count, &readable, &writable, nil, limit) })
	for i, entry := range fds {
		fds[i].Revents = 0
		if set := sets[entry.Events]; set != nil && entry.Fd != None && set.IsSet(int(entry.Fd)) {
			fds[i].Revents = entry.Events
		}
	}
}
