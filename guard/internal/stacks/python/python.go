//go:build linux

// Package python reads the frames of CPython 3.8 to 3.14 from its memory.
package python

import (
	"encoding/binary"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/fatal-guard/fatal-guard/guard/internal/procfs"
	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/elfmod"
	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/target"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// These bound the walk of a list that is damaged, or that changes while it is read.
const (
	maxFrames       = 1024
	maxThreads      = 1 << 16
	maxInterpreters = 256
)

// tagBits are flags in the pointers that a frame holds, since 3.14.
const tagBits = 3

// Interpreter is the Python in a process.
type Interpreter struct {
	// Module is the executable or the library that holds it.
	Module *elfmod.Module

	memory  target.Memory
	minor   int
	runtime uint64
	layout  layout
	states  map[int][]uint64 // by thread id, one for each interpreter that it has entered
}

// Find returns nil if the process has no Python, and an error if it has one that cannot be read.
func Find(space *elfmod.Space) (*Interpreter, error) {
	module := space.Library("libpython3.")
	if module == nil {
		module = space.Executable()
	}
	if module == nil || module.Export("Py_GetVersion") == 0 {
		return nil, nil
	}
	py := &Interpreter{Module: module, memory: space.Memory, runtime: module.Export("_PyRuntime")}
	if version := module.Export("Py_Version"); version != 0 { // since 3.11
		py.minor = int(py.memory.Byte(version + 2))
	} else {
		py.minor = minorBefore311(module)
	}
	var known bool
	py.layout, known = layoutOf(py.minor, py.memory, py.runtime)
	switch {
	case py.minor == 0 || py.runtime == 0:
		return nil, fmt.Errorf("%s is no release of Python from 3.8 to 3.14, so there are only native frames", path.Base(module.Path))
	case !known:
		return nil, fmt.Errorf("the frames of Python 3.%d cannot be read, so there are only native ones", py.minor)
	}
	py.findThreads()
	return py, nil
}

// minorBefore311 goes by the file's name, or else by a function that each release added.
func minorBefore311(module *elfmod.Module) int {
	_, version, _ := strings.Cut(path.Base(module.Path), "python3.")
	switch minor := int(procfs.Number([]byte(version))); {
	case minor != 0:
		return minor
	case module.Export("PyModule_AddObjectRef") != 0:
		return 10
	case module.Export("PyFrame_GetCode") != 0:
		return 9
	case module.Export("PyConfig_Clear") != 0:
		return 8
	}
	return 0
}

func (py *Interpreter) findThreads() {
	m, l := py.memory, py.layout
	py.states = make(map[int][]uint64)
	interpreter := m.Uint64(py.runtime + l.interpreters)
	for n, threads := 0, 0; interpreter != 0 && n < maxInterpreters; n++ {
		for state := m.Uint64(interpreter + l.threads); state != 0 && threads < maxThreads; state = m.Uint64(state + l.nextThread) {
			for _, id := range py.threadIDs(state) {
				py.states[id] = append(py.states[id], state)
			}
			threads++
		}
		interpreter = m.Uint64(interpreter + l.nextInterpreter)
	}
}

// threadIDs returns numbers of which one is the kernel's id for a thread state.
// Before 3.11 that is only in the C library's own record of the thread.
func (py *Interpreter) threadIDs(state uint64) []int {
	if py.layout.nativeID != 0 {
		return []int{py.memory.Int32(state + py.layout.nativeID)}
	}
	glibc, musl := uint64(0x2d0), uint64(0x30)
	if target.Host() == &target.ARM64 {
		glibc, musl = 0xd0, 0x20
	}
	pthread := py.memory.Uint64(state + py.layout.pthread)
	return []int{py.memory.Int32(pthread + glibc), py.memory.Int32(pthread + musl)}
}

// Has reports whether a thread is one of the interpreter's.
func (py *Interpreter) Has(thread target.Thread) bool { return len(py.states[thread.InnerID]) > 0 }

// Frames returns the Python frames of a thread, innermost first.
func (py *Interpreter) Frames(thread target.Thread) (frames []tombstone.Frame) {
	m := py.memory.Cached()
	for _, frame := range py.frameAddresses(m, thread) {
		if f, ok := py.describe(m, frame); ok {
			frames = append(frames, f)
		}
	}
	return frames
}

func (py *Interpreter) frameAddresses(m target.Memory, thread target.Thread) (frames []uint64) {
	const ownedByC = 3 // and above: a marker that the interpreter puts between frames
	l := py.layout
	for _, state := range slices.Compact(py.states[thread.InnerID]) {
		frame := m.Uint64(state + l.frame)
		if py.minor == 11 || py.minor == 12 {
			frame = m.Uint64(frame + l.cframeFrame)
		}
		for n := 0; frame != 0 && n < maxFrames; frame, n = m.Uint64(frame+l.caller), n+1 {
			if py.minor < 12 || m.Byte(frame+l.owner) < ownedByC {
				frames = append(frames, frame)
			}
		}
	}
	return frames
}

// describe returns false if there is no frame at the address.
func (py *Interpreter) describe(m target.Memory, frame uint64) (tombstone.Frame, bool) {
	l := py.layout
	code := m.Uint64(frame+l.code) &^ tagBits
	file := py.text(m, m.Uint64(code+l.file))
	if file == "" {
		return tombstone.Frame{}, false
	}
	return tombstone.Frame{Function: py.text(m, m.Uint64(code+l.name)), File: file, Line: py.line(m, frame, code), Own: true}, true
}

func (py *Interpreter) line(m target.Memory, frame, code uint64) int {
	const maxTable = 4 << 20
	l := py.layout
	object := m.Uint64(code + l.lineTable)
	table := m.Bytes(object+l.bytesData, min(m.Int32(object+l.bytesLength), maxTable))
	var below int
	switch {
	case py.minor <= 9:
		below = linesByLnotab(table, m.Int32(frame+l.instruction))
	case py.minor == 10:
		below = linesByRanges(table, 2*m.Int32(frame+l.instruction))
	default:
		bytecode := code + l.bytecode
		if l.copies != 0 {
			bytecode = m.Uint64(m.Uint64(code+l.copies) + 8 + 8*uint64(m.Int32(frame+l.copyIndex)))
		}
		below = linesByLocations(table, int(m.Uint64(frame+l.instruction)-bytecode))
	}
	return max(m.Int32(code+l.firstLine)+below, 0)
}

// text reads a str, or returns "" for anything else.
func (py *Interpreter) text(m target.Memory, object uint64) string {
	const maxLength, compactBit, asciiBit = 1024, 1 << 3, 1 << 4
	l := py.layout
	state, length := m.Int32(object+l.textState)>>l.kindShift, min(m.Int32(object+l.textLength), maxLength)
	width := state & 7
	switch {
	case state&compactBit == 0 || width != 1 && width != 2 && width != 4:
		return ""
	case state&asciiBit != 0:
		return string(m.Bytes(object+l.asciiData, length))
	}
	data := object + l.asciiData + 16 // past the cached UTF-8
	if py.minor < 12 {
		data += 8 // and the length of the wchar_t copy
	}
	var text []rune
	for unit := range slices.Chunk(m.Bytes(data, length*width), width) {
		var wide [4]byte
		copy(wide[:], unit)
		text = append(text, rune(binary.LittleEndian.Uint32(wide[:])))
	}
	return string(text)
}

// Wait says what a thread waits for, given that it is asleep on a futex with these frames.
func Wait(frames []tombstone.Frame) tombstone.ThreadState {
	for i, f := range frames {
		library := strings.HasSuffix(f.File, "/threading.py") || strings.Contains(f.File, "/concurrent/futures/")
		switch {
		case library && slices.Contains([]string{"join", "_shutdown", "result", "as_completed"}, f.Function):
			return tombstone.ThreadJoining
		case !library && i == 0: // Events, conditions and queues all wait inside threading.py.
			return tombstone.ThreadLocking
		case !library:
			return tombstone.ThreadBlocked
		}
	}
	return tombstone.ThreadBlocked
}
