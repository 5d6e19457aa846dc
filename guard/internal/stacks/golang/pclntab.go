//go:build linux

package golang

import (
	"encoding/binary"
	"sort"

	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/target"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// table is the runtime's own table of functions, which stripping leaves in
// place. debug/gosym reads it too, but knows neither frame sizes nor inlining.
type table struct {
	names, unitFiles, files, values, functions []byte
	funcData                                   []byte // what a function's data offsets count from
	count                                      int
	text                                       uint64
	quantum                                    uint64 // the size of the shortest instruction
}

// function is the runtime's _func record, with what follows it.
type function struct {
	*table
	entry  uint64
	record []byte
}

// The offsets of a record's fields.
const (
	nameField, frameSizeField, fileField, lineField = 4, 16, 20, 24
	tableCountField, unitField, dataCountField      = 28, 32, 43
	recordSize                                      = 44
)

func (t *table) functionAt(pc uint64) (function, bool) {
	start := func(i int) uint64 { return t.text + uint64(binary.LittleEndian.Uint32(t.functions[8*i:])) }
	i := sort.Search(t.count+1, func(i int) bool { return start(i) > pc }) - 1
	if i < 0 || i == t.count {
		return function{}, false
	}
	return function{t, start(i), t.functions[binary.LittleEndian.Uint32(t.functions[8*i+4:]):]}, true
}

func (f function) field(offset int) uint32 { return binary.LittleEndian.Uint32(f.record[offset:]) }
func (f function) name() string            { return target.CString(f.names[f.field(nameField):]) }

// value looks pc up in the table that a field points to, or returns -1. Such a
// table is pairs of varints: a change of the value, and for how many instructions it holds.
func (f function) value(field int, pc uint64) int {
	if f.field(field) == 0 {
		return -1
	}
	data, value := f.values[f.field(field):], -1
	for end := f.entry; ; {
		change, n := binary.Varint(data)
		if n <= 0 || change == 0 && end != f.entry {
			return -1
		}
		length, m := binary.Uvarint(data[n:])
		data, value, end = data[n+m:], value+int(change), end+length*f.quantum
		if pc < end {
			return value
		}
	}
}

// frames returns the calls at pc, the inlined ones first.
func (f function) frames(pc uint64) (frames []tombstone.Frame) {
	const indexTable, treeData, callSize, maxInlined = 2, 3, 16, 64
	tables := int(f.field(tableCountField))
	for tables > indexTable && f.record[dataCountField] > treeData && len(frames) < maxInlined {
		tree, index := f.field(recordSize+4*tables+4*treeData), f.value(recordSize+4*indexTable, pc)
		if index < 0 || tree == ^uint32(0) {
			break
		}
		call := f.funcData[int(tree)+index*callSize:]
		frame := f.frame(target.CString(f.names[binary.LittleEndian.Uint32(call[4:]):]), pc)
		frame.Inlined = true
		frames, pc = append(frames, frame), f.entry+uint64(binary.LittleEndian.Uint32(call[8:]))
	}
	return append(frames, f.frame(f.name(), pc))
}

func (f function) frame(name string, pc uint64) tombstone.Frame {
	frame := tombstone.Frame{Function: withoutTypeArguments(name), Line: max(f.value(lineField, pc), 0), Own: true}
	if file := f.value(fileField, pc); file >= 0 {
		if at := binary.LittleEndian.Uint32(f.unitFiles[4*(int(f.field(unitField))+file):]); at != ^uint32(0) {
			frame.File = target.CString(f.files[at:])
		}
	}
	return frame
}
