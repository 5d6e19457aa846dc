package strict

import (
	"slices"
	"strings"
	"unicode/utf8"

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
const shortestTerm = 4

// shortestPassword is the least that services accept. A shorter word is a secret only as a part of one, or if a label or a data file says so.
const shortestPassword = 6

// term is the place of one in a text.
type term struct{ start, end int }

// findUnaccounted records the terms that are neither vocabulary nor code, and that no sentence accounts for.
func (s *scanner) findUnaccounted(origins Origins) {
	verdicts := map[string]bool{}
	accounted := func(text string) bool {
		verdict, known := verdicts[text]
		if !known {
			verdict = isAccounted(text, origins)
			verdicts[text] = verdict
		}
		return verdict
	}
	var terms []term
	for start, end := range termsOf(s.text) {
		if byteAt(s.text, start-1) == '\\' && oneOf("nrt", s.text[start]) && !isPublicName(s.text[start:end]) { // an escape, if not a folder of Windows
			start++
		}
		if start < end {
			terms = append(terms, term{start, end})
		}
	}
	for i, t := range terms {
		text, p := s.text[t.start:t.end], place{s.text, terms, i}
		switch {
		case utf8.RuneCountInString(text) < shortestTerm && !isUnspaced(text):
		case all(text, isDigit):
			if (!p.accountsForNumber() || origins.InData(text) && !p.measures()) && !origins.InCode(text) {
				s.add(t.start, t.end, kindValue)
			}
		case p.isWordOfSentence(origins), p.isDiagnosticID():
		case !accounted(text), p.holdsSecret() && !isFromCode(text, origins):
			switch first, last, isPhrase := p.phrase(origins); {
			case isPhrase:
				s.add(terms[first.at].start, terms[last.at].end, kindValue)
			case !p.isPlainWord() || origins.InData(text) || p.holdsSecret():
				s.addTerm(t.start, t.end)
			}
		}
	}
}

// isAccounted reports whether a term may stand anywhere.
func isAccounted(term string, origins Origins) bool {
	switch {
	case isPublicWord(term):
		return true
	case origins.InData(term):
		return origins.InCode(term)
	case isPublicName(term), origins.InCode(term), isConstraintName(term, origins):
		return true
	case strings.ContainsAny(term, "!^") || !strings.ContainsAny(term, joiners):
		return false
	}
	// A runtime puts a qualified name together from pieces that the code has apart.
	fromCode := false
	for piece := range piecesOf(term) {
		if len(piece) < shortestTerm || isPublicName(piece) {
			continue
		}
		if !origins.InCode(piece) {
			return false
		}
		fromCode = true
	}
	return fromCode && !isMadeUp(term)
}

// isFromCode reports whether the code has a term, or each piece that a runtime or a database makes it of.
func isFromCode(term string, origins Origins) bool {
	if origins.InCode(term) || isConstraintName(term, origins) {
		return true
	}
	pieces := slices.DeleteFunc(strings.Split(term, "."), func(piece string) bool { return len(piece) < shortestWord })
	return len(pieces) > 0 && !slices.ContainsFunc(pieces, func(piece string) bool { return !origins.InCode(piece) })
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
		if term[at] == '_' && origins.InCode(table) && (isPublicName(column) || origins.InCode(column)) {
			return true
		}
	}
	return false
}

// addTerm records a term, less the familiar parts of a qualified name or a file's
// name on both sides, and with the symbols that a password may end in.
func (s *scanner) addTerm(start, end int) {
	keepsParts := !isDottedPhrase(s.text[start:end]) && !isMadeUp(s.text[start:end])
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
		s.add(start, skip(s.text, end, func(c byte) bool { return oneOf(endingSymbols, c) }), kindValue)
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
		if term := value[start:end]; !isPublicWord(term) && !origins.InCode(term) {
			return false
		}
	}
	return true
}
