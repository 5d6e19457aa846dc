package signals

import (
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const last syscall.Signal = 31

func sigaction(sig syscall.Signal, install, previous *action) {
	_, _, _ = syscall.RawSyscall(syscall.SYS_SIGACTION, uintptr(sig),
		uintptr(unsafe.Pointer(install)), uintptr(unsafe.Pointer(previous)))
}

// takePending gives the thread that the kernel chose time to act on a signal.
func takePending(syscall.Signal) { time.Sleep(10 * time.Millisecond) }

func forbidCore() { _ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}) }

// Name returns a signal's name.
func Name(sig syscall.Signal) string { return unix.SignalName(sig) }
