package trace

import (
	"iter"
	"slices"
	"strings"
	"sync"
)

// A clueLine is the number of a format and the index of a line that holds one
// of its clues. Such values sort by format, and then by line.
type clueLine uint64

func newClueLine(format, index int) clueLine { return clueLine(format)<<32 | clueLine(index) }

func (c clueLine) format() int { return int(c >> 32) }
func (c clueLine) index() int  { return int(uint32(c)) }

// linesWithClues yields the number of each format that has a clue in some of the
// lines, and those lines. It reads them once for all of the formats.
func linesWithClues(lines []string) iter.Seq2[int, []clueLine] {
	allCluesOnce.Do(allClues.build)
	found := make([]clueLine, 0, len(lines))
	for i, line := range lines {
		found = allClues.appendFound(found, line, i)
	}
	slices.Sort(found)
	return func(yield func(int, []clueLine) bool) {
		for rest := found; len(rest) > 0; {
			format := rest[0].format()
			end, _ := slices.BinarySearch(rest, newClueLine(format+1, 0))
			if !yield(format, rest[:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

const pairBits = 12

// A pairIndex knows each clue by two neighbouring bytes of it. The Recorder's
// index is quicker, but only for clues that are long.
type pairIndex struct {
	first [1 << pairBits]uint16 // for each slot, the number of its first clue plus one; 0 for none
	clues []pairedClue
	short []pairedClue // of one byte
}

type pairedClue struct {
	text   string
	format uint16
	pairAt uint16 // where in text its pair ends
	next   uint16 // the next clue in the slot, counted as in first
}

var (
	allCluesOnce sync.Once
	allClues     pairIndex
)

func pairSlot(a, b byte) uint32 { return (uint32(a)<<8 | uint32(b)) * 0x9E3779B1 >> (32 - pairBits) }

func (x *pairIndex) build() {
	x.clues = make([]pairedClue, 0, 5*len(formats))
	for n, f := range formats {
		for _, c := range f.clues() {
			paired := pairedClue{text: c.text, format: uint16(n)}
			switch {
			case strings.Contains(c.text, "\n"): // for the Recorder alone
			case len(c.text) == 1:
				x.short = append(x.short, paired)
			default:
				at := rarestPair(c.text)
				first := &x.first[pairSlot(c.text[at-1], c.text[at])]
				paired.pairAt, paired.next = uint16(at), *first
				x.clues = append(x.clues, paired)
				*first = uint16(len(x.clues))
			}
		}
	}
}

// rarestPair returns the end of the pair of bytes in text that everyday output has least often.
func rarestPair(text string) int {
	const commonestFirst = " etoraisnlcd.pum/:-_0f1gh2bv"
	rarity := func(c byte) int { return min(int(uint8(strings.IndexByte(commonestFirst, c))), len(commonestFirst)) }
	at, most := 1, 0
	for i := 1; i < len(text); i++ {
		if unusual := (1 + rarity(text[i-1])) * (1 + rarity(text[i])); unusual > most {
			at, most = i, unusual
		}
	}
	return at
}

// appendFound adds a line, which has the given index, once for each format with a clue in it.
func (x *pairIndex) appendFound(found []clueLine, line string, index int) []clueLine {
	before := len(found)
	add := func(c *pairedClue) {
		if hit := newClueLine(int(c.format), index); !slices.Contains(found[before:], hit) {
			found = append(found, hit)
		}
	}
	for i := range x.short {
		if c := &x.short[i]; strings.IndexByte(line, c.text[0]) >= 0 {
			add(c)
		}
	}
	for i := 1; i < len(line); i++ {
		for n := x.first[pairSlot(line[i-1], line[i])]; n != 0; {
			c := &x.clues[n-1]
			if start := i - int(c.pairAt); start >= 0 && line[start] == c.text[0] && strings.HasPrefix(line[start:], c.text) {
				add(c)
			}
			n = c.next
		}
	}
	return found
}
