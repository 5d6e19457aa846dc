package trace

import (
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// maxLine is how much of a line the formats see. JSON records may need more,
// so they are read from output.raw.
const maxLine = 2000

// An output is one stream, split into lines for the formats to read.
type output struct {
	raw        []string // the lines as printed
	lines      []string // the same without prefixes or trailing space
	failure    *Failure
	floor      int     // the end of the current format's previous report: look no further back
	lastReport *report // that report
	depth      int     // how many reports quote this text
}

func newOutput(text string, f *Failure) *output {
	text = validUTF8(text)
	raw := withoutOwnReports(unwrapRecords(strings.Split(strings.TrimRight(text, "\n"), "\n")))
	lines := withoutPrefixes(raw)
	o := &output{raw: raw, lines: lines, failure: f}
	for i, line := range o.lines {
		o.lines[i] = trimEnd(strs.Clip(line, maxLine))
	}
	return o
}

// withoutOwnReports drops what a nested fatal-guard printed.
func withoutOwnReports(lines []string) []string {
	kept, inReport := lines[:0], false
	for _, line := range lines {
		bare := withoutKnownPrefix(line)
		inReport = strings.HasPrefix(bare, "fatal-guard:") || inReport && indentOf(bare) > 0
		isAnnotation := strings.HasPrefix(bare, "::error ") && strings.Contains(bare, "title=fatal-guard")
		if !inReport && !isAnnotation && !strings.HasPrefix(bare, `{"schemaVersion":1,"id":`) {
			kept = append(kept, line)
		}
	}
	return kept
}

// line returns line i, or "" beyond either end.
func (o *output) line(i int) string {
	if i < 0 || i >= len(o.lines) {
		return ""
	}
	return o.lines[i]
}

// trimmed returns line i without its indentation.
func (o *output) trimmed(i int) string { return unindented(o.line(i)) }

// next returns the first of at most limit lines from i on that passes the test, or -1.
func (o *output) next(i, limit int, test func(line string) bool) int {
	for end := min(i+limit, len(o.lines)); i < end; i++ {
		if test(o.line(i)) {
			return i
		}
	}
	return -1
}

// previous searches backwards like above, but not into the format's previous report.
func (o *output) previous(i, limit int, test func(line string) bool) int {
	return o.above(i, min(limit, i-o.floor+1), test)
}

// above returns the first of at most limit lines from i backwards that passes the test, or -1.
func (o *output) above(i, limit int, test func(line string) bool) int {
	for end := max(i-limit+1, 0); i >= end; i-- {
		if test(o.line(i)) {
			return i
		}
	}
	return -1
}

// until returns the first line from i on that passes the test, or the number of lines.
func (o *output) until(i int, test func(line string) bool) int {
	if at := o.next(i, len(o.lines), test); at >= 0 {
		return at
	}
	return len(o.lines)
}

// blockEnd returns the end of the lines from i on that are blank or indented by more than indent.
func (o *output) blockEnd(i, indent int) int {
	return o.until(i, func(line string) bool { return line != "" && indentOf(line) <= indent })
}

// slice returns those of the lines [from, to) that exist.
func (o *output) slice(from, to int) []string {
	to = max(min(to, len(o.lines)), 0)
	return o.lines[min(max(from, 0), to):to]
}

func isUnindented(line string) bool { return indentOf(line) == 0 }
func isBlank(line string) bool      { return line == "" }
func notBlank(line string) bool     { return line != "" }

// startsWith returns a test for lines that, but for indentation, start with one of the prefixes.
func startsWith(prefixes ...string) func(string) bool {
	return func(line string) bool { return hasAnyPrefix(unindented(line), prefixes...) }
}

// sentence returns an error's message: its first line, and what follows in
// more when that line only introduces it.
func sentence(first string, more []string) string {
	const maxJoined = 3
	first = strings.TrimSpace(first)
	if first != "" && !hasAnySuffix(first, ":", "[", "{", "(") {
		return first
	}
	if first == "[" || first == "{" { // a dump, which may hold a sentence of its own
		for _, line := range more {
			if text, ok := cutAnyPrefix(strings.TrimSpace(line), `"message": `, "message: "); ok {
				return strings.Trim(text, `"',`)
			}
		}
	}
	joined, margin := 0, 0
	for i, line := range more {
		text := strings.TrimSpace(line)
		quotesSource := i+1 < len(more) && consistsOf(strings.TrimSpace(more[i+1]), "^~")
		if joined == maxJoined || joined > 0 && (text == "" || indentOf(line) < margin) || quotesSource || text == "+ actual - expected" {
			break
		}
		if text == "" {
			continue
		}
		joined++
		if joined == 1 {
			margin = indentOf(line)
		}
		first = strings.TrimSpace(first + " " + text)
	}
	return first
}
