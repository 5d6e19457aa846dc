package strict

import (
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// isChosenPassword recognises the two ways in which people make a password of
// one word. The word may be any, so vocabulary does not account for such a term.
func isChosenPassword(term string) bool {
	return strings.ContainsAny(term, "0123456789@$") && (isNumberedWord(term) || isLeetspeak(term)) && !listed(publicWords, strings.ToLower(term))
}

// versionedByYear are the products whose versions are years.
const versionedByYear = " windows manylinux rfc iso "

// isNumberedWord recognises postgres123, Oracle@2024 and SUMMER24, but not node@20, LNK2019 or report-2024.
func isNumberedWord(term string) bool {
	numberStart := skipBack(term, len(term), isDigit)
	wordEnd := skipBack(term, numberStart, func(c byte) bool { return !isAlnum(c) })
	wordStart := skipBack(term, wordEnd, isLetter)
	word, separator, number := term[wordStart:wordEnd], term[wordEnd:numberStart], term[numberStart:]
	if len(word) < 3 || number == "" || len(separator) > 1 || isDigit(byteAt(term, wordStart-1)) {
		return false
	}
	isYear := len(number) == 4 && "1950" <= number && number < "2040" && !strs.InList(versionedByYear, strings.ToLower(word))
	isCapitalised := wordStart == 0 && isUpper(word[0]) && isLower(word[1])
	switch {
	case all(word, isUpper) && len(word) == 3: // an error's code
		return false
	case isCounting(number):
		return true
	case separator == "" && all(word, isUpper):
		return isYear || wordStart == 0 && !isCommonNumber(number) && (standingOf(word) == plain || standingOf(word) == everyday)
	case separator == "":
		return isYear
	case strings.Contains(symbols, separator):
		return isYear || isCapitalised
	}
	return isYear && isCapitalised
}

func isCounting(number string) bool {
	const up, down = "1234567890", "0987654321"
	n := len(number)
	return 3 <= n && n <= len(up) && (number == up[:n] || number == down[len(down)-n:])
}

// isLeetspeak recognises a word that has digits or symbols for some of its letters: r00t, Pa$$word, Adm1n7.
func isLeetspeak(term string) bool {
	const written, meant = "013457@$", "oieastas"
	word := []byte(strings.ToLower(strings.TrimRight(term, "0123456789")))
	if len(word) < 4 || len(word) > longestWord || !isLetter(word[0]) || string(word) == "l10n" {
		return false
	}
	isChanged := false
	for i, c := range word {
		if n := strings.IndexByte(written, c); n >= 0 {
			word[i], isChanged = meant[n], true
		}
	}
	return isChanged && (isEnglish(string(word)) || isEnglish(strings.ReplaceAll(string(word), "i", "l")))
}

func isEnglish(word string) bool {
	return isFamiliar(word) || strs.InList(passwordWords, word) || listed(everydayWords, word) || listed(plainWords, word)
}

// isTestPassword tells TestPassword99 and test_user123 from the name of a test.
func isTestPassword(term string) bool {
	stem := strings.TrimRight(term, "0123456789")
	return isCounting(term[len(stem):]) || len(term)-len(stem) > 1 && strs.InList(passwordWords, lastWord(stem))
}
