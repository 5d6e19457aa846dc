package job

import (
	"os"
	"os/signal"
	"syscall"
)

type hostSystem struct {
	events chan os.Signal
}

// NewHost makes this process outlast the console's events. There is nothing to
// pass on: the command shares the console and gets each of them itself.
func NewHost() *Host {
	// Go calls Ctrl-C and Ctrl-Break INT, and the closing of the console TERM.
	events := make(chan os.Signal, 1)
	signal.Notify(events, syscall.SIGINT, syscall.SIGTERM)
	return &Host{hostSystem: hostSystem{events: events}}
}

func (h *Host) incoming() <-chan os.Signal {
	if h == nil {
		return nil
	}
	return h.events
}

func (*Host) ignores(syscall.Signal) bool { return false }

// idle takes every event for INT, since a command answers them all with one status.
func (h *Host) idle(syscall.Signal) (isStop bool) { return h.note(syscall.SIGINT) }

// Die does nothing: Windows has only statuses.
func Die(syscall.Signal) {}

// SignalName names the ways in which we end a command, as Node does on Windows.
func SignalName(sig syscall.Signal) string {
	if sig == syscall.SIGKILL {
		return "SIGKILL"
	}
	return "SIGTERM"
}
