package signals

import (
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/guard/internal/fdio"
	"github.com/fatal-guard/fatal-guard/guard/internal/procfs"
	"github.com/fatal-guard/fatal-guard/guard/internal/spawn"
	"github.com/fatal-guard/fatal-guard/guard/internal/tree"
)

// answerLimit is reached only if someone stopped or killed the witness.
const answerLimit = 2 * time.Second

// A Witness is an idle process in our group. Go does not say how a signal was
// addressed, but one sent to the group is also pending in the witness.
//
// It is a bare fork with every signal blocked, not a new Go program: that
// would take milliseconds to start, and its runtime would handle the signals
// on other threads at a time that we cannot wait for.
//
// A nil Witness has seen nothing.
type Witness struct {
	pid       int
	ours, its int // the ends of a socket
	senders   [last + 1]int32
}

// StartWitness returns nil if it cannot start one.
func StartWitness() *Witness {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	w := &Witness{ours: ends[0], its: ends[1]}
	state := &witnessState{socket: uintptr(w.its), parent: uintptr(os.Getpid()), commandLine: commandLine()}
	copy(state.name[:], tree.WitnessName)
	w.pid, err = spawn.WithoutSignals(state.fork)
	if err != nil {
		fdio.Close(&w.ours, &w.its)
		return nil
	}
	return w
}

// commandLine returns the memory that the kernel shows as this process's
// arguments. os.Args need not point there, since a program may change it.
//
//go:nocheckptr
func commandLine() []byte {
	const argStart, argEnd = 48, 49 // fields of /proc/pid/stat
	var files procfs.Reader
	text, _ := files.Read("/proc/self/stat")
	stat, whole := procfs.ParseStat(text, argEnd)
	if !whole {
		return nil
	}
	start, end := stat.Number(argStart), stat.Number(argEnd)
	return unsafe.Slice((*byte)(unsafe.Add(nil, start)), end-start)
}

// witnessState is all the memory that the witness uses.
type witnessState struct {
	socket, parent uintptr
	name           [16]byte
	commandLine    []byte
	question       set
	answer         answer
	info           signalInfo
	noWait         unix.Timespec
}

// answer is the witness's reply to a set of signals.
type answer struct {
	pending bool
	sender  int32 // 0 for the kernel, and for a process outside our PID namespace
}

// signalInfo is siginfo_t as kill(2) fills it.
type signalInfo struct {
	_      [3]int32
	_      [0]uintptr // What follows is a union that holds pointers.
	sender int32
	_      [112]byte
}

// fork returns only in the parent. The child has no Go runtime, so as in
// syscall.ForkExec it must not allocate, grow its stack or be instrumented.
//
// It shares our descriptor table, so it holds nothing open. It sends no signal
// when it ends, which hides it from a wait for any child.
//
//go:nosplit
//go:norace
//go:nocheckptr
func (s *witnessState) fork() (int, syscall.Errno) {
	if pid, _, errno := syscall.RawSyscall6(unix.SYS_CLONE, unix.CLONE_FILES, 0, 0, 0, 0, 0); pid != 0 {
		return int(pid), errno
	}
	_, _, _ = syscall.RawSyscall6(unix.SYS_PRCTL, unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0, 0)
	parent, _, _ := syscall.RawSyscall6(unix.SYS_GETPPID, 0, 0, 0, 0, 0, 0)

	// Under the wrapper's name, `pkill fatal-guard` would look like a signal to the group.
	_, _, _ = syscall.RawSyscall6(unix.SYS_PRCTL, unix.PR_SET_NAME, uintptr(unsafe.Pointer(&s.name)), 0, 0, 0, 0)
	for at := range s.commandLine {
		s.commandLine[at] = 0
		if at < len(s.name) && at < len(s.commandLine)-1 {
			s.commandLine[at] = s.name[at]
		}
	}

	const setSize = unsafe.Sizeof(s.question)
	for parent == s.parent {
		if n, _, _ := syscall.RawSyscall6(unix.SYS_READ, s.socket, uintptr(unsafe.Pointer(&s.question)), setSize, 0, 0, 0); n != setSize {
			break
		}
		for s.answer.pending = false; ; s.answer.pending = true {
			_, _, errno := syscall.RawSyscall6(unix.SYS_RT_SIGTIMEDWAIT,
				uintptr(unsafe.Pointer(&s.question)), uintptr(unsafe.Pointer(&s.info)), uintptr(unsafe.Pointer(&s.noWait)), setSize, 0, 0)
			if errno != 0 {
				break
			}
			s.answer.sender = s.info.sender
		}
		_, _, _ = syscall.RawSyscall6(unix.SYS_WRITE, s.socket, uintptr(unsafe.Pointer(&s.answer)), unsafe.Sizeof(s.answer), 0, 0, 0)
	}
	for {
		_, _, _ = syscall.RawSyscall6(unix.SYS_EXIT_GROUP, 0, 0, 0, 0, 0, 0)
	}
}

// PID returns the witness's process id, or 0.
func (w *Witness) PID() int {
	if w == nil {
		return 0
	}
	return w.pid
}

// Saw reports whether sig was pending in the witness, and clears it. The kernel
// signals a group's newest member first, so the witness has a signal before we do.
func (w *Witness) Saw(sig syscall.Signal) bool {
	if w == nil || w.ours == fdio.None {
		return false
	}
	question := only(sig)
	_ = fdio.Write(w.ours, unsafe.Slice((*byte)(unsafe.Pointer(&question)), unsafe.Sizeof(question)))
	reply := []unix.PollFd{fdio.On(w.ours, unix.POLLIN)}
	if fdio.Poll(reply, int(answerLimit.Milliseconds())); reply[0].Revents == 0 {
		w.Stop()
		return false
	}
	var got answer
	_, _ = fdio.Read(w.ours, unsafe.Slice((*byte)(unsafe.Pointer(&got)), unsafe.Sizeof(got)))
	if got.pending {
		w.senders[sig] = got.sender
	}
	return got.pending
}

// takeSender returns and forgets the sender of the last sig that Saw found.
func (w *Witness) takeSender(sig syscall.Signal) (pid int) {
	if w != nil {
		pid, w.senders[sig] = int(w.senders[sig]), 0
	}
	return pid
}

// Stop ends and reaps the witness: a container's init may reap no orphans.
func (w *Witness) Stop() {
	if w == nil || w.ours == fdio.None {
		return
	}
	_ = unix.Kill(w.pid, unix.SIGKILL)
	_, _ = fdio.Retry(func() (int, error) { return unix.Wait4(w.pid, nil, unix.WALL, nil) })
	fdio.Close(&w.ours, &w.its)
}

// seemsTyped makes no guess, since there is a witness to ask.
func seemsTyped(syscall.Signal) bool { return false }
