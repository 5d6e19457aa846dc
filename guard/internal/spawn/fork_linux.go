package spawn

import (
	"cmp"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/guard/internal/fdio"
)

const (
	signalCount   = 64
	signalSetSize = signalCount / 8
	pidDigits     = 10
)

// call is a system call that the child makes.
type call struct {
	number  uintptr
	args    [4]uintptr
	mayFail bool
}

// child is all the memory that the child uses between fork and exec. The calls
// hold addresses in it as numbers, so it must be on the heap, where nothing moves.
type child struct {
	calls      []call // the last is execve
	parent     uintptr
	report     uintptr  // a pipe for the errno of a call that fails
	gate       uintptr  // a pipe on which it waits for its companion
	pidTexts   [][]byte // where the child writes its pid, in the environment
	cloneFlags uintptr
	pid, group int32
	answer     byte // from the tracer or the gate
	errno      syscall.Errno
	blocked    uint64
	actions    [2][4]uintptr // struct sigaction, for SIG_DFL and SIG_IGN
	fileLimit  *unix.Rlimit
	paths      []*byte // the program and the folder
	argv, envp []*byte
}

// fork does what syscall.ForkExec does, and what that cannot: it gives the
// program any signal state, variables that hold its own pid, a tracer and a
// companion.
func (p Program) fork(path string, pidVariables []int, fileLimit *unix.Rlimit) (pid int, err error) {
	c, err := p.newChild(path, pidVariables)
	if err != nil {
		return 0, err
	}
	c.fileLimit = fileLimit
	// Copies above 2 can be put in place in any order.
	for i, fd := range p.Streams {
		if fd == fdio.None {
			continue
		}
		p.Streams[i], err = unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, len(p.Streams))
		if err != nil {
			return 0, err
		}
		defer fdio.Close(&p.Streams[i])
	}
	failures, report, err := fdio.Pipe()
	if err != nil {
		return 0, err
	}
	defer fdio.Close(&failures, &report)
	c.report = uintptr(report)
	gate, opener := fdio.None, fdio.None
	defer fdio.Close(&gate, &opener)
	if p.Companion != 0 {
		gate, opener, err = fdio.Pipe()
		if err != nil {
			return 0, err
		}
		c.gate = uintptr(gate)
	}
	// Copying our memory is slow, but sharing it holds this thread until the exec, so the child may wait for nobody.
	if canShareMemory && p.Companion == 0 && p.Tracer.PID == 0 {
		c.cloneFlags |= unix.CLONE_VM | unix.CLONE_VFORK
	}
	c.plan(p)

	syscall.ForkLock.Lock()
	pid, err = WithoutSignals(c.forkAndExec)
	fdio.Close(&report)
	syscall.ForkLock.Unlock()
	if err != nil {
		return 0, err
	}
	if p.Companion != 0 {
		_ = unix.Setpgid(pid, pid)
		_ = unix.Setpgid(p.Companion, pid)
		_ = fdio.Write(opener, []byte{0})
	}
	// A successful exec closes the pipe.
	if n, _ := fdio.Read(failures, unsafe.Slice((*byte)(unsafe.Pointer(&c.errno)), unsafe.Sizeof(c.errno))); n > 0 {
		Reap(pid)
		return 0, c.errno
	}
	return pid, nil
}

// WithoutSignals calls fork with every signal blocked, so that the child runs no handler of Go's.
func WithoutSignals(fork func() (pid int, errno syscall.Errno)) (int, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var all, previous unix.Sigset_t
	for i := range all.Val {
		all.Val[i] = ^all.Val[i]
	}
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &all, &previous)
	pid, errno := fork()
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &previous, nil)
	if errno != 0 {
		return 0, errno
	}
	return pid, nil
}

// newChild is not inlined, so that its result is on the heap.
//
//go:noinline
func (p Program) newChild(path string, pidVariables []int) (*child, error) {
	c := &child{
		cloneFlags: uintptr(unix.SIGCHLD), parent: uintptr(os.Getpid()), group: int32(p.Sys.Pgid), blocked: p.Caller.Signals.Blocked,
		actions: [2][4]uintptr{{0}, {1}},
	}
	var errs [3]error
	c.paths, errs[0] = syscall.SlicePtrFromStrings([]string{path, p.Dir})
	c.argv, errs[1] = syscall.SlicePtrFromStrings(p.Argv)
	c.envp, errs[2] = syscall.SlicePtrFromStrings(p.Env)
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	for _, at := range pidVariables {
		name, _, _ := strings.Cut(p.Env[at], "=")
		entry := append([]byte(name+"="), make([]byte, pidDigits+1)...)
		c.envp[at] = &entry[0]
		c.pidTexts = append(c.pidTexts, entry[len(name)+1:])
	}
	return c, nil
}

// InheritedFileLimit returns the limit on open files that the Go runtime raised
// at its start, or nil if it raised none. The runtime does not export it, but
// syscall.Exec puts it back, even when it then fails. After that the runtime no
// longer puts it back for children, so this is not for a library's host to call.
var InheritedFileLimit = sync.OnceValue(func() *unix.Rlimit {
	var raised, inherited unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &raised)
	_ = syscall.Exec("", nil, nil)
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &inherited)
	if inherited == raised {
		return nil
	}
	_ = unix.Setrlimit(unix.RLIMIT_NOFILE, &raised)
	return &inherited
})

// plan lists the child's calls. Of p.Sys it knows the fields that guard uses.
func (c *child) plan(p Program) {
	c.calls = make([]call, 0, signalCount+16)
	add := func(number uintptr, args ...uintptr) {
		next := call{number: number}
		copy(next.args[:], args)
		c.calls = append(c.calls, next)
	}
	add(unix.SYS_PRCTL, unix.PR_SET_PDEATHSIG, uintptr(p.Sys.Pdeathsig))
	if socket := uintptr(p.Tracer.Socket); p.Tracer.PID != 0 {
		c.cloneFlags |= unix.CLONE_UNTRACED // or an enclosing wrapper's tracer would have it first
		first := len(c.calls)
		add(unix.SYS_PRCTL, unix.PR_SET_PTRACER, uintptr(p.Tracer.PID)) // Yama admits only ancestors unasked.
		add(unix.SYS_SENDTO, socket, address(&c.pid), unsafe.Sizeof(c.pid), unix.MSG_NOSIGNAL)
		add(unix.SYS_READ, socket, address(&c.answer), 1)
		add(unix.SYS_CLOSE, socket)
		for i := first; i < len(c.calls); i++ {
			c.calls[i].mayFail = true // The program then runs untraced.
		}
	}
	if p.Companion != 0 {
		add(unix.SYS_READ, c.gate, address(&c.answer), 1)
	}
	for i, fd := range p.Streams {
		if fd == fdio.None {
			add(unix.SYS_CLOSE, uintptr(i))
		} else {
			add(unix.SYS_DUP3, uintptr(fd), uintptr(i))
		}
	}
	if p.Sys.Setsid {
		add(unix.SYS_SETSID)
	}
	if p.Sys.Setctty {
		add(unix.SYS_IOCTL, uintptr(p.Sys.Ctty), unix.TIOCSCTTY, 1)
	}
	if p.Sys.Setpgid {
		add(unix.SYS_SETPGID, 0, uintptr(p.Sys.Pgid))
	}
	if p.Sys.Foreground {
		add(unix.SYS_IOCTL, uintptr(p.Sys.Ctty), unix.TIOCSPGRP, address(&c.group))
	}
	if p.Dir != "" {
		add(unix.SYS_CHDIR, address(c.paths[1]))
	}
	if c.fileLimit != nil {
		add(unix.SYS_PRLIMIT64, 0, unix.RLIMIT_NOFILE, address(c.fileLimit))
	}
	for sig := syscall.Signal(1); sig <= signalCount; sig++ {
		action := &c.actions[0]
		if p.Caller.Signals.Ignores(sig) {
			action = &c.actions[1]
		}
		if sig != unix.SIGKILL && sig != unix.SIGSTOP {
			add(unix.SYS_RT_SIGACTION, uintptr(sig), address(action), 0, signalSetSize)
		}
	}
	add(unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, address(&c.blocked), 0, signalSetSize)
	add(unix.SYS_EXECVE, address(c.paths[0]), address(&c.argv[0]), address(&c.envp[0]))
}

func address[T any](pointer *T) uintptr { return uintptr(unsafe.Pointer(pointer)) }

// forkAndExec returns only in the parent. The child has no Go runtime, so it
// must not allocate, grow its stack or be instrumented. It may be running on
// the parent's stack, so it must not return either.
//
//go:noinline
//go:nosplit
//go:norace
//go:nocheckptr
func (c *child) forkAndExec() (int, syscall.Errno) {
	if result := clone(c.cloneFlags); result < 0 {
		return 0, syscall.Errno(-result)
	} else if result > 0 {
		return result, 0
	}
	pid, _, _ := syscall.RawSyscall6(unix.SYS_GETPID, 0, 0, 0, 0, 0, 0)
	c.pid = int32(pid)
	if c.group == 0 {
		c.group = c.pid
	}
	for _, text := range c.pidTexts {
		writeDecimal(text, pid)
	}
	for i := 0; c.errno == 0; i++ {
		next := &c.calls[i]
		_, _, c.errno = syscall.RawSyscall6(next.number, next.args[0], next.args[1], next.args[2], next.args[3], 0, 0)
		if next.mayFail {
			c.errno = 0
		}
		if next.number != unix.SYS_PRCTL {
			continue
		}
		// A parent that died before that call sends no signal.
		if parent, _, _ := syscall.RawSyscall6(unix.SYS_GETPPID, 0, 0, 0, 0, 0, 0); parent != c.parent {
			c.errno = unix.ESRCH
		}
	}
	_, _, _ = syscall.RawSyscall6(unix.SYS_WRITE, c.report, uintptr(unsafe.Pointer(&c.errno)), unsafe.Sizeof(c.errno), 0, 0, 0)
	// For a plain exit, QEMU takes a lock that another thread may have held at the fork.
	for {
		_, _, _ = syscall.RawSyscall6(unix.SYS_EXIT_GROUP, 1, 0, 0, 0, 0, 0)
	}
}

//go:nosplit
//go:norace
func writeDecimal(text []byte, n uintptr) {
	length := 0
	for rest := n; rest > 0; rest /= 10 {
		length++
	}
	for ; n > 0; n /= 10 {
		length--
		text[length] = '0' + byte(n%10)
	}
}
