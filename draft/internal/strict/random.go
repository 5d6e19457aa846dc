package strict

import (
	_ "embed"
	"strings"

	"github.com/fatal-guard/fatal-guard/draft/internal/vocabulary"
)

// A value is random if chance explains its characters better than language does.
// Each run of letters and digits gets a score: the bits that it takes to spell
// it as words and numbers, less the bits that it takes as random characters.
// Names score well below zero, and generated values well above.

// trigrams holds the cost of each letter after two others, in eighths of a bit.
// The symbols are the edge of a word and then a to z.
//
//go:embed trigrams.bin
var trigrams string

const (
	shortestRandom = 8
	// randomScore is where a value is taken for random: chance explains it 2^14 times better.
	randomScore = 14
	// wordBreakCost is what a name pays for a change of case or between letters and digits.
	wordBreakCost = 3
)

// wordCost returns the bits that it takes to spell a word or a number in a name.
func wordCost(word string) float64 {
	if isDigit(word[0]) {
		if isCommonNumber(word) {
			return 6
		}
		return 3 + 4*float64(len(word))
	}
	const symbols = 27
	eighths, context := 0, 0
	for i := range len(word) {
		context = context*symbols + int(word[i]|0x20-'`')
		eighths += int(trigrams[context])
		context %= symbols * symbols
	}
	cost := float64(eighths+int(trigrams[context*symbols])) / 8
	if len(word) <= 5 { // an abbreviation may be any letters
		cost = min(cost, 5+5.5*float64(len(word)))
	}
	if isUpper(word[0]) {
		cost++
	}
	return cost
}

// bitsPerCharacter returns the entropy of the smallest usual alphabet that holds run.
func bitsPerCharacter(run string) float64 {
	var lower, upper, digit bool
	for i := range len(run) {
		lower, upper, digit = lower || isLower(run[i]), upper || i > 0 && isUpper(run[i]), digit || isDigit(run[i])
	}
	switch {
	case lower && upper:
		return 5.9
	case digit:
		return 5.2
	}
	return 4.7
}

// runScore returns the score of a run, or of its most random stretch of words if
// that is enough by itself: a generated value may have a readable prefix.
func runScore(run string) float64 {
	switch {
	case all(run, isDigit), isCode(run):
		return 0
	case isDigest(run):
		return 2 * randomScore
	}
	bits := bitsPerCharacter(run)
	var total, stretch, best float64
	for at, word := range vocabulary.Words(run) {
		score := wordCost(word) - bits*float64(len(word))
		if at > 0 {
			score += wordBreakCost
		}
		total, stretch = total+score, max(stretch+score, 0)
		best = max(best, stretch)
	}
	switch {
	case best >= 2*randomScore:
		return best
	case len(run) < 3 || total >= randomScore || !all(run[1:], isLower):
		return total
	case isFamiliar(run):
		return -randomScore
	}
	return total - randomScore/2 // few pieces of a generated value are all in lower case
}

// isCode recognises the notations that only look random.
func isCode(run string) bool {
	capitals := skip(run, 0, isUpper)
	switch {
	case strings.HasPrefix(run, "0x"): // an address in memory
		return len(run) <= 18 && all(run[2:], isHex)
	case capitals > 0 && capitals < len(run) && all(run[capitals:], isDigit): // TS2345
		return capitals <= 8 && len(run)-capitals <= 6
	case !isDigit(run[0]):
		return strings.HasPrefix(run, "ZN") && isDigit(byteAt(run, 2)) // a mangled C++ name
	case len(run) <= 5 && strings.ToUpper(run) == run: // 42S02
		return true
	}
	return strings.Trim(run, "0123456789hmsTZ") == "" // 8m11s, 20270102T0705Z
}

// isDigest reports whether run is hexadecimal, and long enough to be a hash, an id or a key.
func isDigest(run string) bool {
	run = strings.TrimPrefix(run, "0x")
	if len(run) < shortestRandom || !all(run, isHex) {
		return false
	}
	return len(run) >= 12 || !all(run, isLetter)
}

// A run is letters and digits between other characters.
type run struct {
	start, end int
	score      float64
}

// isWord reports whether a run is clearly no piece of a random value beside it.
func (r run) isWord() bool { return r.end-r.start >= 3 && r.score < -1 }

func (s *scanner) findRandom() {
	var storage [32]run
	for at := 0; at < len(s.text); at++ {
		end := skip(s.text, at, func(c byte) bool { return c > ' ' && c < 0x7f && c != '"' && c != '\'' })
		if end-at >= shortestRandom {
			s.findRandomIn(s.runs(storage[:0], at, end))
		}
		at = end
	}
}

// runs appends the runs of text[at:end]. Markers and escapes such as %2F and \n lie between runs.
func (s *scanner) runs(runs []run, at, end int) []run {
	text := s.text[:end]
	for at < end {
		switch c := text[at]; {
		case c == '[' && markerLen(text[at:]) > 0:
			s.findRandomIn(runs)
			runs = runs[:0]
			at += markerLen(text[at:])
		case c == '%' && oneOf("02345", byteAt(text, at+1)) && isHex(byteAt(text, at+2)):
			at += len("%2F")
		case c == '\\' && oneOf("nrt", byteAt(text, at+1)):
			at += len(`\n`)
		case !isAlnum(c):
			at++
		case uuidLen(text[at:]) > 0:
			runs = append(runs, run{at, at + uuidLen(text[at:]), 2 * randomScore})
			at = runs[len(runs)-1].end
		default:
			stop := skip(text, at, isAlnum)
			runs = append(runs, run{at, stop, runScore(text[at:stop])})
			at = stop
		}
	}
	return runs
}

func uuidLen(text string) int {
	const form = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"
	for i := range len(form) {
		if c := byteAt(text, i); form[i] == '-' && c != '-' || form[i] == 'x' && !isHex(c) {
			return 0
		}
	}
	return len(form)
}

// findRandomIn records each stretch of neighbouring runs whose scores add up to
// a random value. Base64 and generated passwords have punctuation in them.
func (s *scanner) findRandomIn(runs []run) {
	s.findNoiseIn(runs)
	for first := 0; first < len(runs); first++ {
		if runs[first].score <= 0 {
			continue
		}
		last, sum, best := first, runs[first].score, runs[first].score
		for next := first + 1; next < len(runs) && sum > 0 && sum > best-randomScore && !s.isExtension(runs[next]); next++ {
			sum += separatorScore(s.text[runs[next-1].end:runs[next].start]) + runs[next].score
			if sum > best {
				last, best = next, sum
			}
		}
		if best >= randomScore && runs[last].end-runs[first].start >= shortestRandom {
			first, last = s.widen(runs, first, last)
			s.add(runs[first].start, s.paddingEnd(runs[last].end), kindRandom)
		}
		first = last
	}
}

func (s *scanner) isExtension(r run) bool {
	return s.text[r.start-1] == '.' && r.end-r.start <= 4 && all(s.text[r.start:r.end], isLower) && !inToken(byteAt(s.text, r.end))
}

// findNoiseIn records what a password generator makes of all of ASCII. That has
// runs too short to score, but no words, both cases, and all kinds of punctuation.
func (s *scanner) findNoiseIn(runs []run) {
	const longWord = 4
	for first := 0; first < len(runs); first++ {
		last, letters := first-1, 0
		for ; last+1 < len(runs); last++ {
			next := runs[last+1]
			if next.isWord() && next.end-next.start >= longWord || isCode(s.text[next.start:next.end]) && next.end-next.start > longWord {
				break
			}
			if !all(s.text[next.start:next.end], isDigit) {
				letters += next.end - next.start
			}
		}
		if last > first {
			if start, end := runs[first].start, runs[last].end; 2*letters >= end-start && isNoise(s.text[start:end]) {
				s.add(start, end, kindRandom)
			}
		}
		first = last + 1
	}
}

func isNoise(text string) bool {
	kinds := 0
	for _, punctuation := range [...]string{"!", "#", "$", "%", "&", "*", "?", "@", "^", "~", "|", ";", "=", "+", ",", "()", "[]", "{}", "<>"} {
		if strings.ContainsAny(text, punctuation) {
			kinds++
		}
	}
	if len(text) < shortestRandom || kinds < 2 {
		return false
	}
	m := makeupOf(text)
	return m.upper && m.lower && 8*m.familiar < len(text)
}

// separatorScore is negative for the punctuation that names, paths and code are full of.
func separatorScore(separator string) (score float64) {
	for i := range len(separator) {
		if oneOf("!#$%&*+?@^~", separator[i]) {
			score++
		} else {
			score -= 5
		}
	}
	return score
}

// widen adds the runs on both sides that may be further pieces of the value.
func (s *scanner) widen(runs []run, first, last int) (int, int) {
	joins := func(left, right run) bool {
		return !strings.ContainsAny(s.text[left.end:right.start], `.,:;=()[]{}<>\|`)
	}
	for first > 0 && !runs[first-1].isWord() && joins(runs[first-1], runs[first]) {
		first--
	}
	for last+1 < len(runs) && !runs[last+1].isWord() && joins(runs[last], runs[last+1]) {
		last++
	}
	return first, last
}

// paddingEnd returns the end of the equals signs of base64 at position at.
func (s *scanner) paddingEnd(at int) int {
	end := skip(s.text, at, func(c byte) bool { return c == '=' })
	if next := byteAt(s.text, end); isAlnum(next) || next == '[' {
		return at
	}
	return end
}
