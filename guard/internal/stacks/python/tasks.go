//go:build linux

package python

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/target"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// The offsets in every object, and in a type.
const typeAt, firstFieldAt, typeNameAt = 8, 16, 24

// taskType is the name of asyncio.Task's type.
const taskType = "_asyncio.Task"

// Task is a suspended chain of coroutines, each of which awaits the next. It is on no thread's stack.
type Task struct {
	Frames []tombstone.Frame // innermost first
	State  tombstone.ThreadState

	root uint64 // the outermost coroutine
}

// InEventLoop reports whether a thread with these frames waits in asyncio's event loop, or in uvloop's.
func InEventLoop(frames []tombstone.Frame) bool {
	for _, f := range frames {
		if !strings.HasSuffix(f.File, "/selectors.py") {
			return strings.Contains(f.File, "/asyncio/") && (f.Function == "_run_once" || f.Function == "run")
		}
	}
	return false
}

// Tasks returns the tasks of all threads, or an error if they cannot be found by the deadline.
func (py *Interpreter) Tasks(mappings []target.Mapping, deadline time.Time) ([]Task, error) {
	if py.layout.textLength != firstFieldAt {
		return nil, errors.New("the asyncio tasks of a free-threaded Python cannot be read")
	}
	coroutines, complete := py.objectsOf(py.Module.Export("PyCoro_Type"), mappings, deadline)
	var tasks []Task
	awaited := make(map[uint64]bool)
	for _, coroutine := range coroutines {
		if !complete || time.Now().After(deadline) {
			complete = false
			break
		}
		if !awaited[coroutine] {
			tasks = append(tasks, py.follow(coroutine, awaited))
		}
	}
	if !complete { // Some of them would give another place in each run.
		return nil, errors.New("there was no time to find its asyncio tasks")
	}
	return slices.DeleteFunc(tasks, func(t Task) bool { return len(t.Frames) == 0 || awaited[t.root] }), nil
}

// objectsOf searches the heap for the objects of a type. asyncio's own list of tasks
// has another form in nearly every release, and the collector's lists are slower to walk.
func (py *Interpreter) objectsOf(class uint64, mappings []target.Mapping, deadline time.Time) (objects []uint64, complete bool) {
	const alignment, maxReferences = 16, 1 << 16
	chunk := make([]byte, 256<<10)
	for _, mapping := range mappings {
		if !mapping.Writable || mapping.Path != "" && mapping.Path != "[heap]" && !strings.HasPrefix(mapping.Path, "[anon:") {
			continue
		}
		for start := mapping.Start; start < mapping.End; start += uint64(len(chunk)) {
			if time.Now().After(deadline) {
				return nil, false
			}
			n, _ := py.memory.ReadAt(chunk[:min(uint64(len(chunk)), mapping.End-start)], int64(start))
			for at := 0; at+alignment <= n; at += alignment {
				if binary.LittleEndian.Uint64(chunk[at+typeAt:]) != class {
					continue
				}
				// One that has been freed keeps its type, but has no references.
				if references := binary.LittleEndian.Uint32(chunk[at:]); 0 < references && references < maxReferences {
					objects = append(objects, start+uint64(at))
				}
			}
		}
	}
	return objects, true
}

// follow reads a coroutine and what it awaits, and notes the latter in awaited.
func (py *Interpreter) follow(root uint64, awaited map[uint64]bool) Task {
	m, task := py.memory.Cached(), Task{root: root, State: tombstone.ThreadBlocked}
	for object, n := root, 0; object != 0 && n < maxFrames; n++ {
		switch typeName(m, object) {
		case "coroutine", "generator", "async_generator":
			frame, next := py.suspended(m, object)
			if f, ok := py.describe(m, frame); ok {
				task.Frames = append(task.Frames, f)
			}
			object, awaited[next] = next, true
		case "coroutine_wrapper", "async_generator_asend", "async_generator_athrow", "_asyncio.FutureIter":
			object = m.Uint64(object + firstFieldAt)
			awaited[object] = true
		case taskType, "_GatheringFuture":
			object, task.State = 0, tombstone.ThreadJoining
		default:
			object = 0
		}
	}
	slices.Reverse(task.Frames)
	if len(task.Frames) > 0 && task.State == tombstone.ThreadBlocked {
		task.State = waitIn(task.Frames[0])
	}
	return task
}

// waitIn goes by the function of asyncio that a task is suspended in.
func waitIn(innermost tombstone.Frame) tombstone.ThreadState {
	_, module, _ := strings.Cut(innermost.File, "/asyncio/")
	switch {
	case module == "locks.py" && innermost.Function == "acquire":
		return tombstone.ThreadLocking
	case module == "taskgroups.py", module == "tasks.py" && innermost.Function != "sleep":
		return tombstone.ThreadJoining
	}
	return tombstone.ThreadBlocked
}

// suspended returns the frame of a coroutine or a generator, and what that awaits,
// which is on top of its stack of values. It returns zeros unless it is suspended.
func (py *Interpreter) suspended(m target.Memory, coroutine uint64) (frame, awaited uint64) {
	const isSuspended = 0xff // FRAME_SUSPENDED, or since 3.13 FRAME_SUSPENDED_YIELD_FROM
	l := py.layout
	var end uint64
	var stopped bool
	if py.minor <= 10 {
		const valuesAt, endAt, depthAt, stateAt = 64, 72, 80, 108
		frame = m.Uint64(coroutine + firstFieldAt)
		end = m.Uint64(frame + endAt)
		stopped = end != 0 && m.Int32(frame+l.instruction) >= 0
		if py.minor == 10 {
			end, stopped = m.Uint64(frame+valuesAt)+8*uint64(m.Int32(frame+depthAt)), m.Byte(frame+stateAt) == isSuspended
		}
	} else {
		const stateBefore, endAt = 5, 64
		frame = coroutine + l.coroutineFrame
		end, stopped = frame+l.locals+8*uint64(m.Int32(frame+endAt)), m.Byte(frame-stateBefore) == isSuspended
		if py.minor >= 14 {
			end = m.Uint64(frame + endAt)
		}
	}
	if !stopped || frame == 0 {
		return 0, 0
	}
	return frame, m.Uint64(end-8) &^ tagBits
}

// MainTask returns the position among tasks of the one that a thread runs its event loop for, or -1.
func (py *Interpreter) MainTask(thread target.Thread, tasks []Task) int {
	// It is a variable of run_until_complete or Runner.run, and has its coroutine among its fields.
	const framesOfLoop, variables, fields = 5, 8, 24
	m := py.memory.Cached()
	frames := py.frameAddresses(m, thread)
	for _, frame := range frames[:min(len(frames), framesOfLoop)] {
		for variable := range uint64(variables) {
			object := m.Uint64(frame+py.layout.locals+8*variable) &^ tagBits
			for field := uint64(0); field < fields && typeName(m, object) == taskType; field++ {
				value := m.Uint64(object + 8*field)
				if at := slices.IndexFunc(tasks, func(t Task) bool { return t.root == value }); at >= 0 {
					return at
				}
			}
		}
	}
	return -1
}

func typeName(m target.Memory, object uint64) string {
	const maxLength = 32
	return m.CString(m.Uint64(m.Uint64(object+typeAt)+typeNameAt), maxLength)
}
