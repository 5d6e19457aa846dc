//go:build linux

package inspect

import (
	"slices"

	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/node"
	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/target"
	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/unwind"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// nodeReader gives a thread's JavaScript frames, below the native ones that they have called.
type nodeReader struct {
	*nativeReader
	runtime *node.Runtime
}

func openNode(in *inspection) (reader, error) {
	runtime, err := node.Find(in.space)
	if runtime == nil {
		return nil, err
	}
	in.native.setRuntime(runtime.Module.Path)
	return nodeReader{in.native, runtime}, nil
}

func (n nodeReader) stacks(ids []int) (stacks []tombstone.Stack) {
	n.eachThread(ids, func(thread target.Thread) {
		var native []unwind.Frame
		var frames []tombstone.Frame
		stack := n.walk(thread, nil, func(calls []unwind.Frame) { native, frames = n.split(calls) })
		if len(frames) > 0 {
			stack.Frames, stack.Problem = append(n.calledFrom(n.runtime.Module, thread, native), frames...), ""
		} else {
			stack.Frames = n.name(native)
		}
		if live, ok := n.process.(target.Live); ok && thread.Main && len(frames) == 0 && ids == nil && !n.entry.Idle {
			n.entry.KeptAliveBy, n.entry.Idle = node.KeptAliveBy(live, thread)
		}
		stacks = append(stacks, stack)
	})
	return stacks
}

// split returns the native calls above the first JavaScript frame, and all JavaScript frames.
func (n nodeReader) split(calls []unwind.Frame) (native []unwind.Frame, frames []tombstone.Frame) {
	native = calls
	// The outer frames are interpreted, and show the runtime how to read the lines of compiled ones.
	for i, call := range slices.Backward(calls) {
		if call.Entry != 0 { // V8's generated code and its builtins have no unwind tables.
			continue
		}
		mapping, _ := n.space.MappingAt(call.PC) // The interpreter is among the builtins, in the module's file.
		if found := n.runtime.Frames(call.FP, call.PC, mapping.Path != n.runtime.Module.Path); len(found) > 0 {
			slices.Reverse(found)
			native, frames = calls[:i], append(frames, found...)
		}
	}
	slices.Reverse(frames)
	return native, frames
}
