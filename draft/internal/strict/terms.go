package strict

import (
	"iter"
	"strings"
	"unicode/utf8"
)

// A term is what may be one name or one password: letters and digits, and the
// punctuation between them that does not end a value, as in row_count,
// os.path.join or Plum!Tractor82.

// symbols are what people put into a password to make it pass a rule.
const symbols = "!#$%&*?@^"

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

// pieceEnd returns the end of the digits, underscores and Latin letters at position at.
func pieceEnd(text string, at int) int {
	for {
		at = skip(text, at, isName)
		if lead := byteAt(text, at); lead < 0xc3 || lead > 0xc5 {
			return at
		}
		r, size := utf8.DecodeRuneInString(text[at:])
		if size == 1 || r == '×' || r == '÷' {
			return at
		}
		at += size
	}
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
