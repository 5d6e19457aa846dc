package signals

import (
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/guard/internal/procfs"
)

const (
	firstRealTime syscall.Signal = 34 // as the C library counts
	last          syscall.Signal = 64
)

// set is the kernel's signal set.
type set uint64

func only(sig syscall.Signal) set { return 1 << (sig - 1) }

func sigaction(sig syscall.Signal, install, previous *action) {
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(sig),
		uintptr(unsafe.Pointer(install)), uintptr(unsafe.Pointer(previous)), unsafe.Sizeof(set(0)), 0, 0)
}

// mask changes the calling thread's signal mask and returns the old one.
func mask(how int, signals set) (previous set) {
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGPROCMASK, uintptr(how),
		uintptr(unsafe.Pointer(&signals)), uintptr(unsafe.Pointer(&previous)), unsafe.Sizeof(signals), 0, 0)
	return previous
}

func blockedNow() uint64 { return uint64(mask(unix.SIG_BLOCK, 0)) }

// raiseOnThread signals the calling thread, because another thread might take
// the signal only after this one had moved on. The signal is made pending before
// cancelled is called, so that a later CONT makes the kernel discard a stop.
func raiseOnThread(sig syscall.Signal, wholeGroup bool, cancelled func() bool) {
	previous := mask(unix.SIG_BLOCK, only(sig))
	_ = unix.Tgkill(unix.Getpid(), unix.Gettid(), sig)
	if cancelled() {
		sigaction(sig, &action{handler: ignore}, nil) // This discards it.
	} else if wholeGroup {
		_ = unix.Kill(0, sig)
	}
	mask(unix.SIG_UNBLOCK, only(sig))
	mask(unix.SIG_SETMASK, previous)
}

// forbidCore does not use RLIMIT_CORE, which a piped core pattern disregards.
func forbidCore() { _ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }

// Name returns a signal's name, in capitals and digits alone as upstream's schema demands.
func Name(sig syscall.Signal) string {
	if name := unix.SignalName(sig); name != "" {
		return name
	}
	if sig >= firstRealTime {
		return "SIGRT" + strconv.Itoa(int(sig-firstRealTime))
	}
	return "SIG" + strconv.Itoa(int(sig))
}

// IsRunning reports whether a process is known to exist and not to be stopped.
func IsRunning(pid int) bool {
	var files procfs.Reader
	process, exists := files.Process(pid)
	return exists && process.State != 'T' && process.State != 't'
}
