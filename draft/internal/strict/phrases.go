package strict

import (
	"slices"
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// Each word of a passphrase with spaces may be harmless by itself. Together they
// lack what a sentence has: small words, and pairs that are found elsewhere.

const smallWords = " a an the of to in on at by for from with without into as and or but if when than that this it its" +
	" is are was were be been has have had do does did can cannot could will would should must may not no "

func isSmallWord(word string) bool { return strs.InList(smallWords, strings.ToLower(word)) }

// phrase returns the first and the last word of the passphrase that the term, an unusual word, is in.
// It is false for two words, which a message has too: "unfulfilled expectations".
func (p place) phrase(origins Origins) (first, last place, ok bool) {
	const furthest, fewest = 5, 3 // the first keeps the time linear
	if !isWord(p.term()) || isOtherScript(p.term()) {
		return p, p, false
	}
	start, end := p, p
	for p.at-start.at < furthest && start.continuesPhrase(-1) {
		start.at--
	}
	for end.at-p.at < furthest && end.continuesPhrase(+1) {
		end.at++
	}
	if end.at-start.at+1 < fewest {
		return p, p, false
	}
	_, open := start.before()
	_, shut := end.after()
	if areQuotes(open, shut) {
		return start, end, true
	}
	first, last = p, p
	for q := start; q.at <= end.at; q.at++ {
		word := q.term()
		isUsual := len(word) < shortestWord || isPublicWord(word) || isFamiliar(word) || strings.HasSuffix(word, "ed")
		if !isUsual && !q.hasUsualNeighbour() && !origins.InCode(word) {
			first.at, last.at = min(first.at, q.at), max(last.at, q.at)
		}
	}
	return first, last, first.at < last.at
}

// continuesPhrase reports whether the next term in a direction is a word of the same case, and not a small one.
func (p place) continuesPhrase(direction int) bool {
	word, gap := p.after()
	if direction < 0 {
		word, gap = p.before()
	}
	return gap == " " && isWord(word) && isUpper(word[0]) == isUpper(p.term()[0]) && !isSmallWord(word)
}

func hasSmallWord(text string) bool {
	words := strings.Fields(text)
	return len(words) > 1 && slices.ContainsFunc(words, func(word string) bool { return strs.InList(smallWords, word) })
}
