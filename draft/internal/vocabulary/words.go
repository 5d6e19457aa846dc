package vocabulary

import (
	"iter"
	"unicode"
	"unicode/utf8"
)

// Words yields each word and each number of s with its position. Words end at
// punctuation, at digits and at the humps of camelCase. In a script that has no
// spaces, each character is a word.
func Words(s string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for at := 0; at < len(s); {
			end := wordEnd(s, at)
			if end > at && !yield(at, s[at:end]) {
				return
			}
			at = max(end, at+1)
		}
	}
}

// class is a kind of character.
type class uint8

const (
	other class = iota
	digit
	upper
	lower // or without case
	unspaced
)

func classAt(s string, at int) (c class, size int) {
	if at >= len(s) {
		return other, 0
	}
	switch b := s[at]; {
	case b-'a' < 26:
		return lower, 1
	case b-'A' < 26:
		return upper, 1
	case b-'0' < 10:
		return digit, 1
	case b < utf8.RuneSelf:
		return other, 1
	}
	r, size := utf8.DecodeRuneInString(s[at:])
	switch {
	case IsUnspaced(r):
		return unspaced, size
	case unicode.IsUpper(r):
		return upper, size
	case unicode.IsLetter(r), unicode.Is(unicode.Mc, r), unicode.Is(unicode.Mn, r) && !unicode.Is(unicode.Variation_Selector, r):
		return lower, size
	}
	return other, size
}

// IsUnspaced reports whether r is of a script that has no spaces between its
// words, or, like Korean, joins endings of many kinds to them.
func IsUnspaced(r rune) bool {
	return r >= 0xe00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai))
}

// LetterLen returns the length of the letter or digit at position at, or 0.
func LetterLen(s string, at int) int {
	if c, size := classAt(s, at); c != other {
		return size
	}
	return 0
}

// skip returns the end of the run of one class at position at, and the start of its last character.
func skip(s string, at int, in class) (end, last int) {
	for end, last = at, at; ; {
		c, size := classAt(s, end)
		if c != in {
			return end, last
		}
		end, last = end+size, end
	}
}

func wordEnd(s string, at int) int {
	switch c, size := classAt(s, at); c {
	case other:
		return at
	case unspaced:
		return at + size
	case digit:
		end, _ := skip(s, at, digit)
		return end
	}
	capitals, lastCapital := skip(s, at, upper)
	end, _ := skip(s, capitals, lower)
	if lastCapital > at && end > capitals { // the last capital of APIKey starts the next word
		return lastCapital
	}
	return end
}
