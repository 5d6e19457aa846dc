// Package plaintext turns what a program wrote for a terminal into text that
// is safe to store, print and search.
package plaintext

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Ellipsis stands where text was cut.
const Ellipsis = "…"

// Clean returns raw as valid UTF-8 without escape sequences, overwritten
// progress lines, invisible characters, or control characters other than
// newline and tab. Every line ends in a bare newline, or ends the text.
func Clean(raw string) string {
	if visiblePrefix(raw, true) == len(raw) {
		return raw
	}
	raw = strings.ReplaceAll(raw, "\r\n", "\n")
	if visiblePrefix(raw, true) == len(raw) {
		return raw
	}
	return render(raw)
}

// OneLine cleans s and folds each run of white space into one space.
func OneLine(s string) string {
	return strings.Join(strings.Fields(Clean(s)), " ")
}

// Head returns s if it has at most n characters, and otherwise its start and
// an ellipsis, n characters in all.
func Head(s string, n int) string {
	if n <= 0 {
		return ""
	}
	if len(s) <= n {
		return s
	}
	count, cut := 0, 0
	for i := range s {
		if count == n {
			return s[:cut] + Ellipsis
		}
		count, cut = count+1, i
	}
	return s
}

// Tail returns s if it has at most n characters, and otherwise an ellipsis and
// its end, n characters in all.
func Tail(s string, n int) string {
	if n <= 0 {
		return ""
	}
	if len(s) <= n {
		return s
	}
	start, cut := len(s), len(s)
	for count := 0; start > 0; count++ {
		if count == n {
			return Ellipsis + s[cut:]
		}
		_, size := utf8.DecodeLastRuneInString(s[:start])
		start, cut = start-size, start
	}
	return s
}

// visiblePrefix returns the length of the start of s that needs no cleaning.
func visiblePrefix(s string, acrossLines bool) int {
	i := 0
	for i < len(s) {
		i += printableRun(s[i:])
		if i == len(s) {
			break
		}
		c := s[i]
		if ' ' <= c && c <= '~' || c == '\t' || c == '\n' && acrossLines {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if size == 1 || invisible(r) {
			break
		}
		i += size
	}
	return i
}

// printableRun returns the length of a start of s that is all printable ASCII.
// It reads eight bytes at a time, and leaves the last few to the caller.
func printableRun(s string) int {
	const word, ones, highs = 8, 0x0101010101010101, 0x8080808080808080
	i := 0
	for ; i+word <= len(s); i += word {
		w := binary.LittleEndian.Uint64([]byte(s[i : i+word]))
		// The high bit is set in each byte below a space, or above a tilde.
		if others := (w | (w - ' '*ones) | (w + ones)) & highs; others != 0 {
			return i + bits.TrailingZeros64(others)/8
		}
	}
	return i
}

// invisible reports whether r shows nothing itself. Such characters can hide
// text from a reader, reorder it, or split a secret in two.
func invisible(r rune) bool {
	if 0x3200 <= r && r < 0xfe00 { // most of CJK, spared the table look-ups
		return false
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp,
		unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}
