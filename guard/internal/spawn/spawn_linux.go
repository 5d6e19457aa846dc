package spawn

import (
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// MaxRSSUnit is the number of bytes in a unit of Rusage.Maxrss.
const MaxRSSUnit = 1024

// DieWithParent has the kernel kill the program if we are killed, as the
// caller meant when it killed us. Start it through Follow.
func (p *Program) DieWithParent() { p.Sys.Pdeathsig = unix.SIGKILL }

// AdoptOrphans makes this process the parent of its orphaned descendants, and
// reports whether the system allows that.
func AdoptOrphans() bool {
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == nil
}

// startPlain starts a program that does not take the wrapper's place.
func (p Program) startPlain(path string) (pid int, err error) {
	if p.Tracer.PID == 0 {
		return p.forkExec(path)
	}
	p.Caller = &Caller{} // with the signals that syscall.ForkExec would leave ignored
	for sig := syscall.Signal(1); sig <= signalCount; sig++ {
		if signal.Ignored(sig) {
			p.Caller.Signals.Ignored |= 1 << (sig - 1)
		}
	}
	return p.fork(path, nil, nil) // The tracer sets its limit on open files.
}

// startForCaller uses our own fork only where syscall.ForkExec would not do.
func (p Program) startForCaller(path string) (pid int, err error) {
	wrapper := "=" + strconv.Itoa(p.Caller.PID)
	if slices.Contains(p.Env, "LISTEN_PID"+wrapper) {
		// This optional companion identifies the wrapper too, and would make libsystemd refuse the sockets.
		p.Env = slices.DeleteFunc(slices.Clone(p.Env), func(entry string) bool { return strings.HasPrefix(entry, "LISTEN_PIDFDID=") })
	}
	// systemd names the process that its sockets, watchdog and other variables are meant for.
	var pidVariables []int
	for at, entry := range p.Env {
		switch name, namesWrapper := strings.CutSuffix(entry, wrapper); name {
		case "LISTEN_PID", "WATCHDOG_PID", "SYSTEMD_EXEC_PID":
			if namesWrapper {
				pidVariables = append(pidVariables, at)
			}
		}
	}
	if p.Caller.Signals == (SignalState{}) && pidVariables == nil && p.Companion == 0 && p.Tracer.PID == 0 {
		return p.forkExec(path)
	}
	return p.fork(path, pidVariables, InheritedFileLimit())
}
