package strict

import (
	"strings"

	"github.com/fatal-guard/fatal-guard/draft/internal/vocabulary"
	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// Data is the values of some files that a program may have read. It is for those
// that would otherwise pass as vocabulary. The zero value is empty.
type Data struct{ values map[string]bool }

// Has reports whether a term is one of the values.
func (d *Data) Has(term string) bool { return d.values[term] }

// AddFile adds the values of a file in any of the usual formats: what stands by
// itself on a line, in quotes, between tags or commas, or after a key. A file with
// hundreds is a list of words, which would take those out of every sentence.
func (d *Data) AddFile(text string) {
	const most = 300
	var file Data
	file.addValues(text)
	if len(file.values) <= most {
		for value := range file.values {
			d.put(value)
		}
	}
}

func (d *Data) addValues(text string) {
	const delimiters = "\"'=:,;|<>[]{}\t\r\n"
	for at := 0; at < len(text); {
		end := skip(text, at, func(c byte) bool { return !oneOf(delimiters, c) })
		// An empty value is ruled out first, or each quote of a long run would look to the run's end.
		if value := strings.Trim(text[at:end], " -"); value != "" && !isKeyAt(text, at, end) {
			d.add(value)
		}
		at = end + 1
	}
}

// isKeyAt reports whether the text from start to end is a key, a tag or a section's name.
func isKeyAt(text string, start, end int) bool {
	next := byteAt(text, skip(text, end, func(c byte) bool { return oneOf(`"' `, c) }))
	return next == '=' || next == ':' || oneOf("<[", byteAt(text, start-1)) && oneOf(">]", byteAt(text, end))
}

// addAssigned adds the strings that a line of source code assigns.
func (d *Data) addAssigned(line string) {
	l := sourceLine{text: strings.TrimSpace(line)}
	for start, end := range termsOf(l.text) {
		l.readUpTo(start)
		if start == l.open+1 && end <= l.close && l.stringUse == asValue {
			d.add(l.text[start:l.close])
		}
	}
}

func (d *Data) add(value string) {
	const longest = 80
	if len(value) < shortestTerm || len(value) > longest || strings.Contains(value, "/") {
		return
	}
	isPhrase := strings.Contains(value, " ")
	if isPhrase && (!all(value, func(c byte) bool { return isLetter(c) || c == ' ' }) || isSentence(value)) {
		return
	}
	for start, end := range termsOf(value) {
		if term := value[start:end]; mayBePrivate(term) && (!isPhrase || !isFamiliar(term)) {
			d.put(strings.Clone(term))
		}
	}
}

func (d *Data) put(value string) {
	if d.values == nil {
		d.values = map[string]bool{}
	}
	d.values[value] = true
}

// mayBePrivate is false for the settings that many projects share: disabled, ubuntu-latest, 3.11.2, main.js.
func mayBePrivate(term string) bool {
	if all(term, isDigit) {
		return !isLimit(term) && !isYear(term)
	}
	if isPublicWord(term) {
		return false
	}
	if r := recipeOf(term); r.isNovel && r.stock > 0 && !isFileName(term) {
		return true
	}
	hasWord, hasTool := false, false
	for _, word := range vocabulary.Words(term) {
		hasWord, hasTool = hasWord || len(word) > 2 && !isDigit(word[0]), hasTool || isToolWord(word)
	}
	// A tool's name may also be one word of a password: deploy42, spring_system_cookie.
	m, w := makeupOf(term), wordingOf(term)
	if isPassword := m.words == 1 && m.oddNumbers > 0 && all(term, isAlnum) || m.words >= 3 && w.common+w.rare > 0; hasTool && !isPassword {
		return false
	}
	return hasWord && !isFileName(term) && !isCode(term) && !strs.ContainsAny(term, "Error", "Exception")
}
