// Package strict takes out of a crash's text whatever cannot be accounted for as
// part of a sentence, a name, a path or a small number. Package redact needs a
// reason to call a value secret; this one needs a reason to keep it.
//
// It goes by three things. A term's origin, which must be vocabulary or code:
// account.go. How much vocabulary covers depends on the term's wording and on where
// it stands: names.go, madeup.go, phrases.go and place.go. A value's form, since code
// has keys and ids too: random.go, numbers.go and dumps.go. And its role, since what
// a program prints as data could be anything: literals.go and assignments.go.
package strict

import (
	"cmp"
	"slices"
	"strings"
)

// The kinds in the markers.
const (
	kindRandom  = "random"
	kindValue   = "value"
	kindBytes   = "bytes"
	kindNumber  = "number"
	kindCard    = "card"
	kindAccount = "account"
)

const markerOpen = "[REDACTED:"

// Filter removes values from the texts of one crash. It is safe for concurrent use.
type Filter struct {
	repeats []string // values that one of the texts showed to be data
	origins Origins
}

// New returns a Filter for a crash with these texts. A value that stands as data
// in one of them is also removed where it is repeated, as in the error's sentence.
//
// If origins is nil, the filter goes by form and place alone. What that leaves is
// fit to compare, but not to publish.
func New(origins Origins, texts ...string) *Filter {
	const most = 32 // keeps Text linear
	f := &Filter{origins: origins}
	for _, text := range texts {
		s := scanner{text: text}
		s.findData()
		for _, found := range s.found {
			value := text[found.start:found.end]
			if len(f.repeats) < most && isUnfamiliar(value) && !slices.Contains(f.repeats, value) && (origins == nil || !origins.InCode(value)) {
				f.repeats = append(f.repeats, value)
			}
		}
	}
	return f
}

// Text returns clean text with each such value replaced by [REDACTED:kind].
func (f *Filter) Text(text string) string {
	s := scanner{text: text}
	f.find(&s, f.origins)
	s.findData()
	return s.replaced()
}

// find records all but what goes for its place.
func (f *Filter) find(s *scanner, origins Origins) {
	s.findRandom()
	if origins != nil {
		s.found = slices.DeleteFunc(s.found, func(found span) bool { return isRareName(s.text[found.start:found.end], origins) })
	}
	s.findDumps()
	s.findNumbers()
	if origins != nil {
		// The origin of what has gone for its form is of no interest.
		rest := scanner{text: s.blanked()}
		rest.findUnaccounted(origins)
		for _, term := range rest.found {
			if byteAt(s.text, term.end) != byteAt(rest.text, term.end) { // the prefix of such a value shares its marker
				term.end++
			}
			s.found = append(s.found, term)
		}
	}
	for _, value := range f.repeats {
		s.findRepeats(value)
	}
}

// span is the place of a value in a text.
type span struct {
	start, end int
	kind       string
}

// scanner collects the values of one text.
type scanner struct {
	text  string
	found []span
}

func (s *scanner) add(start, end int, kind string) {
	if start < end {
		s.found = append(s.found, span{start, end, kind})
	}
}

// blanked returns the text with a control character for each byte of the values found so far.
func (s *scanner) blanked() string {
	if len(s.found) == 0 {
		return s.text
	}
	text := []byte(s.text)
	for _, found := range s.found {
		for at := found.start; at < found.end; at++ {
			text[at] = 0
		}
	}
	return string(text)
}

func (s *scanner) findData() {
	s.findLiterals(0, len(s.text), 0)
	s.findRows()
	s.findAssignments()
	s.findTracedArguments()
}

// each calls found with the place of each occurrence of part. The search goes
// on from the position that found returns, if that is further on.
func (s *scanner) each(part string, found func(start, end int) (next int)) {
	for from := 0; from < len(s.text); {
		n := strings.Index(s.text[from:], part)
		if n < 0 {
			return
		}
		end := from + n + len(part)
		from = max(found(from+n, end), end)
	}
}

func (s *scanner) findRepeats(value string) {
	s.each(value, func(start, end int) int {
		if !isName(byteAt(s.text, start-1)) && !isName(byteAt(s.text, end)) {
			s.add(start, end, kindValue)
		}
		return end
	})
}

// markerLen returns the length of the marker that starts text, or 0.
func markerLen(text string) int {
	if !strings.HasPrefix(text, markerOpen) {
		return 0
	}
	end := skip(text, len(markerOpen), func(c byte) bool { return isName(c) || c == '-' })
	if byteAt(text, end) != ']' {
		return 0
	}
	return end + 1
}

// replaced returns the text with a marker for each group of overlapping values.
func (s *scanner) replaced() string {
	if len(s.found) == 0 {
		return s.text
	}
	// A marker that is there already joins what overlaps it, so none is cut in two.
	var markers []span
	s.each(markerOpen, func(start, kindStart int) int {
		n := markerLen(s.text[start:])
		if n > 0 {
			markers = append(markers, span{start, start + n, s.text[kindStart : start+n-1]})
		}
		return start + n
	})
	spans := slices.Concat(markers, s.found)
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var out strings.Builder
	done := 0
	for _, next := range spans {
		if next.start >= done {
			out.WriteString(s.text[done:next.start])
			out.WriteString(markerOpen + next.kind + "]")
		}
		done = max(done, next.end)
	}
	out.WriteString(s.text[done:])
	return out.String()
}
