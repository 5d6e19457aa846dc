//go:build linux

package inspect

import (
	"slices"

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

func (p pythonReader) runsBytecode(call unwind.Frame) bool {
	return call.Module == p.interpreter.Module && hasPrefix(call.Module.FunctionAt(call.PC-call.Module.Bias), "_PyEval_EvalFrame", "_TAIL_CALL_")
}
