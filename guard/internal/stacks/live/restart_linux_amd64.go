package live

import "golang.org/x/sys/unix"

// A few system calls, such as epoll_wait, fail with EINTR after a mere stop. The
// functions here have the kernel make the call again, unless a signal handler runs.

// restartInterruptedCall hides a pause from a thread. A timeout starts anew.
func restartInterruptedCall(tid int) {
	restartIf(tid, func(call *unix.PtraceRegs) bool {
		switch call.Orig_rax {
		case unix.SYS_EPOLL_WAIT, unix.SYS_EPOLL_PWAIT, unix.SYS_EPOLL_PWAIT2, unix.SYS_RT_SIGTIMEDWAIT, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP,
			unix.SYS_IO_GETEVENTS, unix.SYS_ACCEPT, unix.SYS_ACCEPT4, unix.SYS_READ, unix.SYS_READV, unix.SYS_RECVFROM, unix.SYS_RECVMSG,
			unix.SYS_WRITE, unix.SYS_WRITEV, unix.SYS_SENDTO, unix.SYS_SENDMSG:
			return true
		}
		return false
	})
}

// RestartEndlessWait hides a signal that is ignored, and that only a traced thread
// is woken by. It leaves a wait with a timeout, which a stream of signals would put off for ever.
func RestartEndlessWait(tid int) {
	restartIf(tid, func(call *unix.PtraceRegs) bool {
		switch call.Orig_rax {
		case unix.SYS_EPOLL_WAIT, unix.SYS_EPOLL_PWAIT:
			return int32(call.R10) < 0
		case unix.SYS_EPOLL_PWAIT2, unix.SYS_SEMTIMEDOP:
			return call.R10 == 0
		case unix.SYS_RT_SIGTIMEDWAIT:
			return call.Rdx == 0
		case unix.SYS_IO_GETEVENTS:
			return call.R8 == 0
		}
		return call.Orig_rax == unix.SYS_SEMOP
	})
}

func restartIf(tid int, wanted func(call *unix.PtraceRegs) bool) {
	const restartNoHandler = 514 // the kernel's ERESTARTNOHAND
	var registers unix.PtraceRegs
	if unix.PtraceGetRegs(tid, &registers) == nil && int64(registers.Rax) == -int64(unix.EINTR) && wanted(&registers) {
		registers.Rax = ^uint64(restartNoHandler - 1)
		_ = unix.PtraceSetRegs(tid, &registers)
	}
}
