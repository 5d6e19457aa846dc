// Package strs has the string helpers that the standard library lacks.
package strs

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ContainsAny reports whether any of the parts is in s.
func ContainsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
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
