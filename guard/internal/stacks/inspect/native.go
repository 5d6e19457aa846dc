//go:build linux

package inspect

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/elfmod"
	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/target"
	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/unwind"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// nativeReader reads machine code's stacks. The readers of runtimes build on it.
type nativeReader struct {
	*inspection
	modules map[string]*elfmod.Module // those that frames name
	// runtimePaths start the paths of an interpreter and its libraries, which are not the program's own.
	runtimePaths []string
	// allLines is false while large debug information is put off, and skippedLines says that some was.
	allLines, skippedLines bool
}

func newNativeReader(in *inspection) *nativeReader {
	n := &nativeReader{inspection: in, modules: make(map[string]*elfmod.Module)}
	if hasPrefix(in.entry.Program, "python", "pypy", "ruby", "perl", "php") || slices.Contains([]string{"node", "java", "bash", "dotnet", "deno", "bun"}, in.entry.Program) {
		n.setRuntime(in.process.Executable())
	}
	return n
}

// setRuntime takes note of an interpreter's file, as in PREFIX/bin/ruby or PREFIX/lib/libpython3.so.
func (n *nativeReader) setRuntime(file string) {
	n.runtimePaths = append(n.runtimePaths, file)
	if at := max(strings.LastIndex(file, "/bin/"), strings.LastIndex(file, "/lib/")); at >= 0 {
		n.runtimePaths = append(n.runtimePaths, file[:at]+"/bin/", file[:at]+"/lib/", file[:at]+"/lib64/")
	}
}

// mayBeOwn rules out the system's modules and the interpreter's. The diagnosis,
// which knows the project, rules out more.
func (n *nativeReader) mayBeOwn(module string) bool {
	return !hasPrefix(module, n.runtimePaths...) &&
		!hasPrefix(module, "[", "/usr/lib", "/lib/", "/lib64/", "/usr/bin/", "/usr/sbin/", "/bin/", "/sbin/", "/nix/store/") &&
		!hasPrefix(path.Base(module), "libc.so", "libc-", "ld-", "libpthread", "libm.so", "libstdc++", "libc++", "libgcc_s", "libgomp", "libstd-")
}

func hasPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func (n *nativeReader) stacks(ids []int) (stacks []tombstone.Stack) {
	var threads []target.Thread
	n.eachThread(ids, func(thread target.Thread) {
		var calls []unwind.Frame
		stack := n.walk(thread, nil, func(walked []unwind.Frame) { calls = walked })
		stack.Frames = n.name(calls)
		stacks, threads = append(stacks, stack), append(threads, thread)
	})
	markWaits(n.space.Memory, threads, stacks)
	return stacks
}

// newStack returns a thread's stack without its frames.
func newStack(thread target.Thread) tombstone.Stack {
	stack := tombstone.Stack{State: tombstone.ThreadBlocked, Count: 1, IDs: []int{thread.ID}, Name: thread.Name, Main: thread.Main}
	switch {
	case thread.Crashed:
		stack.State = tombstone.ThreadCrashed
	case thread.Running:
		stack.State = tombstone.ThreadRunning
	}
	return stack
}

// walk unwinds a thread as [unwind.Walk] does, and calls visit once, while the frames
// still hold. It pauses the thread only if what is known without that is not
// enough, since a pause can cut a system call short.
func (n *nativeReader) walk(thread target.Thread, until func(unwind.Frame) bool, visit func([]unwind.Frame)) tombstone.Stack {
	stack := newStack(thread)
	calls, err := unwind.Walk(n.space, target.Host(), thread.Registers, until)
	visited := false
	if live, ok := n.process.(target.Live); ok && errors.Is(err, unwind.ErrNeedsRegisters) {
		pauseErr := live.Paused(thread.ID, func(registers target.Registers) {
			calls, err = unwind.Walk(n.space, target.Host(), registers, until)
			visit(calls)
		})
		visited = pauseErr == nil
		if pauseErr != nil {
			err = fmt.Errorf("cannot pause the thread: %w", pauseErr)
		}
	}
	if thread.SignalSent {
		calls = withoutHandlers(calls)
	}
	if !visited {
		visit(calls)
	}
	if err != nil {
		stack.Problem = err.Error()
	}
	return stack
}

// withoutHandlers drops the calls of a signal handler that has raised the fatal
// signal, as one does after cleaning up. The crash is in the code that it interrupted.
func withoutHandlers(calls []unwind.Frame) []unwind.Frame {
	for at := len(calls) - 2; at >= 0; at-- {
		if calls[at].Signal {
			return calls[at+1:]
		}
	}
	return calls
}

// name turns calls into frames, with one more for each inlined call.
func (n *nativeReader) name(calls []unwind.Frame) (frames []tombstone.Frame) {
	for _, call := range calls {
		module := call.Module
		if module == nil {
			frames = append(frames, n.withoutModule(call.PC))
			continue
		}
		n.modules[module.Path] = module
		frames = n.appendPlaces(frames, tombstone.Frame{
			Module: module.Path, Offset: tombstone.Offset(call.PC - module.Bias), Entry: tombstone.Offset(call.Entry), Own: n.mayBeOwn(module.Path),
		})
	}
	return frames
}

// calledFrom names the native calls that interpreted code has made. Of a hang it
// keeps the named ones outside the interpreter, since the rest says nothing to the program's author.
func (n *nativeReader) calledFrom(interpreter *elfmod.Module, thread target.Thread, calls []unwind.Frame) []tombstone.Frame {
	if thread.Crashed {
		return n.name(calls)
	}
	calls = slices.DeleteFunc(calls, func(call unwind.Frame) bool {
		return call.Module == interpreter && !n.mayBeOwn(interpreter.Path) || call.Module == nil
	})
	return slices.DeleteFunc(n.name(calls), func(f tombstone.Frame) bool { return f.Function == "" && !f.Own })
}

func baseName(module *elfmod.Module) string { return path.Base(module.Path) }

// withoutModule names an address in generated code, in a file that cannot be read, or nowhere.
func (n *nativeReader) withoutModule(pc uint64) tombstone.Frame {
	if mapping, _ := n.space.MappingAt(pc); mapping.Executable && path.IsAbs(mapping.Path) {
		return tombstone.Frame{Module: mapping.Path, Offset: tombstone.Offset(pc - mapping.Start + mapping.Offset)}
	}
	return tombstone.Frame{Function: "??"}
}

// appendPlaces names a frame that has its module and offset. Only what may be
// the program's own code is worth the time for source lines.
func (n *nativeReader) appendPlaces(frames []tombstone.Frame, f tombstone.Frame) []tombstone.Frame {
	module := n.modules[f.Module]
	var places []elfmod.Place
	if f.Own && (n.allLines || module.DebugInfoIsSmall()) {
		places = module.PlacesAt(uint64(f.Offset))
	} else {
		places = []elfmod.Place{{Function: module.FunctionAt(uint64(f.Offset))}}
		n.skippedLines = n.skippedLines || f.Own
	}
	for i, place := range places {
		f.Function, f.File, f.Line, f.Inlined = place.Function, place.File, place.Line, i < len(places)-1
		if f.Function != "" {
			f.Entry = 0
		}
		frames = append(frames, f)
	}
	return frames
}

// withLines names again the frames whose source lines were put off.
func (n *nativeReader) withLines(frames []tombstone.Frame) (named []tombstone.Frame) {
	for _, f := range frames {
		if module := n.modules[f.Module]; module != nil && f.Own && !module.DebugInfoIsSmall() {
			named = n.appendPlaces(named, f)
		} else {
			named = append(named, f)
		}
	}
	return named
}
