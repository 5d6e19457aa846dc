package trace

import (
	"encoding/binary"
	"sync"
)

// A tier is a class of reports that compete only with each other for room in a
// Recorder, so that no number of logged errors can push out a crash.
type tier uint8

const (
	tierLine  tier = 1 << iota // an error line
	tierTrace                  // a stack trace, which may have been handled
	tierFatal                  // a crash, a compiler's error or a failed test

	tierCount      = 3
	allTiers  tier = 1<<tierCount - 1
)

const maxLatest = 3

// latestKept returns how many of the latest pages are kept for the nth tier.
func latestKept(n int) int { return [tierCount]int{1, maxLatest, 2}[n] }

// The search looks at one four-byte gram in every four bytes. Wherever a clue
// of seven bytes falls, one of its first four grams is looked at.
const (
	gramSize    = 4
	minKeptClue = 2*gramSize - 1
	slotBits    = 14
)

// A clueIndex finds any of the formats' kept clues in one pass.
type clueIndex struct {
	tiers [1 << slotBits]tier   // of the grams that hash to each slot
	last  [1 << slotBits]uint16 // the newest of those grams, counting from 1
	grams []gram
}

// A gram is four bytes of a clue.
type gram struct {
	clue
	offset   int
	previous uint16 // in the same slot
}

func slotOf(fourBytes uint32) uint32 { return fourBytes * 0x9E3779B1 >> (32 - slotBits) }

var (
	keptCluesOnce  sync.Once
	keptCluesIndex *clueIndex
)

// keptClues builds the index when some output first outgrows a tail.
func keptClues() *clueIndex {
	keptCluesOnce.Do(func() {
		x := new(clueIndex)
		for _, f := range formats {
			for _, c := range f.clues() {
				for offset := 0; c.keep != 0 && offset < gramSize; offset++ {
					slot := slotOf(binary.LittleEndian.Uint32([]byte(c.text[offset:])))
					x.grams = append(x.grams, gram{c, offset, x.last[slot]})
					x.last[slot] = uint16(len(x.grams))
					x.tiers[slot] |= c.keep
				}
			}
		}
		keptCluesIndex = x
	})
	return keptCluesIndex
}

// tiersIn returns which of the wanted tiers have a clue in buf[from:to].
func (x *clueIndex) tiersIn(buf []byte, from, to int, wanted tier) (found tier) {
	const stride = 4 * gramSize
	to = min(to+gramSize, len(buf))
	for at := from; at < to && wanted != 0; at += stride {
		at += x.skip(buf[at:to], wanted)
		for i := at; i < at+stride && i+gramSize <= len(buf); i += gramSize {
			slot := slotOf(binary.LittleEndian.Uint32(buf[i:]))
			if x.tiers[slot]&wanted == 0 {
				continue
			}
			for n := x.last[slot]; n != 0; n = x.grams[n-1].previous {
				g := &x.grams[n-1]
				start := i - g.offset
				if end := start + len(g.text); start >= 0 && end <= len(buf) &&
					buf[end-1] == g.text[len(g.text)-1] && string(buf[start:end]) == g.text {
					found |= g.keep & wanted
					wanted &^= g.keep
				}
			}
		}
	}
	return found
}

// skip returns how many bytes, in steps of four grams, hold no wanted gram.
// Nearly all of a Recorder's time is spent here.
func (x *clueIndex) skip(b []byte, wanted tier) int {
	tiers, at := &x.tiers, 0
	for ; at <= len(b)-16; at += 16 {
		step := b[at : at+16 : at+16]
		if (tiers[slotOf(binary.LittleEndian.Uint32(step))]|tiers[slotOf(binary.LittleEndian.Uint32(step[4:]))]|
			tiers[slotOf(binary.LittleEndian.Uint32(step[8:]))]|tiers[slotOf(binary.LittleEndian.Uint32(step[12:]))])&wanted != 0 {
			break
		}
	}
	return at
}
