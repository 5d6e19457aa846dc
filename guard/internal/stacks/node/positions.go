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
	positionTable               uint64
}

// The offsets in an array of bytes or of bytecode, from a tagged pointer.
const arrayLength, arrayData = 8 - 1, 16 - 1

// position returns how far into its script an interpreted frame is, or false if that is not known.
func (r *Runtime) position(fp uint64) (int, bool) {
	const maxTable = 4 << 20
	bytecode, slot := r.memory.Uint64(fp+r.frameBytecode), r.memory.Uint64(fp+r.frameOffset)
	if r.typeOf(bytecode) != r.bytecodeType || isObject(slot) {
		return 0, false
	}
	table := r.memory.Uint64(bytecode + r.positionTable)
	if !isObject(table) {
		return 0, false
	}
	entries := r.memory.Bytes(table+arrayData, min(r.lengthOf(table), maxTable))
	return positionIn(entries, integer(slot)-int(r.firstBytecode), r.lengthOf(bytecode))
}

func (r *Runtime) lengthOf(array uint64) int { return integer(r.memory.Uint64(array + arrayLength)) }

// positionIn looks an offset up in the table of a function's bytecode. The table is
// pairs of varints: a step in the bytecode above some flags, and a step in the source.
func positionIn(table []byte, offset, bytecodeLength int) (position int, found bool) {
	// The first step is 0, so its byte has only the flags. Node 26 has one more than 24.
	const withOneFlag, withTwoFlags = 0b1, 0b10
	if len(table) == 0 || table[0] != withOneFlag && table[0] != withTwoFlags {
		return 0, false
	}
	flagBits := bits.Len8(table[0])
	at, source := int64(-1), int64(0) // The function's entry comes before its first instruction.
	for len(table) > 0 {
		step, n := binary.Uvarint(table)
		if n <= 0 {
			return 0, false
		}
		move, m := binary.Varint(table[n:])
		at, source = at+int64(step>>flagBits), source+move
		if m <= 0 || at >= int64(bytecodeLength) {
			return 0, false
		}
		if at <= int64(offset) {
			position, found = int(source>>1)-1, true // after a flag, and counted from 1
		}
		table = table[n+m:]
	}
	return position, found && offset < bytecodeLength
}
