// Package strs has the string helpers that the standard library lacks.
package strs

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// ContainsAny reports whether any of the parts is in s.
func ContainsAny(s string, parts ...string) bool { return FirstIn(s, parts...) >= 0 }

// FirstIn returns the index of the first of the parts that is in s, or -1.
func FirstIn(s string, parts ...string) int {
	// Noting a pair of bytes costs about a twelfth of a search.
	const pairsPerSearch, longest = 12, 400
	var pairs pairSet
	sift := len(s) <= min(len(parts)*pairsPerSearch, longest)
	if sift {
		pairs.add(s)
	}
	for i, part := range parts {
		if (!sift || pairs.mayHold(part)) && strings.Contains(s, part) {
			return i
		}
	}
	return -1
}

// pairSet has a bit for the hash of each two neighbouring bytes of a short
// text. It rules out most phrases without a search for each.
type pairSet [16]uint64

func (p *pairSet) add(text string) {
	for i := 1; i < len(text); i++ {
		p[text[i-1]%16] |= 1 << (text[i] % 64)
	}
}

func (p *pairSet) mayHold(text string) bool {
	for i := 1; i < len(text); i++ {
		if p[text[i-1]%16]&(1<<(text[i]%64)) == 0 {
			return false
		}
	}
	return true
}

// InList reports whether word is in a list that has a space on both sides of
// each word. Unlike a map, such a list costs nothing at start-up.
func InList(list, word string) bool {
	// A search that began with the space would stop at every word of the list.
	for from := 1; word != "" && from+len(word) < len(list); from++ {
		at := strings.Index(list[from:len(list)-1], word)
		if at < 0 {
			break
		}
		from += at
		if list[from-1] == ' ' && list[from+len(word)] == ' ' {
			return true
		}
	}
	return false
}

// Clip returns at most the first n bytes of s, without splitting a character.
func Clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}

// ContainsWord reports whether word is in s with no letter, digit or underscore beside it.
func ContainsWord(s, word string) bool {
	inWord := func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	for from := 0; word != ""; from++ {
		at := strings.Index(s[from:], word)
		if at < 0 {
			return false
		}
		from += at
		before, _ := utf8.DecodeLastRuneInString(s[:from])
		after, _ := utf8.DecodeRuneInString(s[from+len(word):])
		if !inWord(before) && !inWord(after) {
			return true
		}
	}
	return false
}
