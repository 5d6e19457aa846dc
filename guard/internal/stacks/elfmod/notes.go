//go:build linux

package elfmod

import (
	"encoding/binary"
	"iter"

	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/target"
)

// Note is one entry of an ELF note segment.
type Note struct {
	Owner string
	Type  uint32
	Data  []byte
}

// Notes yields the notes in a segment, up to the first that is cut short.
func Notes(segment []byte) iter.Seq[Note] {
	const headerSize = 12
	padded := func(size uint32) uint64 { return (uint64(size) + 3) &^ 3 }
	return func(yield func(Note) bool) {
		for rest := segment; len(rest) >= headerSize; {
			start, size := headerSize+padded(binary.LittleEndian.Uint32(rest)), binary.LittleEndian.Uint32(rest[4:])
			end := start + padded(size)
			if end > uint64(len(rest)) || !yield(Note{target.CString(rest[headerSize:start]), binary.LittleEndian.Uint32(rest[8:]), rest[start:][:size]}) {
				return
			}
			rest = rest[end:]
		}
	}
}
