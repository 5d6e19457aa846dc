// Package guard runs a command as if nothing stood in front of it, and makes a
// tombstone when it crashes.
//
// By default it leaves the calling program's signal handlers, terminal and
// other children alone. [Command.StandIn] makes it a full wrapper.
package guard

import (
	"context"
	"errors"
	"os"
	"regexp"
	"syscall"
	"time"

	"github.com/fatal-guard/fatal-guard/guard/internal/job"
	"github.com/fatal-guard/fatal-guard/internal/base/runenv"
	"github.com/fatal-guard/fatal-guard/tombstone"
	"github.com/fatal-guard/fatal-guard/tombstone/redact"
)

// The values of a Command's fields that are left zero.
const (
	DefaultGrace        = 5 * time.Second
	DefaultRestartDelay = time.Second
	DefaultCaptureLines = 100
)

// RestartAlways is the value of Command.Restarts that sets no limit.
const RestartAlways = -1

// PTYMode says when the command's output goes through a pseudo-terminal.
type PTYMode int

// The modes.
const (
	PTYAuto   = PTYMode(job.PTYAuto)   // where the output goes to a terminal
	PTYAlways = PTYMode(job.PTYAlways) // also where it does not
	PTYNever  = PTYMode(job.PTYNever)  // a terminal is passed through, unrecorded
)

// ErrNoCommand and ErrUnobservable are the reasons for which Run refuses a Command.
var (
	ErrNoCommand    = errors.New("missing command")
	ErrUnobservable = errors.New("the output goes straight to a terminal or device, where silence cannot be seen")
)

// Command is something to run. Only Argv is required.
type Command struct {
	Argv []string // the program, found as execvp finds it, and its arguments
	Env  []string // nil for this process's
	Dir  string   // empty for this process's

	Stdin, Stdout, Stderr *os.File // nil for this process's
	PTY                   PTYMode

	Timeout time.Duration // ends the process tree after this long; 0 for never
	Stall   time.Duration // ends it after this long without output; 0 for never
	Grace   time.Duration // between TERM and KILL

	// Stacks traces the process tree, so that a native crash has a stack without
	// a core file. It needs Linux and Init, and docs/stacks.md lists what it changes.
	Stacks bool

	Restarts     int           // how often to start it again after a crash
	RestartDelay time.Duration // before the first restart; it doubles until a run is healthy

	CaptureLines int              // of each stream, in the tombstone
	Redact       []*regexp.Regexp // secrets beyond the built-in rules
	RedactEnv    []string         // names of further variables whose values are secret
	RedactFiles  []string         // files whose values are secret; Run fails if one cannot be read

	// BeforeCrash is called when a run that began at started has crashed, before its tombstone
	// is built. Work that it starts for OnCrash can go on beside that.
	BeforeCrash func(started time.Time)
	// OnCrash is called for each crash, before any restart.
	OnCrash func(Crash)
	// OnPass is called if the last run ends with status 0.
	OnPass func(Pass)
	// PrintedByLastPass is as in [tombstone.Run].
	PrintedByLastPass func() func(line string) bool
	// Checkpoints, if set, keeps a record of a run that is killed along with this process.
	Checkpoints CheckpointStore
	// Live, if set, is given the errors that the command prints while it runs.
	Live ErrorLog
	// Warn is told of trouble that does not stop the command.
	Warn func(error)

	// StandIn gives this process over to the command for good: it passes on
	// every signal, relays the keyboard and job control, reaps orphans, and
	// closes its own copies of the descriptors that the command inherits. It
	// also lowers GOMAXPROCS to 2 and creates spare threads. The program must
	// call Init, and should end with Result.Raise.
	StandIn bool
	// KeepFiles stops StandIn from closing descriptors.
	KeepFiles bool
	// ReleaseDir moves this process to the root folder while the command runs, so
	// that its own folder can be unmounted. It is back before OnCrash is called.
	// This has no effect on Windows.
	ReleaseDir bool
}

// End is what a report on any run needs to know of it.
type End struct {
	Started, Ended time.Time
	// MidLine says that the command left stderr inside a line.
	MidLine bool
	// StderrStuck says that nobody reads stderr, so a write to it would block.
	StderrStuck bool
	// Redactor returns what takes this run's secrets out of any text.
	Redactor func() *redact.Redactor
}

// Pass is a run that succeeded.
type Pass struct {
	End
	// Output returns the end of each recorded stream as it is, secrets included.
	Output func() []string
}

// Crash is a failed run.
type Crash struct {
	Result
	End
	// Redact takes this run's secrets out of another tombstone, such as one that
	// a wrapper inside the run made.
	Redact func(*tombstone.Tombstone)
}

// Result is how the last run ended.
type Result struct {
	// ExitCode is the status as a shell shows it: the command's own, 128+N for
	// signal N, 127 or 126 if it did not start, and 3 for a timeout or stall.
	ExitCode int
	// Signal is the signal that the command died of, unless we sent it.
	Signal syscall.Signal
	// Tombstone is nil unless the run crashed.
	Tombstone *tombstone.Tombstone
	// RunID names the run in the command's FATAL_GUARD_RUN variable.
	RunID string
}

// Raise ends this process by the signal that ended the command, so that its
// caller sees the same death. It returns if there was none, or in PID 1.
func (r Result) Raise() {
	if r.Signal != 0 {
		job.Die(r.Signal)
	}
}

// Init lets guard run its helper processes from this program's executable. Call
// it first in main. In a helper it does the helper's work and exits.
//
// Without it a command gets no controlling pty, and the output of its
// background children is relayed only while this program lives.
func Init() {
	if job.RunHelper() {
		syscall.Exit(0) // Under the race detector os.Exit sleeps for a second, and the wrapper waits.
	}
}

// Nested reports whether this process runs under another wrapper.
func Nested() bool { return len(runenv.Enclosing()) > 0 }

// Run runs the command to its end, with any restarts. A command that fails or
// cannot start is a Result, not an error.
//
// The end of ctx ends the process tree. A deadline that passes is a timeout,
// with its tombstone; a cancellation is no crash. If ctx has already ended, Run
// starts nothing and returns ctx's error.
func Run(ctx context.Context, command Command) (Result, error) {
	if len(command.Argv) == 0 {
		return Result{}, ErrNoCommand
	}
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	s := newSupervisor(command)
	if command.Stall > 0 && !job.Observable(s.jobConfig("")) {
		return Result{}, ErrUnobservable
	}
	removeOffer, err := s.loadSecrets()
	if err != nil {
		return Result{}, err
	}
	defer removeOffer()
	if command.StandIn {
		s.host = job.NewHost()
	}
	return s.supervise(ctx), nil
}
