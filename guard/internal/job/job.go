// Package job is one run of a command, made to look like a bare run on each
// kind of system: its streams, its signals, its terminal and its process tree.
package job

import (
	"os"
	"syscall"
	"time"

	"github.com/fatal-guard/fatal-guard/tombstone/trace"
)

// PTYMode says when the command's output goes through a pty.
type PTYMode int

// The modes.
const (
	PTYAuto PTYMode = iota
	PTYAlways
	PTYNever
)

// Config says what to run.
type Config struct {
	Argv, Env             []string
	Dir                   string
	Stdin, Stdout, Stderr *os.File
	PTY                   PTYMode
	CaptureLines          int
	RunID                 string
	// OnMask, if set, gets the values of mask commands as they are relayed.
	OnMask func(values []string)
	// Host is nil unless this process stands in for the command.
	Host *Host
	// Supervised says that the tree may have to be ended, orphans included.
	Supervised bool
	// IsHelper, if set, recognises the caller's own helper processes, which are no part of the tree.
	IsHelper func(pid int) bool
	// KeepFiles says that this process's descriptors are needed after the run.
	KeepFiles bool
	// ReleaseDir says that this process leaves its working folder while the command runs.
	ReleaseDir bool
	// Trace says that the tree is traced, until the caller stops the Job's Tracer.
	Trace bool
	// Feeds says that the output will be read as it comes.
	Feeds bool
	Warn  func(error)
}

// StartError is a failure to start the command.
type StartError struct {
	Err      error
	NotFound bool // else it was found but would not run
}

func (e *StartError) Error() string { return e.Err.Error() }
func (e *StartError) Unwrap() error { return e.Err }

// signalBase is what a shell adds to a signal's number to make a status.
const signalBase = 128

// Exit is how the command ended.
type Exit struct {
	Code         int            // as a shell shows it
	Signal       syscall.Signal // 0 if it exited
	CoreDumped   bool
	User, System time.Duration
	MaxRSS       int64 // bytes
	// Summary explains a status that is more than a number: on Windows, an exception.
	Summary string
	// Interrupted says that the status is the one by which Windows means Ctrl-C.
	Interrupted bool
}

// Answers reports whether the command died of sig, or exited as a shell says so.
func (e Exit) Answers(sig syscall.Signal) bool {
	return e.Code == signalBase+int(sig) || e.Interrupted && sig == syscall.SIGINT
}

// Output is what became of the command's output.
type Output struct {
	ReaderGone  bool  // a reader of ours left early
	Lost        error // a failure to write, which the command could not see
	MidLine     bool  // stderr ends inside a line
	StderrStuck bool  // its reader takes nothing more
}

// Captures holds the end of each stream that was recorded.
type Captures struct {
	Stdout, Stderr, Combined *trace.Capture
}

// Activity tells whether a command is silent.
type Activity struct {
	// Written changes whenever there is output.
	Written uint64
	// HeldUp says that it is suspended or waits for our reader, so silence is not its fault.
	HeldUp bool
}

// Exited is closed when the command has ended.
func (j *Job) Exited() <-chan struct{} { return j.exited }

// HasExited reports whether Exited is closed.
func (j *Job) HasExited() bool {
	select {
	case <-j.exited:
		return true
	default:
		return false
	}
}
