//go:build linux

package python

import "github.com/fatal-guard/fatal-guard/guard/internal/stacks/target"

// layout has the offsets of the fields that a walk reads, on a 64-bit system.
type layout struct {
	interpreters                         uint64 // in _PyRuntime
	nextInterpreter, threads             uint64 // in PyInterpreterState
	nextThread, frame, pthread, nativeID uint64 // in PyThreadState
	cframeFrame                          uint64 // in _PyCFrame, which 3.11 and 3.12 have between the two
	caller, code, instruction, owner     uint64 // in a frame
	file, name, firstLine, lineTable     uint64 // in PyCodeObject
	bytecode                             uint64
	locals                               uint64 // in a frame
	coroutineFrame                       uint64 // in a coroutine, which since 3.11 holds its frame
	bytesLength, bytesData               uint64 // in PyBytesObject
	textLength, textState, asciiData     uint64 // in PyASCIIObject
	// With free threading since 3.14, each thread runs its own copy of the bytecode.
	copyIndex, copies uint64
	// kindShift is where a string's kind starts in its state.
	kindShift int
}

// layoutOf returns the layout of Python 3.minor. Up to 3.12 the numbers are
// offsetof on that release's headers. Later ones list theirs at the start of _PyRuntime.
func layoutOf(minor int, memory target.Memory, runtime uint64) (layout, bool) {
	l := layout{bytesLength: 16, bytesData: 32, textLength: 16, textState: 32, asciiData: 48, kindShift: 2, nextThread: 8}
	switch minor {
	case 8, 9, 10:
		l.interpreters, l.threads, l.frame, l.pthread = 32, 8, 24, 176
		l.caller, l.code, l.instruction = 24, 32, 104
		l.file, l.name, l.firstLine, l.lineTable = 104, 112, 40, 120
		l.locals = 360
		if minor == 10 {
			l.instruction, l.locals = 96, 352
		}
	case 11:
		l.interpreters, l.threads, l.frame, l.nativeID, l.cframeFrame = 40, 16, 56, 160, 8
		l.caller, l.code, l.instruction, l.owner = 48, 32, 56, 69
		l.file, l.name, l.firstLine, l.lineTable, l.bytecode = 112, 120, 72, 136, 184
		l.locals, l.coroutineFrame = 72, 80
	case 12:
		l.interpreters, l.threads, l.frame, l.nativeID = 40, 72, 56, 144
		l.caller, l.code, l.instruction, l.owner = 8, 0, 56, 70
		l.file, l.name, l.firstLine, l.lineTable, l.bytecode = 112, 120, 68, 136, 192
		l.asciiData, l.locals, l.coroutineFrame = 40, 72, 72
	case 13, 14:
		return publishedLayout(minor, memory, runtime), string(memory.Bytes(runtime, 8)) == "xdebugpy"
	default:
		return l, false
	}
	return l, true
}

// publishedLayout reads _Py_DebugOffsets, whose own layout differs between releases.
func publishedLayout(minor int, memory target.Memory, runtime uint64) layout {
	at := func(in313, in314 uint64) uint64 {
		if minor == 13 {
			return memory.Uint64(runtime + in313)
		}
		return memory.Uint64(runtime + in314)
	}
	l := layout{
		interpreters: at(40, 40), nextInterpreter: at(64, 64), threads: at(72, 72),
		nextThread: at(168, 192), frame: at(184, 208), nativeID: at(200, 224),
		caller: at(232, 256), code: at(240, 264), instruction: at(248, 272), owner: at(264, 288),
		locals: at(256, 280), coroutineFrame: 72,
		file: at(280, 320), name: at(288, 328), lineTable: at(304, 344), firstLine: at(312, 352), bytecode: at(344, 384),
		bytesLength: at(520, 600), bytesData: at(528, 608),
		textState: at(544, 624), textLength: at(552, 632), asciiData: at(560, 640), kindShift: 2,
	}
	if freeThreaded := at(16, 16) != 0; freeThreaded && minor == 14 {
		l.copyIndex, l.copies, l.kindShift = memory.Uint64(runtime+304), memory.Uint64(runtime+392), 8
	}
	return l
}
