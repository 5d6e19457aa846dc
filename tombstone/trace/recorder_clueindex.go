package trace

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/fatal-guard/fatal-guard/internal/base/cilog"
)

// A tier is a class of reports that compete only with each other for room in a
// Recorder, so that no number of logged errors can push out a crash.
type tier uint8

const (
	tierLine  tier = 1 << iota // an error line
	tierTrace                  // a stack trace, which may have been handled
	tierTest                   // what may be a failed test of a runner that no format knows
	tierFatal                  // a crash, a compiler's error or a failed test
	tierMask                   // no report, but a command to hide a secret: every one is kept

	tierCount      = 4 // of reports
	allTiers  tier = 1<<tierCount - 1
)

const maxLatest = 3

// latestKept returns how many of the latest pages are kept for the nth tier.
func latestKept(n int) int { return [tierCount]int{1, maxLatest, 1, 2}[n] }

// The search looks at one four-byte gram in every four bytes. Each clue is known
// by a key, seven of its bytes: wherever those fall, one of their four grams is
// looked at. Only then are the keys that could hold that gram looked up.
const (
	gramSize    = 4
	minKeptClue = 2*gramSize - 1
	gramBits    = 16
	keyBits     = 14 // keys are seldom looked up, and each page of a table costs a fault
)

// A clueIndex finds any of the formats' kept clues in one pass.
type clueIndex struct {
	clues []keyedClue         // sorted by key
	grams [1 << gramBits]tier // of the clues with a gram that hashes to each slot
	keys  [1 << keyBits]tier  // the same for keys
}

type keyedClue struct {
	clue
	key   uint64
	keyAt int
}

func gramSlot(b []byte) uint32 { return binary.LittleEndian.Uint32(b) * 0x9E3779B1 >> (32 - gramBits) }

// keyOf returns the first seven of eight bytes.
func keyOf(b []byte) uint64 { return binary.LittleEndian.Uint64(b) << 8 }

func keySlot(key uint64) uint64 { return key * 0x9E3779B97F4A7C15 >> (64 - keyBits) }

var (
	keptCluesOnce  sync.Once
	keptCluesIndex *clueIndex
)

// keptClues builds the index when some output first outgrows a tail.
func keptClues() *clueIndex {
	keptCluesOnce.Do(func() {
		keptCluesIndex = &clueIndex{clues: make([]keyedClue, 0, 4*len(formats))}
		// A fresh page that is read before it is written faults twice, and the second time stops the other cores.
		clear(keptCluesIndex.grams[:])
		clear(keptCluesIndex.keys[:])
		for _, command := range cilog.MaskSpellings() {
			keptCluesIndex.add(clue{text: command, keep: tierMask})
		}
		for _, f := range formats {
			for _, c := range f.clues() {
				if c.keep == 0 {
					continue
				}
				keptCluesIndex.add(c)
				if onTerminal := strings.ReplaceAll(c.text, "\n", "\r\n"); onTerminal != c.text {
					keptCluesIndex.add(clue{text: onTerminal, keep: c.keep})
				}
			}
		}
		slices.SortFunc(keptCluesIndex.clues, func(a, b keyedClue) int { return cmp.Compare(a.key, b.key) })
	})
	return keptCluesIndex
}

func (x *clueIndex) add(c clue) {
	at := rarestKey(c.text)
	var text [minKeptClue + 1]byte
	copy(text[:], c.text[at:])
	for offset := range gramSize {
		x.grams[gramSlot(text[offset:])] |= c.keep
	}
	key := keyOf(text[:])
	x.keys[keySlot(key)] |= c.keep
	x.clues = append(x.clues, keyedClue{c, key, at})
}

// withKey returns the clues that are known by a key.
func (x *clueIndex) withKey(key uint64) []keyedClue {
	from, _ := slices.BinarySearchFunc(x.clues, key, func(c keyedClue, key uint64) int { return cmp.Compare(c.key, key) })
	to := from
	for to < len(x.clues) && x.clues[to].key == key {
		to++
	}
	return x.clues[from:to]
}

// rarestKey returns where a clue has the key that is least like everyday output.
func rarestKey(text string) int {
	everyday := slices.DeleteFunc([]string{
		"erro", "rror", "ror:", "xcept", "    ", "----", "\r\n  ", "\r\n\r\n", "\n  1", "tion", "ion ", "ing ", "able", " to ",
		"test", "Test", "buil", "uild", "unti", "time", "solv", "info", " lin", "Erro",
	}, func(piece string) bool { return !strings.Contains(text, piece) })
	at, most := 0, math.MinInt
	for i := range len(text) - minKeptClue + 1 {
		if unusual := rarity(text[i:i+minKeptClue], everyday); unusual >= most {
			at, most = i, unusual
		}
	}
	return at
}

// rarity guesses how unlike everyday output, of which some pieces are given, a key is.
func rarity(key string, everyday []string) int {
	unusual := 0
	for _, piece := range everyday {
		if strings.Contains(key, piece) {
			unusual -= len(key)
		}
	}
	for i := range len(key) {
		if !isLower(key[i]) && key[i] != ' ' {
			unusual++
		}
	}
	return unusual
}

// step is how many bytes the search takes at a time.
const step = 4 * gramSize

// tiersIn returns which of the wanted tiers have a clue in buf[from:to].
func (x *clueIndex) tiersIn(buf []byte, from, to int, wanted tier) (found tier) {
	to = min(to, len(buf)-window)
	for at := from; wanted != 0; at += step {
		at = x.candidate(buf, at, to, wanted)
		if at >= to {
			break
		}
		for i := at; i < at+step; i++ {
			key := keyOf(buf[i:])
			if x.keys[keySlot(key)]&wanted == 0 {
				continue
			}
			for _, c := range x.withKey(key) {
				if start := i - c.keyAt; start >= 0 && start+len(c.text) <= len(buf) && string(buf[start:start+len(c.text)]) == c.text {
					found |= c.keep & wanted
					wanted &^= c.keep
				}
			}
		}
	}
	return found
}

// window is how many bytes the keys that start within one step cover.
const window = step + 8

// candidate returns the first step from at on in which a wanted key may start,
// or a place at or past to. Nearly all of a Recorder's time is spent here.
func (x *clueIndex) candidate(buf []byte, at, to int, wanted tier) int {
	grams, keys := &x.grams, &x.keys
	for ; at < to; at += step {
		w := (*[window]byte)(buf[at:])
		if (grams[gramSlot(w[3:])]|grams[gramSlot(w[7:])]|grams[gramSlot(w[11:])]|grams[gramSlot(w[15:])])&wanted == 0 {
			continue
		}
		var hits tier
		for i := 0; i < step; i += gramSize {
			if near := (*[gramSize + 7]byte)(w[i:]); grams[gramSlot(near[3:])]&wanted != 0 {
				hits |= keys[keySlot(keyOf(near[:]))] | keys[keySlot(keyOf(near[1:]))] | keys[keySlot(keyOf(near[2:]))] | keys[keySlot(keyOf(near[3:]))]
			}
		}
		if hits&wanted != 0 {
			break
		}
	}
	return at
}
