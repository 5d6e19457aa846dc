package strict

import (
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/fatal-guard/fatal-guard/draft/internal/vocabulary"
)

// A term is what may be one name or one password: letters and digits, and the
// punctuation between them that does not end a value, as in row_count,
// os.path.join or Plum!Tractor82.

// symbols are what people put into a password to make it pass a rule.
const symbols = "!#$%&*?@^"

// endingSymbols are those of them that no sentence or format has straight after a word.
const endingSymbols = "!#$*^"

// joiners may stand between the pieces of a term.
const joiners = ".-+~" + symbols

// termsOf yields the start and the end of each term of text, outside its markers.
func termsOf(text string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for at := 0; at < len(text); {
			end := termEnd(text, at)
			switch {
			case end > at:
				if !yield(at, end) {
					return
				}
				at = end
			case isPercentEscape(text, at):
				at += len("%2F")
			default:
				at += max(markerLen(text[at:]), 1)
			}
		}
	}
}

func termEnd(text string, at int) int {
	end := pieceEnd(text, at)
	for end > at {
		next := end
		for oneOf(joiners, byteAt(text, next)) && !isPercentEscape(text, next) {
			next++
		}
		stop := pieceEnd(text, next)
		startsParameter := text[next-1] == '&' || text[next-1] == '?'
		if stop == next || startsParameter && byteAt(text, stop) == '=' {
			break
		}
		end = stop
	}
	return end
}

// pieceEnd returns the end of the letters, digits and underscores at position at. A
// script without spaces is a piece by itself, with any number that it ends in.
func pieceEnd(text string, at int) int {
	start := at
	for {
		if at == start || !isUnspaced(text[start:]) {
			at = skip(text, at, isName)
		}
		if byteAt(text, at) < utf8.RuneSelf {
			break
		}
		size := vocabulary.LetterLen(text, at)
		if size == 0 || isUnspaced(text[at:]) != isUnspaced(text[start:]) {
			break
		}
		at += size
	}
	if end := skip(text, at, isDigit); at > start && vocabulary.LetterLen(text, end) == 0 {
		return end
	}
	return at
}

// piecesOf yields what lies between the joiners of a term.
func piecesOf(term string) iter.Seq[string] {
	return strings.FieldsFuncSeq(term, func(r rune) bool { return r < utf8.RuneSelf && oneOf(joiners, byte(r)) })
}

func isPercentEscape(text string, at int) bool {
	return byteAt(text, at) == '%' && oneOf("02345", byteAt(text, at+1)) && isHex(byteAt(text, at+2))
}

// inToken is true for the bytes of a value without quotes.
func inToken(c byte) bool { return isName(c) || oneOf(joiners, c) }
