//go:build unix

package job

import (
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/guard/internal/fdio"
	"github.com/fatal-guard/fatal-guard/guard/internal/helper"
	"github.com/fatal-guard/fatal-guard/guard/internal/monitor"
	"github.com/fatal-guard/fatal-guard/guard/internal/relay"
	"github.com/fatal-guard/fatal-guard/guard/internal/signals"
	"github.com/fatal-guard/fatal-guard/guard/internal/stacks"
	"github.com/fatal-guard/fatal-guard/guard/internal/threads"
	"github.com/fatal-guard/fatal-guard/guard/internal/tracer"
)

type hostSystem struct {
	catcher     *signals.Catcher
	hasTerminal bool // a controlling one, so there may be job control
}

// NewHost takes over this process's signals for good.
func NewHost() *Host {
	tty, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	hasTerminal := err == nil
	if hasTerminal {
		fdio.Close(&tty)
	}
	return &Host{hostSystem: hostSystem{catcher: signals.NewCatcher(hasTerminal), hasTerminal: hasTerminal}}
}

func (h *Host) incoming() <-chan os.Signal {
	if h == nil {
		return nil
	}
	return h.catcher.Incoming()
}

func (h *Host) ignores(sig syscall.Signal) bool { return h.catcher.Inherited.Ignores(sig) }

func (h *Host) noteInterruptKey() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.interruptKey = time.Now()
}

// idle acts on a signal that has no command to go to, and reports whether it asks for a stop.
func (h *Host) idle(sig syscall.Signal) (isStop bool) {
	switch {
	case h.ignores(sig):
		return false
	case sig == unix.SIGCONT:
		h.catcher.AddressOf(sig) // It may undo a stop that is still to be taken.
	case sig == unix.SIGTSTP:
		if h.catcher.AddressOf(sig) != signals.Superseded {
			h.catcher.Suspend(sig)
		}
	case sig == unix.SIGQUIT:
		return h.note(unix.SIGINT)
	}
	return h.note(sig)
}

// RunHelper does a helper process's job if this is one, and reports whether it was.
func RunHelper() bool {
	role, isHelper := helper.Dispatch()
	switch role {
	case helper.Monitor:
		monitor.Main(os.Args[1:])
	case helper.Relay:
		threads.Reserve(helper.Threads)
		relay.Main(os.Args[1:])
	case helper.Stacks:
		stacks.Main()
	case helper.Tracer:
		tracer.Main()
	case helper.Waker:
		signals.WakerMain(os.Args[1:])
	}
	return isHelper
}

// Die ends this process by sig, if the system allows it.
func Die(sig syscall.Signal) { signals.Die(sig) }

// SignalName returns a name such as SIGSEGV.
func SignalName(sig syscall.Signal) string { return signals.Name(sig) }
