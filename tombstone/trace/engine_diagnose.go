package trace

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// Limits on what a Diagnosis holds.
const (
	maxMessage      = 1000 // bytes
	maxFrames       = 50
	maxCauses       = 10
	maxSnippetLines = 12
	maxReportLines  = 200
)

// Diagnose finds the error that ended a run. It reads nothing but f.
func Diagnose(f Failure) Diagnosis {
	var best *report
	var source *output
	var stdoutReport string
	// Later streams win ties, as stderr's last words would in a shared pipe.
	for i, text := range []string{f.Stdout, f.Combined, f.Stderr} {
		if text == "" {
			continue
		}
		o, isStdout := newOutput(text, &f), i == 0
		r := o.fatalReport(isStdout)
		// A runtime's last words or a test's verdict stand, whatever a pass printed.
		if r != nil && r.rank < rankFatal && f.PrintedByLastPass != nil {
			if printed := f.PrintedByLastPass(); printed != nil {
				o = newOutput(withoutLines(text, printed), &f)
				r = o.fatalReport(isStdout)
			}
		}
		if r == nil {
			continue
		}
		if isStdout {
			stdoutReport = strings.Join(o.raw[r.start:min(r.end, r.start+maxReportLines)], "\n")
		}
		if best == nil || r.score >= best.score || r.overrules(best) {
			best, source = r, o
		}
	}
	ending := Diagnosis{Message: validUTF8(f.status())}
	if best == nil {
		return ending
	}

	bugs, testsFailed := source.bugs(best)
	d := bugs[0]
	d.Others = bugs[1:]
	if f.endedByWrapper() {
		// A hang is a bug of its own. What failed before it stands, but not what was only logged.
		d = ending
		if best.rank >= rankFatal {
			d.Others = bugs
		}
	}
	d.Message = cmp.Or(d.Message, ending.Message)
	d.StdoutReport, d.TestsFailed = stdoutReport, testsFailed
	d.Fatal = best.rank == rankFatal && source.endsWith(best)
	return d
}

// withoutLines drops the lines that pass a test, with the frames that follow them.
func withoutLines(text string, drop func(line string) bool) string {
	var kept strings.Builder
	margin := -1 // of the line that was dropped last, while its block goes on
	for line := range strings.Lines(text) {
		if margin >= 0 && indentOf(line) > margin && startsWith("at ", "from ", "... ")(line) {
			continue
		}
		margin = -1
		if drop(strings.TrimSuffix(line, "\n")) {
			margin = indentOf(line)
		} else {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// bugs returns the bugs that a report and its series show, at least one, and how many tests failed.
func (o *output) bugs(r *report) ([]Diagnosis, int) {
	if r.rank == rankTest || r.test != "" {
		if bugs, testsFailed := o.testDiagnoses(r); len(bugs) > 0 {
			return bugs, testsFailed
		}
	}
	d := o.diagnosisOf(r)
	d.Snippet = o.snippet(r)
	return []Diagnosis{d}, 0
}

// endsWith reports whether no more follows a report and its series than the footers of a few launchers.
func (o *output) endsWith(r *report) bool {
	const footers = 15
	if len(r.followers) > 0 {
		r = r.followers[len(r.followers)-1]
	}
	return len(o.lines)-r.end <= footers
}

func (o *output) diagnosisOf(r *report) Diagnosis {
	claimTestedPackage(r)
	d := Diagnosis{
		Runtime: r.runtime, ErrorName: r.name, Message: cmp.Or(tidy(r.message), r.name),
		Causes: tidyCauses(r.causes), Found: true, identity: r.identity,
	}
	d.Frames, d.Location = innermost(r.frames)
	if d.origin() == originAssertion {
		d.Message = tidy(withValues(d.Message, o.slice(r.start, r.end)))
	}
	return d
}

// tidy makes a message one line of bounded length.
func tidy(message string) string {
	message = strings.TrimSpace(strings.ReplaceAll(message, "\t", " "))
	if len(message) <= maxMessage {
		return message
	}
	return strs.Clip(message, maxMessage) + "…"
}

// innermost returns the frames worth keeping, which include the first of the
// program's own however deep it is, and that frame's place.
func innermost(frames []Frame) ([]Frame, string) {
	kept := slices.Clip(frames[:min(len(frames), maxFrames)])
	i := slices.IndexFunc(frames, func(f Frame) bool { return f.Own && f.File != "" })
	if i < 0 {
		return kept, ""
	}
	if i >= maxFrames {
		kept = slices.Concat(frames[:maxFrames-1], frames[i:i+1])
	}
	return kept, placeOf(frames[i])
}

func tidyCauses(causes []ChainedError) []ChainedError {
	for i := range causes {
		c := &causes[i]
		c.Message = tidy(c.Message)
		c.Frames, c.Location = innermost(c.Frames)
	}
	return causes
}
