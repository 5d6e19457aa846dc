package strict

import (
	"strings"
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
	var odd phrase
	for start, end := range termsOf(s.text) {
		term := s.text[start:end]
		if byteAt(s.text, start-1) == '\\' && oneOf("nrt", term[0]) && !accounted(term) { // an escape, if not a folder of Windows
			start, term = start+1, term[1:]
		}
		if !accounted(term) {
			s.addTerm(start, end)
		}
		if len(term) > 3 && all(term, isLower) && standingOf(term) != public {
			odd.extend(s, start, end, origins)
		}
	}
}

func isAccounted(term string, origins Origins) bool {
	switch {
	case len(term) < shortestTerm, isFamiliar(term):
		return true
	case origins.InData(term):
		return origins.InCode(term)
	case isVocabulary(term), origins.InCode(term):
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

func isPublicPiece(piece string) bool {
	w := wordingOf(piece)
	return !w.isDecorated && w.unknown == 0 && (w.plain == 0 || w.plain < w.public)
}

// addTerm records a term, less the familiar parts of a qualified name or a file's
// name on both sides, and with the symbols that a password may end in.
func (s *scanner) addTerm(start, end int) {
	isPart := func(part string) bool { return isFamiliar(part) || isExtension(part) }
	for {
		term := s.text[start:end]
		first, last := strings.IndexByte(term, '.'), strings.LastIndexByte(term, '.')
		switch {
		case first < 0:
		case isPart(term[last+1:]):
			end = start + last
			continue
		case isFamiliar(term[:first]):
			start += first + 1
			continue
		}
		s.add(start, skip(s.text, end, func(c byte) bool { return oneOf("!#$*^", c) }), kindValue)
		return
	}
}

// phrase is words in a row that programs seldom use. Several are a passphrase.
type phrase struct{ start, end, words int }

func (p *phrase) extend(s *scanner, start, end int, origins Origins) {
	const fewest = 3
	if start != p.end+1 || s.text[p.end] != ' ' || p.words == 0 {
		*p = phrase{start: start}
	}
	p.end, p.words = end, p.words+1
	if p.words < fewest {
		return
	}
	for word := range strings.FieldsSeq(s.text[p.start:p.end]) {
		if !origins.InCode(word) {
			s.add(p.start, p.end, kindValue)
			break
		}
	}
	p.start += strings.IndexByte(s.text[p.start:], ' ') + 1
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
