package strict

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fatal-guard/fatal-guard/draft/internal/vocabulary"
	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// A message is a fixed text with values put into it. The words of the fixed text
// stand beside the same neighbours in public software, and the values do not.

// place is a term among the others of its text.
type place struct {
	text  string
	terms []term
	at    int
}

func (p place) term() string { return p.text[p.terms[p.at].start:p.terms[p.at].end] }

// before returns the previous term and the gap between. At the start of a line there is no term.
func (p place) before() (term, gap string) {
	from := 0
	if p.at > 0 {
		from = p.terms[p.at-1].end
	}
	gap = p.text[from:p.terms[p.at].start]
	if line := strings.LastIndexByte(gap, '\n'); line >= 0 || p.at == 0 {
		return "", gap[line+1:]
	}
	return p.text[p.terms[p.at-1].start:from], gap
}

// after is the same for the next term.
func (p place) after() (term, gap string) {
	to, isLast := len(p.text), p.at == len(p.terms)-1
	if !isLast {
		to = p.terms[p.at+1].start
	}
	gap, _, endsLine := strings.Cut(p.text[p.terms[p.at].end:to], "\n")
	if endsLine || isLast {
		return "", gap
	}
	return p.text[to:p.terms[p.at+1].end], gap
}

// isWordOfSentence reports whether the term is a word that its place or its neighbours account for.
func (p place) isWordOfSentence(origins Origins) bool {
	word := p.term()
	if !isWord(word) {
		return false
	}
	previous, gapBefore := p.before()
	next, gapAfter := p.after()
	switch {
	case p.isCommonInSentence() && (isShortWord(word) || isFamiliar(word) || !origins.InData(word)):
		return true
	case gapBefore == "/" && vocabulary.Has(vocabulary.Name, previous, word), gapAfter == "/" && vocabulary.Has(vocabulary.Name, word, next):
		return true
	case gapAfter == ": " && vocabulary.Has(vocabulary.Sentence, word+":", next): // connect: connection refused
		return true
	case p.isKey() && (isFamiliar(word) || vocabulary.IsCredential(word)):
		return true
	}
	return p.hasUsualNeighbour()
}

func (p place) isCommonInSentence() bool {
	return vocabulary.Has(vocabulary.Common, p.term()) && (!p.isSetOff() || p.isState() || strings.HasSuffix(p.term(), "ed"))
}

// isState recognises the word that says how something went: status: success.
func (p place) isState() bool {
	previous, _ := p.before()
	return strs.InList(" status state result reason error done level syscall ", lastWord(previous))
}

// isDiagnosticID recognises the code of any tool in "error NETSDK1004".
func (p place) isDiagnosticID() bool {
	previous, gap := p.before()
	return gap == " " && (previous == "error" || previous == "warning") && isUpper(p.term()[0]) && isCode(p.term())
}

func (p place) isFolder() bool {
	_, gapAfter := p.after()
	return oneOf(`/\`, byteAt(gapAfter, 0)) && len(gapAfter) <= len(`\\`) && !strings.ContainsAny(gapAfter, `'"`)
}

// hasUsualNeighbour reports whether public software has the term beside the same word. A small one may be beside any.
func (p place) hasUsualNeighbour() bool {
	previous, gapBefore := p.before()
	next, gapAfter := p.after()
	return gapBefore == " " && isTelling(previous) && vocabulary.Has(vocabulary.Sentence, previous, p.term()) ||
		gapAfter == " " && isTelling(next) && vocabulary.Has(vocabulary.Sentence, p.term(), next)
}

func isTelling(word string) bool {
	return len(word) > shortestWord && !isSmallWord(word)
}

// isPlainWord reports whether the term is a word that is too short to be a password
// by itself, or stands in running text and is seldom one there.
func (p place) isPlainWord() bool {
	word := p.term()
	switch {
	case isShortWord(stemOf(word)), p.isActor():
		return true
	case isOtherScript(word):
		return !p.isQuoted() && !strings.ContainsAny(word, "0123456789")
	}
	return isWord(word) && vocabulary.Has(vocabulary.Plain, word) && !p.isSetOff() && (!p.endsLine() || strings.HasSuffix(word, "ed"))
}

// isActor recognises the word that opens "mailer exited", which names a program or a service. A value does no such thing.
func (p place) isActor() bool {
	const deeds = " failed refused closed exited crashed died stopped timed returned responded disconnected "
	previous, gapBefore := p.before()
	next, gapAfter := p.after()
	opensClause := previous == "" || strings.HasSuffix(gapBefore, ": ")
	return opensClause && gapAfter == " " && strs.InList(deeds, next) && isWord(p.term())
}

// isOtherScript reports whether a term is not in Latin letters. Few passwords are, and the vocabulary has fewer such words.
func isOtherScript(term string) bool {
	first, _ := utf8.DecodeRuneInString(term)
	return unicode.IsLetter(first) && !unicode.Is(unicode.Latin, first)
}

func isShortWord(term string) bool {
	return isWord(term) && utf8.RuneCountInString(term) < shortestPassword
}

// isKey recognises the place of a key, a directive, a flag, a tag, a namespace or a function.
func (p place) isKey() bool {
	previous, gapBefore := p.before()
	next, gapAfter := p.after()
	following := strings.TrimLeft(gapAfter, ` '"\`)
	switch {
	case strings.HasPrefix(following, "=="):
		return false
	case strings.HasSuffix(gapBefore, "-"), strings.HasPrefix(gapAfter, "("), strings.HasPrefix(gapAfter, "::"), strings.HasPrefix(following, "="):
		return true
	case strings.HasPrefix(following, ":"):
		return previous == "" && !strings.Contains(gapBefore, ":") || strings.ContainsAny(gapBefore, "{(,|")
	case previous == "" && next != "" && isBlank(byteAt(gapAfter, 0)):
		return true
	}
	return strings.Contains(gapBefore, "<") && strings.HasPrefix(gapAfter, ">") && next != ""
}

// isSetOff recognises the places where a message has only values: in quotes, tags or a
// cell, after an equals sign, after a colon with no more of its clause, and alone in a line.
func (p place) isSetOff() bool {
	previous, gapBefore := p.before()
	_, gapAfter := p.after()
	left, right := strings.TrimRight(gapBefore, " "), strings.TrimLeft(gapAfter, " ")
	isBetween := func(open, shut string) bool { return strings.HasSuffix(left, open) && strings.HasPrefix(right, shut) }
	switch {
	case p.isKey():
		return false
	case p.isQuoted(), isBetween("=", ""), isBetween(">", "<"), isBetween("|", "|"), isBetween("│", "│"), gapBefore == "," && gapAfter == ",":
		return true
	case isBetween(":", "") && !isBetween("::", ""):
		return p.endsLine() || strings.HasSuffix(gapBefore, " ") && oneOf(":.,", byteAt(gapAfter, 0))
	}
	isAlone := previous == "" || strs.ContainsAny(gapBefore, " + ", " - ") // but for a prefix, as in a runner's diff
	return isAlone && p.endsLine() && !strings.HasPrefix(gapAfter, ".")
}

func (p place) endsLine() bool {
	next, gap := p.after()
	return next == "" && strings.Trim(gap, " .;,") == ""
}

func (p place) isQuoted() bool {
	_, gapBefore := p.before()
	_, gapAfter := p.after()
	return areQuotes(gapBefore, gapAfter)
}

// areQuotes reports whether one gap ends in a quote and the other starts with one, or is the end of a line that was cut.
func areQuotes(before, after string) bool {
	open, _ := utf8.DecodeLastRuneInString(before)
	shut, _ := utf8.DecodeRuneInString(after)
	return strings.ContainsRune("'\"`‘“«", open) && (after == "" || strings.ContainsRune("'\"`’”»\\", shut))
}
