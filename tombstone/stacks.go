package tombstone

import (
	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/tombstone/internal/record"
)

// The parts of a tombstone's Stacks. docs/tombstone.schema.json describes their fields.
type (
	// ProcessStacks is what one process's Threads were doing at a hang or a crash,
	// or the Problem that kept them from being read.
	ProcessStacks = record.ProcessStacks
	// Stack is the Frames and the State of one thread, or of Count threads with equal stacks.
	Stack = record.Stack
	// ThreadState says what a thread was doing.
	ThreadState = record.ThreadState
	// Module is the Path and the BuildID of an executable or a library.
	Module = record.Module
	// Offset is an address in a module, as addr2line takes it.
	Offset = record.Offset
)

// The states of a thread.
const (
	ThreadCrashed    = record.ThreadCrashed    // it took the fatal signal
	ThreadDeadlocked = record.ThreadDeadlocked // in a cycle of threads that wait for each other's locks
	ThreadRunning    = record.ThreadRunning    // it uses the CPU
	ThreadLocking    = record.ThreadLocking    // it waits for a lock
	ThreadBlocked    = record.ThreadBlocked    // it waits for anything else
	ThreadJoining    = record.ThreadJoining    // it waits for other threads to finish
)

// ExplainingStack returns the stack that Frames and Location come from, and its
// process. Both are nil if they come from no stack.
func (t *Tombstone) ExplainingStack() (*ProcessStacks, *Stack) {
	for i := range t.Stacks {
		process := &t.Stacks[i]
		for j := range process.Threads {
			if process.Threads[j].Explains {
				return process, &process.Threads[j]
			}
		}
	}
	return nil, nil
}

// stacks returns a scrubbed copy, as far as the diagnosis reads it or it needs a limit.
func (s scrubber) stacks(raw []ProcessStacks) []ProcessStacks {
	const maxDeadlock = 4000
	if len(raw) == 0 {
		return nil
	}
	return mapped(raw, func(p ProcessStacks) ProcessStacks {
		p.Program, p.Problem = s.line(p.Program, maxName), s.line(p.Problem, maxMessage)
		p.Core, p.CoreViewer = s.line(p.Core, maxMessage), s.line(p.CoreViewer, maxMessage)
		p.Deadlock = plaintext.Head(s.text(p.Deadlock), maxDeadlock)
		p.KeptAliveBy = mapped(p.KeptAliveBy, func(what string) string { return s.line(what, maxName) })
		p.Modules = mapped(p.Modules, func(m Module) Module { return m })
		p.Threads = mapped(p.Threads, func(stack Stack) Stack {
			stack.Name, stack.Frames, stack.Explains = s.line(stack.Name, maxName), mapped(stack.Frames, s.frame), false
			return stack
		})
		return p
	})
}

func (s scrubber) frame(f Frame) Frame {
	f.Function = s.line(f.Function, maxLocation)
	f.File = plaintext.Tail(s.unbroken(f.File), maxLocation)
	f.Module = plaintext.Tail(s.unbroken(f.Module), maxLocation)
	return f
}
