package strict

import (
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/fatal-guard/fatal-guard/draft/internal/vocabulary"
)

// isWord reports whether a term is one word, with no digit, joiner or hump.
func isWord(term string) bool {
	for _, word := range vocabulary.Words(term) {
		return word == term && !isDigit(word[0])
	}
	return false
}

func isUnspaced(term string) bool {
	first, _ := utf8.DecodeRuneInString(term)
	return vocabulary.IsUnspaced(first)
}

// isPublicWord reports whether a word, or a run such as utf8mb4, needs neither a neighbour nor an origin.
func isPublicWord(word string) bool {
	return isToolWord(word) || vocabulary.Has(vocabulary.Public, word)
}

// isPublicName reports whether a term needs no origin: it is a public word, or is
// put together in the way of public names.
func isPublicName(term string) bool {
	stem := stemOf(term)
	if len(stem) < shortestTerm && all(stem, isName) || isFigure(term) {
		return true
	}
	w := wordingOf(stem)
	switch {
	case w.isDisguised, w.isNumbered && !isCaseFile(term):
		return false
	case isUnspaced(term):
		return 2*w.newJoints+1 < w.words() || w.newJoints == 0
	case w.loose > 0:
		return isErrorCode(term) || isWord(term) && isMisspelt(term)
	case isWord(term):
		return w.public > 0 || len(term) < shortestPassword
	case stem != term:
		return w.newJoints <= w.public+1
	case strings.ToUpper(term) == term && strings.Contains(term, "-"):
		return w.newJoints <= 1
	case strings.ToUpper(term) == term:
		return w.newJoints <= w.public+1
	}
	// Common words are passwords too, so each new joint needs a public one.
	return w.newJoints <= w.public
}

// isCaseFile recognises a numbered source file, such as bug60120.phpt, unless it ends as passwords do.
func isCaseFile(term string) bool {
	dialect, isKnown := DialectOf(term)
	stem := stemOf(term)
	return isKnown && dialect == Program && !isCounting(stem[skipBack(stem, len(stem), isDigit):])
}

// isFigure recognises 11-May-2019 and 9.2e+18.
func isFigure(term string) bool {
	if !isDigit(term[0]) {
		return false
	}
	_, notDate := time.Parse("2-Jan-2006", term)
	_, notNumber := strconv.ParseFloat(term, 64)
	return notDate == nil || notNumber == nil && strings.Contains(term, ".")
}

// isMisspelt recognises a frequent word with two letters swapped or one doubled.
func isMisspelt(word string) bool {
	const shortest, longest = 6, 24
	if len(word) < shortest || len(word) > longest {
		return false
	}
	for i := 1; i < len(word); i++ {
		meant := word[:i-1] + word[i:i+1] + word[i-1:i] + word[i+1:]
		if word[i] == word[i-1] {
			meant = word[:i] + word[i+1:]
		}
		if isFamiliar(meant) && isPublicWord(meant) {
			return true
		}
	}
	return false
}

// isErrorCode recognises a word in capitals after one that says it is wrong: ELIFECYCLE, WRONGPASS.
func isErrorCode(term string) bool {
	for _, lead := range [...]string{"E", "NO", "WRONG"} {
		word, hasLead := strings.CutPrefix(term, lead)
		if hasLead && len(word) > shortestWord && all(word, isUpper) && (isPublicWord(word) || vocabulary.Has(vocabulary.Common, word)) {
			return true
		}
	}
	return false
}

// isHalfPublic is the test for a term that the source has in a place where a password could be too.
func isHalfPublic(term string) bool {
	w := wordingOf(term)
	return !w.isDecorated() && !isWord(term) && w.public+w.common > 0 && w.loose <= 1 && !isMadeUp(term)
}
