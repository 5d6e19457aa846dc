//go:build linux

package inspect

import (
	"slices"
	"strings"

	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/python"
	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/target"
	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/unwind"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// pythonReader gives a thread's Python frames, below the native ones that they have called.
type pythonReader struct {
	*nativeReader
	interpreter *python.Interpreter
}

func openPython(in *inspection) (reader, error) {
	interpreter, err := python.Find(in.space)
	if interpreter == nil {
		return nil, err
	}
	if hasPrefix(baseName(interpreter.Module), "python", "libpython") { // and not a program that embeds it
		in.native.setRuntime(interpreter.Module.Path)
	}
	return pythonReader{in.native, interpreter}, nil
}

func (p pythonReader) stacks(ids []int) (stacks []tombstone.Stack) {
	p.eachThread(ids, func(thread target.Thread) {
		var calls []unwind.Frame
		var frames []tombstone.Frame
		// The Python frames stand for the rest, but a signal handler is found only in the whole stack.
		var until func(unwind.Frame) bool
		if p.interpreter.Has(thread) && !thread.SignalSent {
			until = p.runsBytecode
		}
		stack := p.walk(thread, until, func(walked []unwind.Frame) { calls, frames = walked, p.interpreter.Frames(thread) })
		if len(frames) == 0 {
			stack.Frames = p.name(calls)
			stacks = append(stacks, stack)
			return
		}
		if at := slices.IndexFunc(calls, p.runsBytecode); at >= 0 {
			calls = calls[:at]
		}
		stack.Frames, stack.Problem = append(p.calledFrom(p.interpreter.Module, thread, calls), frames...), ""
		if inFutex(thread) {
			stack.State = python.Wait(frames)
		}
		stacks = append(stacks, stack)
	})
	return stacks
}

// withTasks adds the asyncio tasks, if a thread waits in an event loop. Such a thread's
// own stack is the same for every hang, so it continues with that of its main task.
func (p pythonReader) withTasks(stacks []tombstone.Stack) []tombstone.Stack {
	var loops []*tombstone.Stack
	for i, stack := range stacks {
		if stack.State != tombstone.ThreadRunning && python.InEventLoop(interpreted(stack.Frames)) {
			loops = append(loops, &stacks[i])
		}
	}
	if len(loops) == 0 {
		return stacks
	}
	tasks, err := p.interpreter.Tasks(p.process.Mappings(), p.firstLookEnds)
	if err != nil {
		p.problems = append(p.problems, err.Error())
	}
	for _, loop := range loops {
		thread, _ := p.process.Thread(loop.IDs[0])
		if at := p.interpreter.MainTask(thread, tasks); at >= 0 {
			callers := slices.DeleteFunc(interpreted(loop.Frames), func(f tombstone.Frame) bool { return strings.HasSuffix(f.File, "/selectors.py") })
			loop.Frames, loop.State = slices.Concat(tasks[at].Frames, callers), tasks[at].State
			tasks = slices.Delete(tasks, at, at+1)
		} else if len(tasks) > 0 {
			loop.State = tombstone.ThreadJoining
		}
	}
	for _, task := range tasks {
		stacks = append(stacks, tombstone.Stack{State: task.State, Count: 1, Frames: task.Frames})
	}
	return stacks
}

// interpreted returns a copy of frames without the native ones.
func interpreted(frames []tombstone.Frame) []tombstone.Frame {
	return slices.DeleteFunc(slices.Clone(frames), func(f tombstone.Frame) bool { return f.Module != "" })
}

func (p pythonReader) runsBytecode(call unwind.Frame) bool {
	return call.Module == p.interpreter.Module && hasPrefix(call.Module.FunctionAt(call.PC-call.Module.Bias), "_PyEval_EvalFrame", "_TAIL_CALL_")
}
