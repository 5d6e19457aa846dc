package trace

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A format is one runtime's or tool's way of reporting a failure. Each has a
// file of its own, which registers it.
type format interface {
	// clues lists literal texts, one of which is on the line where reading a
	// report can begin.
	clues() []clue
	// read returns the report at line i, which holds a clue, or nil. When it
	// returns nil it must have looked at a bounded number of lines.
	read(o *output, i int) *report
}

// A clue is a literal text that may belong to a report.
type clue struct {
	text string
	// keep, unless zero, makes the Recorder save the output around the text
	// when it leaves the tail. Such a text needs minKeptClue bytes.
	keep tier
}

// formats starts in static storage so that registering costs nothing at start-up.
var (
	formatStorage [64]format
	formats       = formatStorage[:0]
)

func register(f format) { formats = append(formats, f) }

// A rank says how sure it is that a report is why the command failed.
type rank int

const (
	rankNone    rank = iota // recognised only so that nothing else takes it for an error
	rankHandled             // an error that the program said it survived
	rankFooter              // a launcher saying that what it ran failed
	rankPlain               // the last line, with nothing to mark it as an error
	rankWordy               // a line with a word such as "cannot" or "failed"
	rankLine                // a line that is marked as an error
	rankTrace               // a trace that the program printed itself
	rankFatal               // a runtime's or compiler's own last words
	rankTest                // a test runner's verdict, which explains the traces it quotes
)

// A report is one error found in the output.
type report struct {
	runtime       string
	name, message string
	frames        []Frame
	causes        []Cause
	identity

	rank       rank
	start, end int // its lines are [start, end)
	// inSeries marks one of a list, such as a compiler's errors or a run's
	// failed tests, where the first stands for them all.
	inSeries bool
	// followers are the rest of the series that this report opens.
	followers []*report
	// final marks an error line of the kind that programs print to give up,
	// which makes a trace printed before it a handled one.
	final bool
	// casual marks a report too loosely shaped to be told from data on stdout.
	casual bool
}

// ignored claims lines [start, end), so that nothing else takes them for an error.
func ignored(start, end int) *report { return &report{start: start, end: end} }

// markFailedTest makes r a test runner's verdict, which begins at line start.
func (r *report) markFailedTest(test string, start int) {
	r.test, r.start, r.rank, r.inSeries = test, start, rankTest, true
}

// asCause returns the report's own error as a link in another's chain.
func (r *report) asCause() Cause {
	return Cause{ErrorName: r.name, Message: r.message, Frames: r.frames}
}

// causedBy adds cause, and its own causes, to the end of r's chain.
func (r *report) causedBy(cause *report) {
	if cause == nil {
		return
	}
	r.causes = append(append(r.causes, cause.asCause()), cause.causes...)
	if len(r.causes) > maxCauses { // keep the root
		r.causes = slices.Delete(r.causes, maxCauses-1, len(r.causes)-1)
	}
}

// adopt takes the error, but not the place or rank, of a report quoted inside r.
func (r *report) adopt(inner *report) {
	r.name, r.message, r.frames, r.causes = inner.name, inner.message, inner.frames, inner.causes
	r.detail, r.subject, r.symbolic, r.byFile = inner.detail, inner.subject, inner.symbolic, inner.byFile
	if inner.runtime != "" {
		r.runtime = inner.runtime
	}
}

// A pattern is a regular expression compiled on first use.
type pattern struct {
	expr string
	once sync.Once
	re   *regexp.Regexp
}

func (p *pattern) compiled() *regexp.Regexp {
	p.once.Do(func() { p.re = regexp.MustCompile(p.expr) })
	return p.re
}

// find returns the match in s and its groups, or nil.
func (p *pattern) find(s string) []string { return p.compiled().FindStringSubmatch(s) }

// reports returns every report in the output, grouped by format.
func (o *output) reports() []*report {
	var found []*report
	for _, f := range formats {
		found = append(found, o.reportsIn(f)...)
	}
	return found
}

// reportsIn returns one format's reports, in order.
func (o *output) reportsIn(f format) []*report {
	var present []string
	for _, c := range f.clues() {
		if strings.Contains(o.text, c.text) {
			present = append(present, c.text)
		}
	}
	if present == nil {
		return nil
	}
	var found []*report
	var opener *report // of the series
	o.floor, o.lastReport = 0, nil
	for i := 0; i < len(o.lines); i++ {
		if !containsAny(o.raw[i], present...) {
			continue
		}
		r := f.read(o, i)
		if r == nil {
			continue
		}
		r.start, r.end = max(min(r.start, i), 0), min(max(r.end, i+1), len(o.lines))
		switch {
		case r.name == "" && strings.TrimSpace(r.message) == "": // cut off before it said anything
			r.rank = rankNone
		case r.inSeries && opener != nil && r.rank <= opener.rank:
			r.rank, opener.followers = rankNone, append(opener.followers, r)
		case r.inSeries:
			opener = r
		}
		found = append(found, r)
		o.floor, o.lastReport, i = r.end, r, r.end-1
	}
	return found
}

// maxNesting bounds reports quoted inside reports.
const maxNesting = 3

// quoted returns the best trace or compiler error in lines that another report
// quotes, or nil.
func (o *output) quoted(lines []string) *report {
	if o.depth >= maxNesting {
		return nil
	}
	inner := newOutput(strings.Join(dedent(lines), "\n"), o.failure)
	inner.depth = o.depth + 1
	var best *report
	for _, r := range inner.reports() {
		if (r.rank >= rankTrace || r.rank == rankHandled) && r.beats(best) {
			best = r
		}
	}
	return best
}

func hasOwn(frames []Frame) bool {
	return slices.ContainsFunc(frames, func(f Frame) bool { return f.Own })
}
