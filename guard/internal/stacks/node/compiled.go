//go:build linux

package node

import "encoding/binary"

// codeLayout has the offsets that lead from an instruction of optimised code to its position in the source.
type codeLayout struct {
	// streamType is the type of the object that holds the instructions. Up to Node 18 that is the Code itself.
	streamType, codeType, firstInstruction uint64
	deoptimization, codePositions          uint64 // in a Code
	inliningIndex, literalsIndex           uint64 // in its deoptimization data, or 0
}

// newCodeLayout takes a function that returns one of V8's constants, or 0.
func newCodeLayout(constant func(names ...string) uint64) codeLayout {
	l := codeLayout{
		streamType: constant("type_InstructionStream"), codeType: constant("type_Code"),
		firstInstruction: constant("class_InstructionStream__instruction_start") - 1,
		deoptimization:   constant("class_Code__deoptimization_data") - 1,
		inliningIndex:    constant("DeoptimizationDataInliningPositionsIndex"),
		literalsIndex:    constant("DeoptimizationDataLiteralArrayIndex"),
	}
	if wrapper := constant("class_Code__wrapper"); wrapper != 0 { // since Node 22
		l.deoptimization = wrapper - 1 - 2*8
	} else if l.streamType == 0 {
		l.streamType, l.firstInstruction, l.deoptimization = l.codeType, constant("class_Code__instruction_start")-1, 2*8-1
	}
	l.codePositions = l.deoptimization + 8
	return l
}

// call is a position in a function, which is known by its shared part.
type call struct {
	shared   uint64
	position int
}

// compiledCalls returns where an instruction is in a function, after where it is in
// those that were inlined there. The code of V8's first compiler gives none.
func (r *Runtime) compiledCalls(shared, pc uint64) (calls []call) {
	const maxInlined, inliningSize, weakBit = 64, 16, 2
	stream := r.streamAt(pc)
	code := stream
	if r.streamType != r.codeType {
		code = r.memory.Uint64(stream + 8 - 1)
	}
	data := r.memory.Uint64(code + r.deoptimization)
	if r.typeOf(code) != r.codeType || !isObject(data) || r.typeOf(data) == r.bytecodeType || r.flagBits == 0 {
		return nil
	}
	position, found := positionIn(r.bytesOf(r.memory.Uint64(code+r.codePositions)), r.flagBits, int(pc-stream-r.firstInstruction))
	if !found {
		return nil
	}
	element := func(array, index uint64) uint64 { return r.memory.Uint64(array + arrayData + 8*index) }
	for position.inlining() >= 0 {
		if r.inliningIndex == 0 || len(calls) == maxInlined {
			return nil
		}
		// An inlining is the position of the call, and the callee's index among the literals. That is -1 for a recursion.
		inlining, callee := element(data, r.inliningIndex)+arrayData+inliningSize*uint64(position.inlining()), shared
		if index := r.memory.Int32(inlining + 8); index >= 0 {
			callee = element(element(data, r.literalsIndex), uint64(index)) &^ weakBit
		}
		if r.typeOf(callee) != r.sharedType {
			return nil
		}
		calls, position = append(calls, call{callee, position.offset()}), sourcePosition(r.memory.Uint64(inlining))
	}
	return append(calls, call{shared, position.offset()})
}

// streamAt returns the object that holds an instruction, or 0. It is the nearest before it.
func (r *Runtime) streamAt(pc uint64) uint64 {
	const pageSize, maxCode, addressBits = 4096, 1 << 20, 48
	for end := pc &^ 7; pc-end < maxCode; {
		start := (end - 1) &^ (pageSize - 1)
		page := r.memory.Bytes(start, int(end-start))
		if len(page) != int(end-start) {
			break
		}
		for at := len(page) - 8; at >= 0; at -= 8 {
			// An object starts with a pointer, which few instructions look like.
			word, object := binary.LittleEndian.Uint64(page[at:]), start+uint64(at)+1
			if word&7 == 1 && word>>addressBits == 0 && r.typeOf(object) == r.streamType {
				return object
			}
		}
		end = start
	}
	return 0
}
