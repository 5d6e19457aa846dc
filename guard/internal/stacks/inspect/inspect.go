//go:build linux

// Package inspect turns a process into its entry in a tombstone's stacks: it
// finds the runtime, reads each thread, samples those that run, and folds the result.
package inspect

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/elfmod"
	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/target"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// Options bound the reading of one process.
type Options struct {
	Deadline  time.Time
	MaxFrames int
	// Sample asks for many looks at the threads that run, to find the loop that they stay in.
	Sample bool
	// Busy says that the process uses the CPU, even if no thread runs at the first look.
	Busy bool
}

// A reader reads the threads of one kind of runtime.
type reader interface {
	// stacks returns a stack for each thread as it is now: for those with the
	// given ids, or for all if ids is nil. It may add findings to the entry.
	stacks(ids []int) []tombstone.Stack
}

// inspection is the reading of one process.
type inspection struct {
	Options
	process target.Process
	space   *elfmod.Space
	native  *nativeReader
	entry   tombstone.ProcessStacks
	// firstLookEnds leaves a part of the time for source lines and for sampling.
	firstLookEnds time.Time
	// unread counts the threads for which there was no time.
	unread   int
	problems []string
}

// Process reads a process and calls emit with its entry. Before debug information
// or sampling, which may outlast the deadline, it emits the entry so far.
func Process(process target.Process, options Options, emit func(tombstone.ProcessStacks)) {
	in := &inspection{Options: options, process: process, space: elfmod.NewSpace(process)}
	in.firstLookEnds = in.Deadline.Add(-time.Until(in.Deadline) / 4)
	in.entry.Program = path.Base(process.Executable())
	in.native = newNativeReader(in)
	threads := in.chooseReader()

	stacks := threads.stacks(nil)
	if in.native.skippedLines {
		emit(in.result(stacks, "there was no time to read its debug information"))
		in.native.allLines = true
		for i := range stacks {
			stacks[i].Frames = in.native.withLines(stacks[i].Frames)
		}
	}
	in.native.allLines = true
	if live, ok := process.(target.Live); ok && in.Sample {
		if ids := in.threadsToSample(threads, stacks); len(ids) > 0 {
			emit(in.result(stacks, "there was no time to find the loop that it spins in"))
			stacks = in.sample(live, threads, ids, stacks)
		}
	}
	if python, ok := threads.(pythonReader); ok && in.Sample {
		stacks = python.withTasks(stacks)
	}
	emit(in.result(stacks))
}

func (in *inspection) outOfTime() bool { return time.Now().After(in.Deadline) }

// eachThread visits the threads with the given ids, or all, while there is time.
func (in *inspection) eachThread(ids []int, visit func(target.Thread)) {
	all := ids == nil
	if all {
		ids = in.process.Threads()
	}
	for i, id := range ids {
		if all && i > 0 && time.Now().After(in.firstLookEnds) {
			in.unread = len(ids) - i
			return
		}
		if thread, alive := in.process.Thread(id); alive {
			visit(thread)
		}
	}
}

func (in *inspection) result(stacks []tombstone.Stack, problems ...string) tombstone.ProcessStacks {
	entry := in.entry
	entry.Threads, entry.ThreadsLeftOut = fold(stacks, in.MaxFrames)
	entry.ThreadsLeftOut += in.unread
	if in.unread > 0 {
		problems = append(problems, fmt.Sprintf("there was no time for %d of its threads", in.unread))
	}
	entry.Problem = strings.Join(slices.Concat(in.problems, in.space.Problems, problems), "; ")
	for _, stack := range entry.Threads {
		for _, f := range stack.Frames {
			module := in.native.modules[f.Module]
			if module != nil && !slices.ContainsFunc(entry.Modules, func(m tombstone.Module) bool { return m.Path == f.Module }) {
				entry.Modules = append(entry.Modules, tombstone.Module{Path: f.Module, BuildID: module.BuildID()})
			}
		}
	}
	return entry
}
