package strict

import (
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// Code is the terms of some source code. Secrets get written into source too, so
// it keeps how surely each one is a name there. The zero value is empty.
type Code struct{ uses map[string]use }

// use is the place of a term in source code.
type use uint8

const (
	asValue    use = iota // key = "plum": it accounts for nothing
	asWord                // login("plum"), ./upload plum, # plum
	inSentence            // "select plum from trees", row["plum"], route("/plum"), require("plum")
	asName                // plum(), import plum, "plum.csv"
)

// Dialect is a kind of source code, by what a word without quotes is there.
type Dialect int

// The dialects.
const (
	Program  Dialect = iota // a name
	Script                  // a command's argument, as in a shell or a Makefile
	Manifest                // a package, with or without quotes
	Settings                // a key or a value
)

// Has reports whether the code accounts for a term.
func (c *Code) Has(term string) bool {
	switch c.uses[keyOf(term)] {
	case asName:
		return true
	case inSentence:
		w := wordingOf(term)
		return !w.isDecorated() && w.loose <= 2 || isHalfPublic(term)
	case asWord:
		return isHalfPublic(term)
	default:
		return false
	}
}

// keyOf drops what compilers, runtimes and databases change in a name.
func keyOf(term string) string { return strings.ToLower(strings.Trim(term, "_")) }

func (c *Code) add(term string, u use) {
	const longest = 128
	if u == asValue || len(term) < shortestTerm || len(term) > longest || strings.ContainsAny(term, "!^") && u != asName {
		return
	}
	key := keyOf(term)
	if c.uses[key] >= u {
		return
	}
	if c.uses == nil {
		c.uses = map[string]use{}
	}
	key = strings.Clone(key) // it must not hold on to its file
	c.uses[key] = u
	if u >= inSentence {
		for piece := range piecesOf(key) {
			c.uses[piece] = max(c.uses[piece], u)
		}
	}
}

// AddNames adds every term of a text that is known to be names, such as a path or a frame's function.
func (c *Code) AddNames(text string) { c.addAll(text, asName) }

// AddMessage adds a string constant of a compiled program.
func (c *Code) AddMessage(text string) {
	if isSentence(text) || hasSmallWord(text) {
		c.addAll(text, inSentence)
	} else {
		c.addAll(text, asWord)
	}
}

func (c *Code) addAll(text string, u use) {
	for start, end := range termsOf(text) {
		c.add(text[start:end], u)
	}
}

// AddSource adds a file's text. It takes each line by itself, and knows only the
// quotes and comments that most languages share.
func (c *Code) AddSource(text string, dialect Dialect) {
	for line := range strings.Lines(text) {
		l := sourceLine{text: strings.TrimSpace(line), dialect: dialect}
		for start, end := range termsOf(l.text) {
			l.readUpTo(start)
			if byteAt(l.text, start-1) == '\\' && oneOf("nrt", l.text[start]) {
				start++
			}
			if end-start >= shortestTerm {
				c.add(l.text[start:end], l.useOf(start, end))
			}
		}
	}
}

// sourceLine is a line of source code, as far as it has been read.
type sourceLine struct {
	text    string
	dialect Dialect

	read        int
	open, close int // the quotes of the latest string
	stringUse   use // of the words in it
	inComment   bool
}

func (l *sourceLine) readUpTo(end int) {
	for l.read = max(l.read, l.close+min(l.close, 1)); l.read < end && !l.inComment; l.read++ {
		at := l.read
		switch c := l.text[at]; {
		case c == '"' || c == '`' || c == '\'' && (at < 2 || !isLetter(l.text[at-1]) || !isLetter(l.text[at-2])):
			l.openString(at)
			l.read = l.close
		case c == '#' && isBlank(byteAt(l.text, at+1)), c == '/' && oneOf("/*", byteAt(l.text, at+1)) && byteAt(l.text, at-1) <= ' ':
			l.inComment = true
		}
	}
}

// openString reads a string, which runs to the end of the line if it is not closed.
func (l *sourceLine) openString(at int) {
	l.open = at
	for l.close = at + 1; l.close < len(l.text) && l.text[l.close] != l.text[at]; l.close++ {
		if l.text[l.close] == '\\' {
			l.close++
		}
	}
	l.close = min(l.close, len(l.text))
	content, lead := l.text[at+1:l.close], l.leadOf(at)
	isPhrase, next := strings.Contains(content, " "), byteAt(l.text, l.close+1)
	isIndex := strings.HasSuffix(lead, "[") && next == ']' && !oneOf("=(, \n", byteAt(lead, len(lead)-2))
	call := lastWord(strings.TrimSuffix(lead, "("))
	switch {
	case isPhrase && isSentence(strs.Clip(content, 400)):
		l.stringUse = inSentence
	case isAssignment(lead) && (l.dialect != Manifest || lastWord(strings.TrimRight(lead, `=: "`)) != "name"):
		l.stringUse = asValue
	case l.dialect == Manifest:
		l.stringUse = asName
	case isIndex, strings.HasPrefix(content, "/"), next == ':', strs.InList(lookups, call), isPhrase && (strs.InList(namingCalls, call) || isMessage(strs.Clip(content, 400))):
		l.stringUse = inSentence
	default:
		l.stringUse = asWord
	}
}

// isMessage is a weaker test than isSentence, for a string that is not assigned.
func isMessage(text string) bool {
	m := makeupOf(text)
	return m.familiar > 0 && 3*m.familiar >= m.words
}

// lookups are the words before a name that is in quotes, or is a command's argument.
const lookups = " import from require relative include use load library get getenv getattr hasattr fetch pop install add run make module package "

// leadOf returns the end of the line before position at, less blanks.
func (l *sourceLine) leadOf(at int) string {
	const enough = 48
	return strings.TrimRight(l.text[max(at-enough, 0):at], " \t")
}

func isAssignment(lead string) bool {
	return strings.HasSuffix(lead, "=") || strings.HasSuffix(lead, ":") && !strings.HasSuffix(lead, "::") ||
		strings.HasSuffix(lead, "=>") || strings.HasSuffix(lead, "<-")
}

func (l *sourceLine) useOf(start, end int) use {
	term, lead := l.text[start:end], l.leadOf(start)
	left, right := byteAt(l.text, start-1), byteAt(l.text, end)
	next := byteAt(l.text, skip(l.text, end, isBlank))
	inString := l.open < start && end <= l.close
	switch {
	case l.dialect == Settings:
		if next == '=' || next == ':' || inString && byteAt(l.text, l.close+1) == ':' {
			return asWord
		}
		return asValue
	case isFileName(term):
		return asName
	case inString && wordingOf(term).isDecorated() && left != '{' && left != '$':
		return asValue
	case right == '/' && !strings.ContainsAny(term, symbols), left == '$', left == '{' && (inString || l.dialect == Script):
		return asName
	case inString && left != '=':
		return l.stringUse
	case inString:
		return asValue
	case l.inComment, isAssignment(lead) && next != '(' && next != '[' && (l.dialect == Script || !isMember(term, lead, next)):
		return asWord
	case l.dialect == Manifest:
		return asName
	case l.dialect == Script:
		isCommand := lead == "" || oneOf("|;&@/", lead[len(lead)-1]) || strings.HasSuffix(lead, "$(")
		if isCommand || left == '-' || oneOf("=:(", next) || strings.HasSuffix(lead, " -m") {
			return asName
		}
		if strs.InList(lookups, lastWord(lead)) {
			return inSentence
		}
		return asWord
	case isName(byteAt(lead, len(lead)-1)) && (next == '\n' || isName(next)) && !isKeyword(lead):
		return asWord // words in a row are text, as in a string of several lines
	}
	return asName
}

func isKeyword(lead string) bool {
	word := lead[skipBack(lead, len(lead), isName):]
	return len(word) <= 3 || isFamiliar(word)
}

// isMember tells total = basket.sum from a setting that lacks its quotes, such as RELAY = plum.fig.
func isMember(term, lead string, next byte) bool {
	owner, _, isDotted := strings.Cut(term, ".")
	return isDotted && (isKeyword(owner) || strings.ToUpper(lead) != lead && !isName(next))
}
