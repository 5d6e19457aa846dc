//go:build linux

package node

import (
	"encoding/binary"
	"math/bits"
)

// bytecodeLayout has the offsets that lead from an interpreted frame to its position in the source.
type bytecodeLayout struct {
	frameBytecode, frameOffset  uint64
	bytecodeType, firstBytecode uint64
	bytecodePositions           uint64
}

// The offsets in an array, from a tagged pointer.
const arrayLength, arrayData = 8 - 1, 16 - 1

// newBytecodeLayout takes a function that returns one of V8's constants, or 0.
func newBytecodeLayout(constant func(names ...string) uint64) bytecodeLayout {
	l := bytecodeLayout{
		frameBytecode: constant("off_fp_bytecode_array"), frameOffset: constant("off_fp_bytecode_offset"),
		bytecodeType: constant("type_BytecodeArray"), firstBytecode: constant("class_BytecodeArray__data") - 1,
		bytecodePositions: arrayLength + 3*8, // after the constants and the handlers
	}
	if wrapper := constant("class_BytecodeArray__wrapper"); wrapper != 0 { // since Node 22
		l.bytecodePositions = wrapper - 1 + 8
	}
	return l
}

// interpretedPosition returns how far into its script an interpreted frame is, or unknownPosition.
func (r *Runtime) interpretedPosition(fp uint64) int {
	bytecode, slot := r.memory.Uint64(fp+r.frameBytecode), r.memory.Uint64(fp+r.frameOffset)
	if r.typeOf(bytecode) != r.bytecodeType || isObject(slot) {
		return unknownPosition
	}
	// The first step in a table for bytecode is 0, so its byte has only the flags. Node 26 has one more than 24.
	const withOneFlag, withTwoFlags = 0b1, 0b10
	table := r.bytesOf(r.memory.Uint64(bytecode + r.bytecodePositions))
	if len(table) == 0 || table[0] != withOneFlag && table[0] != withTwoFlags {
		return unknownPosition
	}
	r.flagBits = bits.Len8(table[0])
	position, _ := positionIn(table, r.flagBits, integer(slot)-int(r.firstBytecode))
	return position.offset()
}

// bytesOf returns the contents of an array of bytes.
func (r *Runtime) bytesOf(array uint64) []byte {
	const maxLength = 4 << 20
	if !isObject(array) {
		return nil
	}
	return r.memory.Bytes(array+arrayData, min(integer(r.memory.Uint64(array+arrayLength)), maxLength))
}

// sourcePosition is a flag, then 30 bits of offset and 16 of an inlined call's number. Both are counted from 1.
type sourcePosition int64

// unknownPosition is the offset of the zero sourcePosition.
const unknownPosition = -1

func (p sourcePosition) offset() int   { return int(p>>1&(1<<30-1)) - 1 }
func (p sourcePosition) inlining() int { return int(p>>31&(1<<16-1)) - 1 }

// positionIn looks up an offset in a function's code. The table is pairs of varints:
// a step in the code above some flags, and a step in the source.
func positionIn(table []byte, flagBits, offset int) (position sourcePosition, found bool) {
	at := int64(-1) // The function's entry comes before its first instruction.
	for len(table) > 0 {
		step, n := binary.Uvarint(table)
		if n <= 0 {
			return 0, false
		}
		move, m := binary.Varint(table[n:])
		if m <= 0 {
			return 0, false
		}
		at += int64(step >> flagBits)
		if at > int64(offset) {
			break
		}
		position, found, table = position+sourcePosition(move), true, table[n+m:]
	}
	return position, found
}
