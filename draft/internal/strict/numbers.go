package strict

import (
	"math/bits"
	"strconv"
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// accountDigits is the length of an AWS account's id and of a Google project's number.
// No line number, port, count or time in seconds is that long.
const accountDigits = 12

// findNumbers records card numbers, account ids and other long numbers.
func (s *scanner) findNumbers() {
	for at := 0; at < len(s.text); at++ {
		if !isDigit(s.text[at]) {
			continue
		}
		end := skip(s.text, at, isDigit)
		digits := s.text[at:end]
		isFraction := byteAt(s.text, at-1) == '.' && isDigit(byteAt(s.text, at-2))
		switch card := cardEnd(s.text, at); {
		case isFraction:
		case digits == "0" && byteAt(s.text, end) == 'x': // an address; findRandom takes a longer one
			end = skip(s.text, end+1, isHex)
		case len(digits) >= accountDigits && isLimit(digits), strings.HasPrefix(s.text[end:], " bytes"):
		case card > 0:
			end = card
			s.add(at, end, kindCard)
		case len(digits) == accountDigits:
			s.add(at, end, kindAccount)
		case len(digits) > accountDigits:
			s.add(at, end, kindNumber)
		}
		at = end
	}
}

// longestCount is the length of a port, a line's number or an error's. A longer number is seldom one of these.
const longestCount = 5

// accountsForNumber tells a port, a line or a size from a PIN.
func (p place) accountsForNumber() bool {
	number := p.term()
	_, gapBefore := p.before()
	switch {
	case isLimit(number) && number[0] != '0', isCommonNumber(number), p.measures():
		return true
	case len(number) <= longestCount:
		return !p.isQuoted() && !p.isLabelled()
	case isCounting(number), p.isQuoted():
		return false
	}
	isIssue := strings.HasSuffix(gapBefore, "#")
	return isIssue || p.isPid() || isUnixTime(number)
}

// isPid recognises sshd[234567], (node:234567) and ==234567==.
func (p place) isPid() bool {
	const longest = 7
	previous, gapBefore := p.before()
	_, gapAfter := p.after()
	isFramed := gapBefore == "[" && strings.HasPrefix(gapAfter, "]:") || previous == "node" && gapBefore == ":" || strings.HasPrefix(gapAfter, "==")
	return isFramed && len(p.term()) <= longest
}

func isUnixTime(digits string) bool { return len(digits) == 10 && "15" <= digits && digits < "21" }

// The words before a number that say what it is. Those of the second list allow a long one.
const (
	countKeys  = " code errno error status exit signal line column port of "
	amountKeys = " pid tid process thread goroutine position size length bytes count total limit offset index timeout time duration elapsed seed "
)

// measures reports whether the words around a number say what it counts.
func (p place) measures() bool {
	previous, gapBefore := p.before()
	next, gapAfter := p.after()
	isShort := len(p.term()) <= longestCount
	if isShort && gapBefore == ":" && previous != "" { // a line or a port
		return true
	}
	key := lastWord(previous)
	if len(p.term()) == len("3221225477") && strs.InList(" code status ", key) && strings.Trim(gapBefore, " :=-") == "" { // of Windows
		return true
	}
	if strings.Trim(gapBefore, ` :=#"'(`) == "" && (strs.InList(amountKeys, key) || isShort && strs.InList(countKeys, key)) {
		return !p.isQuoted() || isShort && key == "code"
	}
	return gapAfter == " " && (strs.InList(units, strings.ToLower(next)) || isPlural(next))
}

func isPlural(word string) bool {
	return len(word) > shortestWord && strings.HasSuffix(word, "s") && word != "does" && isPublicWord(word)
}

// isCounting recognises the numbers that passwords end in most: 123, 4321.
func isCounting(number string) bool {
	const up, down = "1234567890", "0987654321"
	n := len(number)
	return 3 <= n && n <= len(up) && (number == up[:n] || number == down[len(down)-n:])
}

// cardEnd returns the end of the card number at position at, or 0. Its digits may be in groups.
func cardEnd(text string, at int) int {
	const fewest, most = 13, 19
	var storage [most]byte
	digits := storage[:0]
	for oneOf("23456", text[at]) || len(digits) > 0 {
		end := skip(text, at, isDigit)
		if len(digits)+end-at > most || end-at < 4 {
			break
		}
		digits = append(digits, text[at:end]...)
		if len(digits) >= fewest && passesLuhn(digits) {
			return end
		}
		if !oneOf(" -", byteAt(text, end)) || !isDigit(byteAt(text, end+1)) {
			break
		}
		at = end + 1
	}
	return 0
}

func passesLuhn(digits []byte) bool {
	sum := 0
	for i, digit := range digits {
		n := int(digit - '0')
		if (len(digits)-i)%2 == 0 {
			n = n*2%10 + n/5
		}
		sum += n
	}
	return sum%10 == 0
}

// isLimit recognises the numbers of overflows and sizes: those near a power of two, and round ones.
func isLimit(digits string) bool {
	n, err := strconv.ParseUint(digits, 10, 64)
	return len(strings.TrimRight(digits, "0")) <= min(3, len(digits)-2) || digits == "18446744073709551616" ||
		err == nil && (bits.OnesCount64(n) <= 2 || bits.OnesCount64((n|7)+1) <= 1)
}

func isYear(digits string) bool { return len(digits) == 4 && "1970" <= digits && digits < "2040" }
