package trace

import "strings"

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
	formatStorage [96]format
	formats       = formatStorage[:0]
)

func register(f format) { formats = append(formats, f) }

// reports returns every report in the output, grouped by format.
func (o *output) reports() []*report {
	var found []*report
	for n, lines := range linesWithClues(o.raw) {
		found = append(found, o.reportsIn(formats[n], lines)...)
	}
	return found
}

// reportsIn returns one format's reports, in order, given the lines that hold its clues.
func (o *output) reportsIn(f format, lines []clueLine) []*report {
	var found []*report
	var first *report // of the current series
	o.floor, o.lastReport = 0, nil
	for _, line := range lines {
		i := line.index()
		if i < o.floor {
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
		case r.inSeries && first != nil && r.rank <= first.rank:
			r.rank, first.followers = rankNone, append(append(first.followers, r), r.followers...)
		case r.inSeries:
			first = r
		}
		found = append(found, r)
		o.floor, o.lastReport = r.end, r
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
