package strict

import (
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// A password made of words reads like a name, so form and place cannot tell them
// apart. Origin can: a name comes from code, and a password from somewhere else.

// Origins says where on this machine a term is found.
type Origins interface {
	// InCode reports whether the code of the program that failed has it as a name.
	InCode(term string) bool
	// InData reports whether a data or configuration file has it as a value.
	InData(term string) bool
}

// shortestTerm is the length below which there are too many abbreviations, and too few secrets, to ask.
const shortestTerm = 6

// findUnaccounted records the terms that are neither vocabulary nor code.
func (s *scanner) findUnaccounted(origins Origins) {
	verdicts := map[string]bool{}
	accounted := func(term string) bool {
		verdict, known := verdicts[term]
		if !known {
			verdict = isAccounted(term, origins)
			verdicts[term] = verdict
		}
		return verdict
	}
	var words phrase
	for start, end := range termsOf(s.text) {
		term := s.text[start:end]
		if byteAt(s.text, start-1) == '\\' && oneOf("nrt", term[0]) && !accounted(term) { // an escape, if not a folder of Windows
			start, term = start+1, term[1:]
		}
		if !accounted(term) || (s.isRareWordAlone(start, end) || s.endsAsPassword(start, end)) && !origins.InCode(term) {
			s.addTerm(start, end)
		}
		if len(term) > 3 && isLetter(term[0]) && all(term[1:], isLower) && byteAt(s.text, start-1) != '-' {
			words.extend(s, start, end, origins)
		}
	}
}

func isAccounted(term string, origins Origins) bool {
	switch {
	case isChosenPassword(term):
		return origins.InCode(term)
	case len(term) < shortestTerm, isFamiliar(term):
		return true
	case origins.InData(term):
		return origins.InCode(term)
	case isVocabulary(term), origins.InCode(term), isConstraintName(term, origins):
		return true
	case strings.ContainsAny(term, "!^") || !strings.ContainsAny(term, joiners):
		return false
	}
	// A runtime puts a qualified name together from pieces that the code has apart.
	fromCode := false
	for piece := range piecesOf(term) {
		if !isPublicPiece(piece) {
			if !origins.InCode(piece) {
				return false
			}
			fromCode = true
		}
	}
	return fromCode
}

// isConstraintName recognises the name that a database makes of a table's, and perhaps a column's: line_items_sku_key.
func isConstraintName(term string, origins Origins) bool {
	const longest = 63 // as in PostgreSQL
	last := strings.LastIndexByte(term, '_')
	if last < 0 || len(term) > longest || !strs.InList(" pkey fkey key check idx seq ", term[last+1:]) {
		return false
	}
	for at := range last + 1 {
		table, column := term[:at], term[min(at+1, last):last]
		if term[at] == '_' && origins.InCode(table) && (isVocabulary(column) || origins.InCode(column)) {
			return true
		}
	}
	return false
}

// isRareWordAlone recognises one of the plainWords that no sentence accounts for:
// it is in quotes, or between colons and the ends of its line. So it does a PIN in quotes.
func (s *scanner) isRareWordAlone(start, end int) bool {
	before, after := s.text[:start], s.text[end:]
	isQuoted := oneOf("'\"`", byteAt(before, start-1)) && oneOf("'\"`", byteAt(after, 0)) || strings.HasSuffix(before, "‘") && strings.HasPrefix(after, "’")
	isAlone := isQuoted || (strings.HasSuffix(before, ": ") || byteAt(before, start-1) == '\n') && oneOf(":\n", byteAt(after, 0))
	term := s.text[start:end]
	return isAlone && len(term) >= shortestTerm && (standingOf(term) == plain || isQuoted && all(term, isDigit) && !isLimit(term))
}

// endsAsPassword recognises letters, digits and a symbol, which a rule for passwords asks for: Cloud13!
func (s *scanner) endsAsPassword(start, end int) bool {
	term := s.text[start:end]
	hasDigit := strings.ContainsAny(term[strings.LastIndexByte(term, '.')+1:], "0123456789")
	return len(term)+1 >= shortestTerm && isLetter(term[0]) && hasDigit && oneOf("!#$^", byteAt(s.text, end))
}

func isPublicPiece(piece string) bool {
	w := wordingOf(piece)
	return !w.isDecorated && w.plain+w.unknown == 0
}

// addTerm records a term, less the familiar parts of a qualified name or a file's
// name on both sides, and with the symbols that a password may end in.
func (s *scanner) addTerm(start, end int) {
	keepsParts := !isDottedPhrase(s.text[start:end])
	for {
		term := s.text[start:end]
		first, last := strings.IndexByte(term, '.'), strings.LastIndexByte(term, '.')
		switch {
		case first < 0:
		case isExtension(term[last+1:]), keepsParts && isFamiliar(term[last+1:]):
			end = start + last
			continue
		case keepsParts && isFamiliar(term[:first]):
			start += first + 1
			continue
		}
		s.add(start, skip(s.text, end, func(c byte) bool { return oneOf("!#$*^", c) }), kindValue)
		return
	}
}

// isDottedPhrase recognises three whole words with dots between, whose familiar ones would give most of a passphrase away.
func isDottedPhrase(term string) bool {
	words := 0
	for piece := range strings.SplitSeq(term, ".") {
		if len(piece) > 3 && all(piece, isLower) && !strs.InList(" self this ", piece) {
			words++
		}
	}
	return words >= 3
}

// phrase is the latest words in a row that are all capitalised, or all not. Two that
// programs seldom use, with one other at most between them, are a part of a passphrase.
type phrase struct {
	end           int
	isCapitalised bool
	rare          struct{ start, end, since int } // the last such word, and how many others followed
}

func (p *phrase) extend(s *scanner, start, end int, origins Origins) {
	if start != p.end+1 || s.text[p.end] != ' ' || isUpper(s.text[start]) != p.isCapitalised {
		*p = phrase{isCapitalised: isUpper(s.text[start])}
	}
	p.end = end
	if word := s.text[start:end]; standingOf(word) >= everyday {
		p.rare.since++
		return
	}
	if p.rare.end > 0 && p.rare.since <= 1 && (!origins.InCode(s.text[p.rare.start:p.rare.end]) || !origins.InCode(s.text[start:end])) {
		s.add(p.rare.start, end, kindValue)
	}
	p.rare.start, p.rare.end, p.rare.since = start, end, 0
}

// isRareName recognises a name that only reads like chance, such as werkzeug.
// Code also has generated names, but those are long or mixed.
func isRareName(value string, origins Origins) bool {
	const longest = 15
	for start, end := range termsOf(value) {
		for piece := range piecesOf(strings.ReplaceAll(value[start:end], "_", "-")) {
			if len(piece) > longest || isDigest(piece) || !all(strings.TrimRight(piece, "0123456789")[min(1, skip(piece, 0, isUpper)):], isLower) {
				return false
			}
		}
		if term := value[start:end]; !listed(publicWords, strings.ToLower(term)) && !origins.InCode(term) {
			return false
		}
	}
	return true
}
