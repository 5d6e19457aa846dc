package tracer

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/guard/internal/fdio"
	"github.com/fatal-guard/fatal-guard/guard/internal/procfs"
	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/live"
)

// follower is one thread of ours, which handles the stops of its tracees.
type follower struct {
	*session
	files procfs.Reader
}

// siginfo is the kernel's siginfo_t on a 64-bit system, as a wait or a kill fills it.
type siginfo struct {
	signal, _, code, _ int32
	pid, _, status     int32
	_                  [100]byte
}

// run returns when no tracee is left.
func (f *follower) run() {
	const ownTracees = unix.WALL | unix.WNOTHREAD
	const trapped = 4 // CLD_TRAPPED
	for {
		// A stop is left unreaped, so that the kernel delivers its signal should we die now.
		var event siginfo
		err := unix.Waitid(unix.P_ALL, 0, (*unix.Siginfo)(unsafe.Pointer(&event)), unix.WEXITED|unix.WNOWAIT|ownTracees, nil)
		switch {
		case err == unix.EINTR:
		case err != nil:
			return
		case event.code == trapped:
			f.resume(int(event.pid), syscall.Signal(event.status&0xff), int(event.status>>8))
		default: // Its parent hears of its end only after we have.
			_, _ = fdio.Retry(func() (int, error) { return unix.Wait4(int(event.pid), nil, unix.WNOHANG|ownTracees, nil) })
		}
	}
}

// resume lets a thread go on from a stop. A request fails only for a thread that has been killed meanwhile.
func (f *follower) resume(tid int, sig syscall.Signal, event int) {
	request, delivered := unix.PTRACE_CONT, syscall.Signal(0)
	switch {
	case event == unix.PTRACE_EVENT_EXEC:
		if !f.admit(tid) {
			request = unix.PTRACE_DETACH
		}
	case event == unix.PTRACE_EVENT_STOP && isStop(sig):
		f.suspend(tid)
		return
	case event != 0: // a new thread or process, or the end of a suspension
	case isStop(sig):
		f.mutex.Lock()
		f.suspending = f.suspending || f.inCommand(tid)
		f.mutex.Unlock()
		delivered = sig
	case !f.isFatal(tid, sig):
		live.RestartEndlessWait(tid)
		delivered = sig
	case sig == unix.SIGTRAP && breaksForDebugger(tid):
	default:
		f.capture(tid, sig)
		// The first process of a PID namespace cannot die of a fault while it is traced.
		request, delivered = unix.PTRACE_DETACH, sig
	}
	_ = ptrace(request, tid, uintptr(delivered))
}

// suspend leaves a thread stopped until its process gets a CONT. The command is
// detached meanwhile, so that it is stopped as a bare one is, for ps and for a
// debugger. The others are not, since only the command admits us under Yama.
func (f *follower) suspend(tid int) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	request := unix.PTRACE_LISTEN
	if f.suspending && f.inCommand(tid) {
		request, f.released = unix.PTRACE_DETACH, true
	}
	_ = ptrace(request, tid, 0)
}

func (s *session) inCommand(tid int) bool { return unix.Tgkill(s.command, tid, 0) == nil }

func isStop(sig syscall.Signal) bool {
	return sig == unix.SIGSTOP || sig == unix.SIGTSTP || sig == unix.SIGTTIN || sig == unix.SIGTTOU
}

func ptrace(request, tid int, data uintptr) error {
	if _, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, uintptr(request), uintptr(tid), 0, data, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// signalInfo describes the signal that a stopped thread is about to take.
func signalInfo(tid int) (info siginfo) {
	_, _, _ = unix.RawSyscall6(unix.SYS_PTRACE, unix.PTRACE_GETSIGINFO, uintptr(tid), 0, uintptr(unsafe.Pointer(&info)), 0, 0)
	return info
}
