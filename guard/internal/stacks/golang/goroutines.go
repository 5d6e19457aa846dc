//go:build linux

package golang

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/target"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

const maxFrames = 1024

// The runtime's states of a goroutine.
const (
	runnable, running, inSyscall, waiting, preempted, leaked = 1, 2, 3, 4, 9, 10
	beingScanned                                             = 0x1000
)

// Goroutine is the address of the runtime's record of one.
type Goroutine uint64

// Goroutines returns them all, oldest first, with those that have ended.
func (p *Program) Goroutines() (all []Goroutine) {
	const maxRead = 1 << 20
	for list := p.memory.Bytes(p.memory.Uint64(p.list), 8*min(p.memory.Int32(p.list+8), maxRead)); len(list) >= 8; list = list[8:] {
		all = append(all, Goroutine(binary.LittleEndian.Uint64(list)))
	}
	return all
}

// position is where a walk of a stack starts.
type position struct {
	pc, sp, lr uint64
	// interrupted says that pc is an instruction to be run, and not a return address.
	interrupted bool
}

// Stack returns a goroutine's stack, or false if it has ended or is the runtime's own.
func (p *Program) Stack(goroutine Goroutine) (tombstone.Stack, bool) {
	g := uint64(goroutine)
	stack := tombstone.Stack{Count: 1, IDs: []int{int(p.memory.Uint64(g + p.layout.id))}, State: tombstone.ThreadRunning}
	switch p.status(g) {
	case running:
		stack.Frames, stack.Problem = p.walkRunning(g)
	case runnable, preempted:
		stack.Frames = p.walk(g, p.saved(g))
	case inSyscall, waiting, leaked:
		stack.Frames = p.walk(g, p.saved(g))
		stack.State = waitOf(stack.Frames)
	default:
		return stack, false
	}
	if len(stack.Frames) == 0 {
		return stack, stack.Problem != ""
	}
	entry := stack.Frames[len(stack.Frames)-1].Function
	stack.Main = entry == "runtime.main" || entry == "testing.tRunner"
	// The runtime's goroutines also run finalizers, which are the program's.
	return stack, slices.ContainsFunc(stack.Frames, func(f tombstone.Frame) bool { return !strings.HasPrefix(f.Function, "runtime.") })
}

func (p *Program) status(g uint64) int { return p.memory.Int32(g+p.layout.status) &^ beingScanned }

// saved returns where a goroutine left its stack.
func (p *Program) saved(g uint64) position {
	if sp := p.memory.Uint64(g + p.layout.syscallSP); sp != 0 {
		return position{sp: sp, pc: p.memory.Uint64(g + p.layout.syscallSP + 8)}
	}
	return position{sp: p.memory.Uint64(g + savedSP), pc: p.memory.Uint64(g + savedPC), lr: p.memory.Uint64(g + p.layout.savedLR)}
}

// walkRunning pauses the thread that runs a goroutine.
func (p *Program) walkRunning(g uint64) (frames []tombstone.Frame, problem string) {
	thread, found := p.threadOf(g)
	if !found { // It has just been taken off.
		return p.walk(g, p.saved(g)), ""
	}
	err := p.process.Paused(thread, func(registers target.Registers) {
		start := p.saved(g)
		known := true
		if p.status(g) == running {
			start, known = p.current(g, registers)
		}
		if known {
			frames = p.walk(g, start)
		} else {
			problem = "its thread was handling a signal"
		}
	})
	if err != nil {
		return nil, "cannot pause its thread: " + err.Error()
	}
	return frames, problem
}

func (p *Program) threadOf(g uint64) (id int, found bool) {
	if p.threads == nil {
		p.threads = make(map[int]int)
		for _, id := range p.process.Threads() {
			thread, _ := p.process.Thread(id)
			p.threads[thread.InnerID] = id
		}
	}
	inner := p.memory.Int32(p.memory.Uint64(g+threadAt) + p.layout.threadID)
	id, found = p.threads[inner]
	return id, found && inner != 0
}

// current returns the position of a running goroutine. Its thread may be on the
// system stack, as for reading the clock, from where frame pointers lead back.
// From a signal handler they would skip the function that was interrupted, so then it returns false.
func (p *Program) current(g uint64, registers target.Registers) (position, bool) {
	const maxSystemFrames = 64
	arch := target.Host()
	low, high := p.memory.Uint64(g+stackLow), p.memory.Uint64(g+stackHigh)
	at := position{pc: registers.Values[arch.PC], sp: registers.Values[arch.SP], lr: registers.Values[arch.LR], interrupted: true}
	if low <= at.sp && at.sp < high {
		return at, true
	}
	pc := at.pc
	for fp, n := registers.Values[arch.FP], 0; fp != 0 && n < maxSystemFrames; fp, n = p.memory.Uint64(fp), n+1 {
		if p.isSignalTrampoline(pc) {
			return position{}, false
		}
		pc = p.memory.Uint64(fp + 8)
		if low <= fp && fp < high {
			if arch.LR != 0 {
				return position{pc: pc, sp: p.memory.Uint64(fp) + 8}, true
			}
			return position{pc: pc, sp: fp + 16}, true
		}
	}
	return p.saved(g), true
}

func (p *Program) isSignalTrampoline(pc uint64) bool {
	f, found := p.table.functionAt(pc)
	return found && slices.Contains([]string{"runtime.sigtramp", "runtime.cgoSigtramp", "runtime.sigreturn", "runtime.sigreturn__sigaction"}, f.name())
}

// walk unwinds by the frame sizes in the table of functions.
func (p *Program) walk(g uint64, at position) (frames []tombstone.Frame) {
	low, high := p.memory.Uint64(g+stackLow), p.memory.Uint64(g+stackHigh)
	for n := 0; n < maxFrames && low <= at.sp && at.sp < high; n++ {
		f, found := p.table.functionAt(at.pc)
		if !found {
			break
		}
		name, size := f.name(), f.value(frameSizeField, at.pc)
		if name == "runtime.goexit" || size < 0 {
			break
		}
		frames = append(frames, p.framesAt(f, at)...)
		at = p.caller(at, uint64(size), name == "runtime.asyncPreempt" || name == "runtime.sigpanic")
	}
	// Where the scheduler took a spinning goroutine off its thread is no part of its work.
	if i := slices.IndexFunc(frames, func(f tombstone.Frame) bool { return f.Function == "runtime.asyncPreempt" }); i >= 0 {
		return frames[i+1:]
	}
	return frames
}

// caller steps over a frame. injected says that a signal handler faked the call.
func (p *Program) caller(at position, size uint64, injected bool) position {
	next := position{interrupted: injected}
	if target.Host().LR == 0 {
		next.pc, next.sp = p.memory.Uint64(at.sp+size), at.sp+size+8
		return next
	}
	next.pc, next.sp = at.lr, at.sp+size
	if size > 0 {
		next.pc = p.memory.Uint64(at.sp)
	}
	if injected { // The handler pushed the link register.
		next.lr, next.sp = p.memory.Uint64(next.sp), next.sp+16
	}
	return next
}

func (p *Program) framesAt(f function, at position) []tombstone.Frame {
	pc := at.pc
	if !at.interrupted && pc > f.entry {
		pc--
	}
	frames, known := p.named[pc]
	if !known {
		frames = slices.DeleteFunc(f.frames(pc), func(f tombstone.Frame) bool {
			return f.File == "<autogenerated>" || strings.Contains(f.Function, ".gowrap") || strings.Contains(f.Function, ".deferwrap")
		})
		p.named[pc] = frames
	}
	return frames
}

// waitOf goes by the standard library's functions at the top of a parked goroutine's stack.
func waitOf(frames []tombstone.Frame) tombstone.ThreadState {
	for _, f := range frames {
		switch f.Function {
		case "runtime.mallocgc", "runtime.gcAssistAlloc": // The collector holds up one that allocates fast.
			return tombstone.ThreadRunning
		case "sync.(*Mutex).Lock", "sync.(*RWMutex).Lock", "sync.(*RWMutex).RLock":
			return tombstone.ThreadLocking
		case "sync.(*WaitGroup).Wait", "testing.(*T).Run", "testing.(*T).Parallel", "testing.tRunner.func1", "testing.(*B).run1":
			return tombstone.ThreadJoining
		}
		if pkg, _, _ := strings.Cut(f.Function, "."); pkg != "runtime" && pkg != "sync" && pkg != "internal/sync" && pkg != "testing" {
			break
		}
	}
	return tombstone.ThreadBlocked
}

// withoutTypeArguments writes a generic function as the runtime's traces do.
func withoutTypeArguments(name string) string {
	if open, end := strings.IndexByte(name, '['), strings.LastIndexByte(name, ']'); 0 <= open && open < end {
		return name[:open] + "[...]" + name[end+1:]
	}
	return name
}
