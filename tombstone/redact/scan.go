package redact

import (
	"strings"
	"sync"
)

// triggerLen is how many of a literal's first bytes the index looks at.
const triggerLen = 3

// index finds, in one pass, the places where any of many literals may start.
// It is a hash table that ignores case, so the caller must compare each candidate.
type index struct {
	next  []int32               // for each literal, the next one in its slot, counted as in first
	first [1 << indexBits]int32 // for each slot, the number of its first literal plus one; 0 for none
	// marks has a bit for each of the hashes that share a slot, so that few places get as far as next.
	marks [1 << indexBits]uint32
}

const (
	indexBits = 11
	markBits  = 5
)

// shiftIn adds a byte, folded to lower case, to a window on the latest ones.
func shiftIn(window uint32, c byte) uint32 { return window<<8 | uint32(c|0x20) }

// hash drops all but the last triggerLen bytes of window and spreads them over the index.
func hash(window uint32) (slot, mark uint32) {
	spread := (window << 8) * 0x9e3779b1 >> (32 - indexBits - markBits)
	return spread >> markBits, spread % (1 << markBits)
}

// add gives literal the next number.
func (x *index) add(literal string) {
	var window uint32
	for i := range triggerLen {
		window = shiftIn(window, literal[i])
	}
	slot, mark := hash(window)
	x.next = append(x.next, x.first[slot])
	x.first[slot] = int32(len(x.next))
	x.marks[slot] |= 1 << mark
}

// each calls try with the number and position of every literal that may be in text.
func (x *index) each(text string, try func(literal, at int)) {
	for at, slot := x.candidate(text, 0); at >= 0; at, slot = x.candidate(text, at+1) {
		for n := x.first[slot]; n != 0; n = x.next[n-1] {
			try(int(n-1), at)
		}
	}
}

// candidate returns the first position, starting at from, where a literal may
// be, and its slot; or -1. Most of the time of a scan is spent here.
func (x *index) candidate(text string, from int) (at int, slot uint32) {
	if from+triggerLen > len(text) {
		return -1, 0
	}
	window, marks := shiftIn(shiftIn(0, text[from]), text[from+1]), &x.marks
	for i, c := range []byte(text[from+triggerLen-1:]) {
		window = shiftIn(window, c)
		if slot, mark := hash(window); marks[slot]&(1<<mark) != 0 {
			return from + i, slot
		}
	}
	return -1, 0
}

// ruleIndex numbers the triggers of tokens, contexts and tools in that order.
var ruleIndex struct {
	sync.Once
	index
}

const (
	firstContext = len(tokens)
	firstTool    = firstContext + len(contexts)
	ruleCount    = firstTool + len(tools)
)

func buildRuleIndex() {
	ruleIndex.next = make([]int32, 0, ruleCount)
	for i := range tokens {
		ruleIndex.add(tokens[i].prefix)
	}
	for i := range contexts {
		ruleIndex.add(contexts[i].trigger)
	}
	for i := range tools {
		ruleIndex.add(tools[i].program)
	}
}

// scanner collects the secrets of one text.
type scanner struct {
	text    string
	found   []span
	encoded []span // base64 that is a secret if it holds one
}

func (s *scanner) add(start, end int, kind string) {
	if start < end {
		s.found = append(s.found, span{start, end, kind})
	}
}

// scan returns the secrets of text in any order. It looks through as many as
// depth layers of escaping.
func scan(text string, depth int, known ...*knownValues) []span {
	s := scanner{text: text}
	s.applyRules()
	s.bareLogins() // an @ is too short for the index
	for _, values := range known {
		values.find(&s)
	}
	if depth > 0 {
		s.scanEscapedLines(depth-1, known)
		s.scanEncoded(depth - 1)
		s.scanWrappedLines(depth-1, known)
	}
	return s.found
}

// applyRules tries each rule where its trigger occurs. A rule answers with how
// far it has dealt with the text and is not tried again before there, which
// keeps the scan linear however often a trigger is repeated.
func (s *scanner) applyRules() {
	ruleIndex.Do(buildRuleIndex)
	var resume [ruleCount]int
	ruleIndex.each(s.text, func(rule, at int) {
		if at < resume[rule] {
			return
		}
		rest := s.text[at:]
		switch {
		case rule < firstContext:
			if t := &tokens[rule]; strings.HasPrefix(rest, t.prefix) {
				resume[rule] = t.find(s, at)
			}
		case rule < firstTool:
			if c := &contexts[rule-firstContext]; hasPrefixFold(rest, c.trigger) {
				resume[rule] = c.find(s, at)
			}
		default:
			if t := &tools[rule-firstTool]; strings.HasPrefix(rest, strings.TrimSpace(t.program)) {
				resume[rule] = t.find(s, at)
			}
		}
	})
}
