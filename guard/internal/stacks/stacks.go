// Package stacks reads the stacks of processes that hang or have crashed.
//
// The work is done in a helper process with a deadline. Naming frames can take
// much memory, and the parsers can panic or loop on a damaged file, and none of
// that may reach the wrapper.
package stacks

import (
	"slices"
	"time"

	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/target"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// HangTimeout bounds how long the study of a hang delays the end of its tree. It
// is short of the promised 2 s, so that a busy machine keeps the promise too.
const HangTimeout = 1800 * time.Millisecond

// CrashTimeout bounds the reading of a crash. It is longer, since there is no second chance and nothing waits to be ended.
const CrashTimeout = 10 * time.Second

// FirstAndLast bounds a run's crashes, which are in order of time. A test runner
// reports the first, and a script ends at the last.
func FirstAndLast[T any](crashes []T) []T {
	const atEachEnd = 2
	if len(crashes) <= 2*atEachEnd {
		return crashes
	}
	return slices.Delete(crashes, atEachEnd, len(crashes)-atEachEnd)
}

// Request names a process to read.
type Request struct {
	PID, PPID int
	// Hung marks the process that a timeout or stall is blamed on.
	Hung bool
	// Busy says that it was seen to use the CPU, so one look may not show where it loops.
	Busy bool
	// Fault is set for a process that its tracer holds at a fatal signal.
	Fault *Fault
	// Core is set, in place of all the rest, for a process that has died.
	Core *Core
}

// Fault is a thread that has taken a fatal signal.
type Fault struct {
	TID    int
	Signal string // "SIGSEGV"
	Sent   bool   // by a process, and not by the kernel for a bad instruction
	// Held has the registers of the threads that the tracer has stopped. The
	// helper asks for them one by one.
	Held map[int]target.Registers `json:"-"`
}

// Core is a file that may be a core of the run.
type Core struct {
	Path, RunID string
	DumpedPID   int // as in FailedRun
}

// FailedRun is what is needed to find a run's cores.
type FailedRun struct {
	ID      string
	Started time.Time
	Dir     string
	// Signal is the one of which something seems to have crashed, or "".
	Signal string
	// DumpedPID is the command's pid if its status says that it dumped core, and else 0.
	DumpedPID int
}

// unread returns the entry of a process that has no stack.
func (r Request) unread(why string) tombstone.ProcessStacks {
	entry := tombstone.ProcessStacks{PID: r.PID, PPID: r.PPID, Hung: r.Hung, Problem: why}
	if r.Fault != nil {
		entry.Signal = r.Fault.Signal
	}
	return entry
}

// OfHang reads the stacks of a tree that hangs, and returns by the deadline. The
// hung process comes first, then its ancestors, then the others as time allows.
func (r *Reader) OfHang(tree []tombstone.Process, deadline time.Time) []tombstone.ProcessStacks {
	const maxProcesses, busyPercent = 16, 5
	var requests []Request
	add := func(wanted func(tombstone.Process) bool) bool {
		at := slices.IndexFunc(tree, func(p tombstone.Process) bool {
			return wanted(p) && !slices.ContainsFunc(requests, func(added Request) bool { return added.PID == p.PID })
		})
		if at < 0 || len(requests) == maxProcesses {
			return false
		}
		p := tree[at]
		requests = append(requests, Request{PID: p.PID, PPID: p.PPID, Hung: p.Hung, Busy: p.CPUPercent >= busyPercent || p.State == "running"})
		return true
	}
	if !add(func(p tombstone.Process) bool { return p.Hung }) {
		return []tombstone.ProcessStacks{{Problem: "the processes could not be listed"}}
	}
	for add(func(p tombstone.Process) bool { return p.PID == requests[len(requests)-1].PPID }) {
	}
	for add(func(tombstone.Process) bool { return true }) {
	}
	return r.read(requests, deadline)
}

// Read returns the stacks of the processes, in the order asked, by the deadline.
// The first always has an entry, which says why if it has no stack.
func Read(requests []Request, deadline time.Time) []tombstone.ProcessStacks {
	var reader Reader
	defer reader.Close()
	return reader.read(requests, deadline)
}
