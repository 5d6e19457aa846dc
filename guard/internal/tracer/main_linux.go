package tracer

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/guard/internal/fdio"
	"github.com/fatal-guard/fatal-guard/guard/internal/helper"
	"github.com/fatal-guard/fatal-guard/guard/internal/procfs"
	"github.com/fatal-guard/fatal-guard/guard/internal/spawn"
)

// session is the helper's state. The mutex is never held while a file or a stack is read.
type session struct {
	started  time.Time
	programs sync.Map // of fileVersion to treatment

	mutex   sync.Mutex
	command int
	// suspending says that the command's next stop is a new suspension, and not
	// one that is about to end. released says that it has been detached for that.
	suspending, released bool
	readingTime          time.Duration // spent on stacks
	result               Result
}

// Main is the helper's main function. Its stdin is a socket.
func Main() {
	fdio.CloseInherited()
	helper.OutliveStops()
	signal.Ignore(unix.SIGCHLD) // Each stop of a tracee would send one.
	s := &session{started: time.Now()}
	for {
		var message int32
		if binary.Read(os.Stdin, binary.NativeEndian, &message) != nil {
			return
		}
		s.mutex.Lock()
		switch message {
		case finish:
			_ = json.NewEncoder(os.Stdin).Encode(s.result)
			return
		case reattach, reattachStopped:
			// After reattach, a command that is found stopped has been suspended anew, and is released again.
			if s.released {
				s.attach()
				s.suspending, s.released = message == reattach, false
			}
		default:
			s.command = int(message)
			// We were given the limit that Go would give the command, which a host of the library cannot learn.
			if limit := spawn.InheritedFileLimit(); limit != nil {
				_ = unix.Prlimit(s.command, unix.RLIMIT_NOFILE, limit, nil)
			}
			s.attach()
		}
		s.mutex.Unlock()
		_, _ = os.Stdin.WriteString("\n")
	}
}

// attach begins to trace the command. Only the thread that attached a tracee may
// handle it, and earlier ones are busy waiting, so it starts a thread of its own.
func (s *session) attach() {
	attached := make(chan error)
	go func(pid int) {
		runtime.LockOSThread()
		attached <- seizeThreads(pid)
		(&follower{session: s}).run()
	}(s.command)
	if err := <-attached; errors.Is(err, unix.EPERM) && !s.released {
		s.result.Problem = "cannot trace the command: the system forbids ptrace"
	} else if err != nil && !s.released {
		s.result.Problem = "cannot trace the command: " + err.Error()
	}
}

// seizeThreads attaches to every thread of a process, and to all that they start from now on.
func seizeThreads(pid int) error {
	const options = unix.PTRACE_O_TRACECLONE | unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK | unix.PTRACE_O_TRACEEXEC
	err := ptrace(unix.PTRACE_SEIZE, pid, options)
	for more := true; more; { // A thread that is not yet attached may start another.
		more = false
		eachThread(pid, func(tid int) { more = ptrace(unix.PTRACE_SEIZE, tid, options) == nil || more })
	}
	return err
}

func eachThread(pid int, visit func(tid int)) { procfs.EachNumber(procfs.Path(pid, "task"), visit) }

func (s *session) warn(text string) {
	const maxWarnings = 5
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.result.Warnings) < maxWarnings && !slices.Contains(s.result.Warnings, text) {
		s.result.Warnings = append(s.result.Warnings, text)
	}
}
