//go:build linux && !amd64 && !arm64

package spawn

import (
	"syscall"

	"golang.org/x/sys/unix"
)

const canShareMemory = false

//go:nosplit
//go:norace
func clone(flags uintptr) int {
	pid, _, errno := syscall.RawSyscall6(unix.SYS_CLONE, flags, 0, 0, 0, 0, 0)
	if errno != 0 {
		return -int(errno)
	}
	return int(pid)
}
