package strict

import (
	"strings"

	"github.com/fatal-guard/fatal-guard/draft/internal/vocabulary"
	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// shortestWord is the length below which letters may be any abbreviation, and say nothing.
const shortestWord = 3

// wording counts what a term is made of.
type wording struct {
	// A common word is frequent in software and in passwords alike. A rare one is neither public nor common.
	public, common, rare int
	// loose are those of the rare words that are not joined to a neighbour in any public name.
	loose int
	// newJoints are the places where two words meet that no public name joins.
	newJoints int
	// isNumbered is set for a number where a password has one: castle1970, Summer-24.
	isNumbered bool
	// isDisguised is set for digits or symbols among the letters: Tr4ct0r, Plum!Tractor.
	isDisguised bool

	previous        string
	isPreviousLoose bool
}

func (w wording) isDecorated() bool { return w.isNumbered || w.isDisguised }

func (w wording) words() int { return w.public + w.common + w.rare }

func wordingOf(term string) (w wording) {
	codes := 0 // several are the groups of a licence key
	for at := 0; at < len(term); {
		end := runEnd(term, at)
		if end == at {
			at++
			continue
		}
		run, left, right := term[at:end], byteAt(term, at-1), byteAt(term, end)
		switch {
		case all(run, isDigit):
			w.addNumber(run, left, right)
		case len(run) < shortestWord && isLetter(run[0]) && (oneOf("@$", left) || oneOf("@$", right)): // P@ss
			w.isDisguised = true
		case isPublicWord(run):
			w.addWord(run, true)
		case len(run) == shortestWord && all(run, isUpper) && (left == '-' || right == '-') && !isDigit(byteAt(term, end+1)):
			w.isDisguised = true // a group of a licence key
		case isNotation(run), left == '.' && hasUnit(run):
			w.previous = ""
			if len(run) > 3 && !isDigit(run[0]) || len(run) > 4 && strings.ToUpper(run) == run {
				codes++
			}
		default:
			w.addRun(run)
		}
		at = end
	}
	hasWords := w.words() > 0
	w.isDisguised = w.isDisguised || codes > 1 || hasWords && strings.ContainsAny(term, "!^*")
	return w
}

// runEnd returns the end of the letters and digits at position at.
func runEnd(term string, at int) int {
	for vocabulary.LetterLen(term, at) > 0 {
		at += vocabulary.LetterLen(term, at)
	}
	return at
}

// addRun adds the words of letters and digits that no joiner parts.
func (w *wording) addRun(run string) {
	const longestAbbreviation = 5
	done, known := 0, w.public+w.common
	for at, word := range vocabulary.Words(run) {
		end := at + len(word)
		numberEnd := skip(run, end, isDigit)
		number, next := run[end:numberEnd], byteAt(run, numberEnd)
		switch {
		case at < done:
		case isDigit(word[0]): // it starts the run, and has no unit
			w.isDisguised = true
		case number == "":
			w.addWord(word, isPublicWord(word))
		case isLower(next): // h4cker, but not the l10n of a longer name
			w.isDisguised = w.isDisguised || !isPublicWord(run[at:skip(run, numberEnd, isLower)])
			numberEnd = skip(run, numberEnd, isLower)
		case isPublicWord(run[at:numberEnd]), numberEnd == len(run) && isVersion(word, number):
			w.addWord(word, true)
		default:
			w.addWord(word, isPublicWord(word))
			w.isNumbered = w.isNumbered || !isUsualNumber(word, number, at > 0, isUpper(next))
		}
		done = max(done, numberEnd)
	}
	if len(run) > longestAbbreviation && w.public+w.common == known && w.rare == 0 && !isUnspaced(run) { // XobQxG
		w.isDisguised = true
	}
}

// isUsualNumber recognises the numbers inside SQLite3Adapter, Json2Xml, System32 and ProfileV2.
func isUsualNumber(word, number string, isInside, precedesWord bool) bool {
	switch {
	case isCommonNumber(number):
		return precedesWord || len(word) <= shortestWord || isPublicWord(word) || isFamiliar(word)
	case len(number) > 1:
		return false
	}
	return precedesWord && (number == "2" || isToolWord(word)) || (isInside || precedesWord) && len(word) < shortestWord
}

// isVersion recognises the number of node18, Python312 or windows2022, but not that of postgres123 or spring2024.
func isVersion(word, number string) bool {
	switch strings.ToLower(word) {
	case "windows", "manylinux":
		return !isCounting(number)
	case "python":
		return len(number) <= 3 && oneOf("23", number[0])
	}
	return isToolWord(word) && len(number) == 2 && isLower(word[0])
}

// isNumberOf recognises a number that a joiner sets after its word: node-18, utf-8, iso-8859.
func isNumberOf(word, number string) bool {
	if len(number) <= 2 {
		return isToolWord(word) && isLower(word[0])
	}
	return isVersion(word, number) || !isCounting(number) && vocabulary.Has(vocabulary.Name, word, number)
}

func (w *wording) addWord(word string, isPublic bool) {
	if len(word) < shortestWord || len(word) == shortestWord && !isPublic && all(word, isUpper) {
		w.previous, w.isPreviousLoose = "", false
		return
	}
	word = strings.TrimRight(word, "0123456789")
	isJoined := w.previous != "" && vocabulary.Has(vocabulary.Name, w.previous, word)
	if w.previous != "" && !isJoined {
		w.newJoints++
	}
	if isJoined && w.isPreviousLoose {
		w.loose--
	}
	w.previous, w.isPreviousLoose = word, false
	switch {
	case isPublic:
		w.public++
	case vocabulary.Has(vocabulary.Common, word), vocabulary.IsCredential(word):
		w.common++
	case isJoined:
		w.rare++
	default:
		w.rare, w.loose, w.isPreviousLoose = w.rare+1, w.loose+1, true
	}
}

// addNumber adds a number that a joiner sets apart: worker-1, iso-8859, ORA-01017, libc.so.6.
func (w *wording) addNumber(number string, left, right byte) {
	word := w.previous
	w.previous = ""
	switch {
	case word == "", isCommonNumber(number) && !oneOf(symbols, left):
	case (left == '.' || right == '.') && len(number) <= 3 && !isCounting(number): // of a version
	case left == '-' && len(word) <= 4 && all(word, isUpper) && !isCounting(number): // of an error's code
	case oneOf(symbols, left):
		w.isNumbered = w.isNumbered || len(number) > 2 || !isNumberOf(word, number)
	case len(number) <= 2 && vocabulary.Has(vocabulary.Name, word, vocabulary.Number):
	default:
		w.isNumbered = w.isNumbered || !isNumberOf(word, number)
	}
}

// isNotation recognises a code, an address, a short label or a number with its unit: TS2345, 0x7ffd, v12, 250ms.
func isNotation(run string) bool {
	letters, digits := skip(run, 0, isLetter), skip(run, 0, isDigit)
	switch {
	case hasUnit(run): // one letter after a date is a password
		return digits <= longestCount || len(run)-digits > 1 || isLimit(run[:digits])
	case letters == 1 && len(run) <= 4 && all(run[1:], isDigit):
		return len(run) > 1 && !isCounting(run[1:])
	case letters > 0 && !strings.HasPrefix(run, "ZN"):
		return isCode(run) && !isCounting(run[letters:]) && (letters <= 3 || isPublicWord(run[:letters]) && len(run)-letters >= 3)
	}
	return isCode(run)
}

func hasUnit(run string) bool {
	digits := skip(run, 0, isDigit)
	return digits > 0 && strs.InList(units, strings.ToLower(run[digits:]))
}

const units = " s ms us µs ns m h d sec min k b kb mb gb tb kib mib gib ki mi gi g px em pt x st nd rd th bit hz khz mhz ghz u l ul ll f n "
