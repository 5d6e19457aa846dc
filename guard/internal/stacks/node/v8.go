//go:build linux

// Package node reads JavaScript frames from the memory of Node.js, by the
// constants that V8 exports for debuggers, and says what keeps an idle one alive.
package node

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/elfmod"
	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/target"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

const anonymous = "<anonymous>"

// Runtime is the Node.js in a process.
type Runtime struct {
	// Module is the executable or the library that holds it.
	Module *elfmod.Module

	memory target.Memory
	layout
	bytecodeLayout
	codeLayout
	// flagBits is how many flags a table of positions has in each step, once one for bytecode has shown that.
	flagBits  int
	functions map[uint64]function // by the address of their shared part
	sources   map[uint64]source   // by the address of their string
}

// function is a frame at the function's first line, and the script that it is in.
type function struct {
	frame  tombstone.Frame
	source source
}

// source is the shape of a script's text, in UTF-16 units.
type source struct {
	length   int
	newlines []int
}

// lineAt returns the line of a position, or 0 for one outside the text.
func (s source) lineAt(position int) int {
	if position < 0 || position > s.length || s.length == 0 {
		return 0
	}
	before, _ := slices.BinarySearch(s.newlines, position)
	return before + 1
}

// layout has V8's offsets and type numbers. An offset counts from a tagged pointer.
type layout struct {
	frameContext, frameFunction           uint64
	instanceType, sharedPart              uint64
	script, nameOrScope, scriptName, text uint64
	length, chars, first, second, actual  uint64
	sliceParent, sliceOffset              uint64
	scopeLocalCount, scopeVariables       uint64
	sharedType, scopeType, firstNotString uint64
	shapeMask, flat, joined, thin, sliced uint64
	encodingMask, oneByte, scriptType     uint64
}

// Find returns nil if the process is no Node.js, and an error if it is one that cannot be read.
func Find(space *elfmod.Space) (*Runtime, error) {
	module := space.Library("libnode.so")
	if module == nil {
		module = space.Executable()
	}
	if module == nil || module.Export("v8dbg_SmiTag") == 0 {
		return nil, nil
	}
	symbols, complete := module.Exports("v8dbg_"), true
	// A field's constant ends in its C++ type, which changes between releases.
	constant := func(names ...string) uint64 {
		for symbol, address := range symbols {
			name := strings.TrimPrefix(symbol, "v8dbg_")
			if slices.ContainsFunc(names, func(wanted string) bool { return name == wanted || strings.HasPrefix(name, wanted+"__") }) {
				return uint64(space.Memory.Int32(address))
			}
		}
		complete = false
		return 0
	}
	field := func(names ...string) uint64 { return constant(names...) - 1 }
	scopeSlot := func(name string) uint64 { return 8 + 8*constant(name) - 1 }
	l := layout{
		frameContext: constant("off_fp_context"), frameFunction: constant("off_fp_function"),
		instanceType: field("class_Map__instance_type"), sharedPart: field("class_JSFunction__shared"),
		script:      field("class_SharedFunctionInfo__script", "class_SharedFunctionInfo__script_or_debug_info"),
		nameOrScope: field("class_SharedFunctionInfo__name_or_scope_info"),
		scriptName:  field("class_Script__name"), text: field("class_Script__source"),
		length: field("class_String__length"), chars: field("class_SeqOneByteString__chars"),
		first: field("class_ConsString__first"), second: field("class_ConsString__second"), actual: field("class_ThinString__actual"),
		sliceParent: field("class_SlicedString__parent"), sliceOffset: field("class_SlicedString__offset"),
		scopeLocalCount: scopeSlot("scopeinfo_idx_ncontextlocals"), scopeVariables: scopeSlot("scopeinfo_idx_first_vars"),
		sharedType: constant("type_SharedFunctionInfo"), scopeType: constant("type_ScopeInfo"), scriptType: constant("type_Script"),
		firstNotString: constant("FirstNonstringType"), shapeMask: constant("StringRepresentationMask"),
		flat: constant("SeqStringTag"), joined: constant("ConsStringTag"), thin: constant("ThinStringTag"), sliced: constant("SlicedStringTag"),
		encodingMask: constant("StringEncodingMask"), oneByte: constant("OneByteStringTag"),
	}
	if !complete || constant("TaggedSize") != 8 {
		return nil, errors.New("the frames of this build of Node.js cannot be read, so there are only native ones")
	}
	return &Runtime{
		// Without the constants for positions a frame is still named, and has its function's first line.
		Module: module, memory: space.Memory, layout: l, bytecodeLayout: newBytecodeLayout(constant), codeLayout: newCodeLayout(constant),
		functions: make(map[uint64]function), sources: make(map[uint64]source),
	}, nil
}

// A word is a pointer to an object if its lowest bit is set, and else has a small integer in its upper half.
func isObject(word uint64) bool { return word&1 == 1 }
func integer(word uint64) int   { return int(int64(word) >> 32) }

// typeOf returns an object's instance type, or one that no object has.
func (r *Runtime) typeOf(word uint64) uint64 {
	if class := r.memory.Uint64(word - 1); isObject(word) && isObject(class) {
		return uint64(r.memory.Uint16(class + r.instanceType))
	}
	return 1 << 16
}

// Frames returns the JavaScript call at a frame pointer, if that is what is there, after
// those that were inlined into it. compiled says that pc is in generated code. A
// frame whose line cannot be found has its function's first.
func (r *Runtime) Frames(fp, pc uint64, compiled bool) (frames []tombstone.Frame) {
	closure := r.memory.Uint64(fp + r.frameFunction)
	if !isObject(r.memory.Uint64(fp+r.frameContext)) || !isObject(closure) {
		return nil
	}
	shared := r.memory.Uint64(closure + r.sharedPart)
	if r.typeOf(shared) != r.sharedType {
		return nil
	}
	calls := []call{{shared, unknownPosition}}
	if !compiled {
		calls[0].position = r.interpretedPosition(fp)
	} else if found := r.compiledCalls(shared, pc); found != nil {
		calls = found
	}
	for _, c := range calls {
		f, known := r.functions[c.shared]
		if !known {
			f = r.describe(c.shared)
			r.functions[c.shared] = f
		}
		// It is not marked as inlined, since that depends on how hot it was.
		f.frame.Line = cmp.Or(f.source.lineAt(c.position), f.frame.Line)
		if f.frame != (tombstone.Frame{Function: anonymous}) { // a builtin of no interest
			frames = append(frames, f.frame)
		}
	}
	return frames
}

func (r *Runtime) describe(shared uint64) function {
	var frame tombstone.Frame
	var text source
	if script := r.memory.Uint64(shared + r.script); r.typeOf(script) == r.scriptType {
		frame.File, text = r.name(r.memory.Uint64(script+r.scriptName)), r.source(r.memory.Uint64(script+r.text))
		frame.Own = frame.File != "" && !strings.HasPrefix(frame.File, "node:")
	}
	start, nameOrScope := 0, r.memory.Uint64(shared+r.nameOrScope)
	if r.typeOf(nameOrScope) == r.scopeType {
		frame.Function, start = r.readScope(nameOrScope, text.length)
	} else {
		frame.Function = r.name(nameOrScope)
	}
	if frame.Function == "" {
		frame.Function = anonymous
	}
	if start > 0 { // A file's top level gets no first line, since line 1 would mislead.
		frame.Line = text.lineAt(start)
	}
	return function{frame, text}
}

// readScope returns a function's name and its position in the source. V8 does not
// export this layout. After the names and the details of its captured variables, a
// function's scope has its name, a slot number and the name that was inferred for
// it. The position follows, or since Node 23 comes before the variables.
func (r *Runtime) readScope(scope uint64, sourceLength int) (name string, start int) {
	const maxListedNames = 75 // More are kept in one hash table.
	locals := uint64(integer(r.memory.Uint64(scope + r.scopeLocalCount)))
	names := locals
	if locals >= maxListedNames {
		names = 1
	}
	rest := scope + r.scopeVariables + 8*(names+locals)
	position := rest + 3*8
	if afterCount := r.scopeLocalCount + 8; r.scopeVariables > afterCount {
		position = scope + afterCount
	} else if integer(r.memory.Uint64(rest+8)) == sourceLength && sourceLength > 0 {
		return "", 0 // a module's top level, whose position comes at once
	}
	first, last := r.memory.Uint64(position), r.memory.Uint64(position+8)
	if isObject(first) || isObject(last) || integer(first) <= 0 || integer(last) < integer(first) {
		return "", 0
	}
	name = r.name(r.memory.Uint64(rest))
	if name == "" {
		name = r.name(r.memory.Uint64(rest + 2*8))
	}
	return name, integer(first)
}

func (r *Runtime) name(text uint64) string {
	const maxName = 1024
	return string(utf16.Decode(r.units(text, maxName, 0)))
}

func (r *Runtime) source(text uint64) source {
	const maxSource = 16 << 20
	s, known := r.sources[text]
	if !known {
		units := r.units(text, maxSource, 0)
		s.length = len(units)
		for at, unit := range units {
			if unit == '\n' {
				s.newlines = append(s.newlines, at)
			}
		}
		r.sources[text] = s
	}
	return s
}

// units reads the start of a string. It gives nothing for one that is kept outside
// V8's heap, as the source of Node's own modules is.
func (r *Runtime) units(text uint64, limit, depth int) (units []uint16) {
	const maxDepth = 16
	kind := r.typeOf(text)
	if kind >= r.firstNotString || depth > maxDepth || limit <= 0 {
		return nil
	}
	length := min(r.memory.Int32(text+r.length), limit)
	switch kind & r.shapeMask {
	case r.thin:
		return r.units(r.memory.Uint64(text+r.actual), length, depth+1)
	case r.joined:
		units = r.units(r.memory.Uint64(text+r.first), length, depth+1)
		return append(units, r.units(r.memory.Uint64(text+r.second), length-len(units), depth+1)...)
	case r.sliced:
		offset := max(integer(r.memory.Uint64(text+r.sliceOffset)), 0)
		units = r.units(r.memory.Uint64(text+r.sliceParent), offset+length, depth+1)
		return units[min(offset, len(units)):]
	case r.flat:
		if kind&r.encodingMask == r.oneByte {
			for _, b := range r.memory.Bytes(text+r.chars, length) {
				units = append(units, uint16(b))
			}
			return units
		}
		for data := r.memory.Bytes(text+r.chars, 2*length); len(data) >= 2; data = data[2:] {
			units = append(units, binary.LittleEndian.Uint16(data))
		}
	}
	return units
}
