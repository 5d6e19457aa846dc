package signals

import (
	"slices"
	"syscall"
	"time"
	"unsafe"

	"github.com/shirou/gopsutil/v3/process"
	"golang.org/x/sys/unix"
)

const last syscall.Signal = 31

func sigaction(sig syscall.Signal, install, previous *action) {
	_, _, _ = syscall.RawSyscall(syscall.SYS_SIGACTION, uintptr(sig),
		uintptr(unsafe.Pointer(install)), uintptr(unsafe.Pointer(previous)))
}

// blockedNow need not look, since syscall.ForkExec passes the mask on.
func blockedNow() uint64 { return 0 }

// raiseOnThread cannot signal one thread on macOS, so it sleeps while any thread takes the signal.
func raiseOnThread(sig syscall.Signal, wholeGroup bool, _ func() bool) {
	target := unix.Getpid()
	if wholeGroup {
		target = 0
	}
	_ = unix.Kill(target, sig)
	time.Sleep(10 * time.Millisecond)
}

func forbidCore() { _ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}) }

// Name returns a signal's name.
func Name(sig syscall.Signal) string { return unix.SignalName(sig) }

// IsRunning reports whether a process is known to exist and not to be stopped.
func IsRunning(pid int) bool {
	states, err := (&process.Process{Pid: int32(pid)}).Status()
	return err == nil && !slices.Contains(states, process.Stop)
}
