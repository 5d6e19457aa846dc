package strict

import (
	"cmp"
	"strings"

	"github.com/fatal-guard/fatal-guard/draft/internal/vocabulary"
	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// A developer makes up a secret from the words of software, so each part of it is
// public. What gives it away is the choice of words, and that nobody else joins them so.

// stockWords are those that such secrets are made of.
const stockWords = " admin app change ci db default demo dev development dummy example fake insecure internal key later let local master" +
	" me my not only placeholder please prod production qa real replace root sample sandbox stage staging stg super temp test testing" +
	" the this tmp token top uat unsafe use user "

// recipe is how a term is put together.
type recipe struct {
	words, stock int
	plain        int // the words that are more at home in English than in software
	first, last  string
	// isNovel is set if no public name joins two of its words, or if it has a number.
	isNovel, hasNumber bool
}

func recipeOf(term string) (r recipe) {
	previous, done := "", 0
	for at, word := range vocabulary.Words(term) {
		end := skip(term, at+len(word), isDigit)
		switch {
		case at < done:
			continue
		case isDigit(word[0]):
			isDotted := byteAt(term, at-1) == '.' || byteAt(term, end) == '.'
			isUsual := isDotted || previous == "" && len(word) <= 2 || isCommonNumber(word) || !isStock(previous) && isNumberOf(previous, word)
			r.hasNumber, previous = r.hasNumber || !isUsual, ""
			continue
		case end > at+len(word) && isPublicWord(term[at:end]) && !isStock(word): // utf8
			done = end
		}
		word = strings.ToLower(word)
		r.isNovel = r.isNovel || len(previous) > 1 && len(word) > 1 && term[at-1] != '.' && !vocabulary.Has(vocabulary.Name, previous, word)
		r.words, r.first, r.last, previous = r.words+1, cmp.Or(r.first, word), word, word
		if isStock(word) {
			r.stock++
		}
		if vocabulary.Has(vocabulary.Plain, word) || vocabulary.Has(vocabulary.Common, word) && !isFamiliar(word) {
			r.plain++
		}
	}
	r.isNovel = r.isNovel || r.hasNumber
	return r
}

// isPlugin recognises a package that is named after its tool: webpack-dev-server.
func (r recipe) isPlugin(term string) bool {
	return strings.HasPrefix(term, r.first+"-") && isToolWord(r.first) && !isStock(r.first) && !isStock(r.last) && !r.hasNumber
}

// isPassphrase recognises chop-reset-history, but not a linter's no-multiple-blanks.
func (r recipe) isPassphrase(term string) bool {
	isHyphenated := strings.ContainsAny(term, "-.") && !strings.Contains(term, "_")
	return isHyphenated && r.words >= 3 && r.plain > 0 && !isSmallWord(r.first)
}

func isStock(word string) bool {
	return strs.InList(stockWords, strings.ToLower(word)) || vocabulary.IsCredential(word)
}

// isRunTogether recognises several stock words or fillers with nothing between: dbadmin, foobarbaz.
func isRunTogether(word string) bool {
	const longest = 24
	isPart := func(part string) bool { return isStock(part) || strs.InList(" foo bar baz qux ", part) }
	for at := 2; at < len(word) && len(word) <= longest; at++ {
		if isPart(word[:at]) && (isPart(word[at:]) || isRunTogether(word[at:])) {
			return true
		}
	}
	return false
}

// isMadeUp recognises dev-secret, my_api_key, ChangeMe and DEV2025. A name
// such as invalid_password says what is wrong with a secret, and is not one.
func isMadeUp(term string) bool { return recipeOf(term).isMadeUp(term) }

func (r recipe) isMadeUp(term string) bool {
	switch {
	case isFileName(term), isDigit(term[0]), r.words == 1 && !r.hasNumber:
		return false
	case strs.InList(" invalid missing expired wrong bad no unknown get set check ", r.first):
		return false
	case vocabulary.IsCredential(r.last), r.words > 2 && (r.last == "key" || r.last == "token") && !strings.Contains(term, "."):
		return true
	}
	return 2*r.stock > r.words
}

// holdsSecret recognises a term that is public by its parts, but may be a secret where it stands.
func (p place) holdsSecret() bool {
	term := p.term()
	isVariable := strings.ToUpper(term) == term && strings.Contains(term, "_")
	switch {
	case p.isKey(), isVariable, isFileName(term):
		return false
	case p.isLabelled(), p.endsInSymbol():
		return true
	case isWord(term):
		isDoubtful := vocabulary.Has(vocabulary.Plain, term) || isRunTogether(strings.ToLower(term))
		return isDoubtful && len(term) >= shortestPassword && !p.isFolder() && p.isSetOff() && !p.isState()
	}
	r := recipeOf(term)
	member := term[strings.LastIndexByte(term, '.')+1:] // a runtime puts a value after the name of its type
	switch {
	case r.isMadeUp(term), member != term && !all(member, isAlnum) && isMadeUp(member):
		return true
	case isDigit(term[0]), isNotation(term), p.isFolder(), isQualifiedType(term), r.isPlugin(term):
		return false
	}
	return r.isNovel && (2*r.stock >= r.words || r.isPassphrase(term) || p.isSetOff())
}

func isQualifiedType(term string) bool {
	dot := strings.LastIndexByte(term, '.')
	return dot > 0 && isUpper(term[dot+1]) && isLetter(term[len(term)-1])
}

// isLabelled recognises the word after one such as password, unless it says what happened to that: --pw disabled, password expired.
func (p place) isLabelled() bool {
	previous, gapBefore := p.before()
	_, gapAfter := p.after()
	isVerb := strings.HasSuffix(p.term(), "ed") && isPublicWord(p.term())
	isLabel := vocabulary.IsCredential(previous) || strings.EqualFold(previous, "pin")
	return isLabel && strings.Trim(gapBefore, ` :='"`) == "" && gapAfter != " " && !isFamiliar(p.term()) && !isVerb
}

// endsInSymbol recognises 'frontend!', whose last character cannot be the end of a sentence.
func (p place) endsInSymbol() bool {
	_, gapBefore := p.before()
	_, gapAfter := p.after()
	rest := strings.TrimLeft(gapAfter, endingSymbols)
	return rest != gapAfter && (areQuotes(gapBefore, rest) || strings.HasPrefix(rest, ":"))
}
