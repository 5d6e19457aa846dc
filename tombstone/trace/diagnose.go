package trace

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Limits on what a Diagnosis holds.
const (
	maxMessage      = 1000 // bytes
	maxFrames       = 50
	maxCauses       = 10
	maxTests        = 10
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
		if r == nil {
			continue
		}
		if isStdout {
			stdoutReport = strings.Join(o.raw[r.start:min(r.end, r.start+maxReportLines)], "\n")
		}
		if best == nil || r.rank >= best.rank || r.overrules(best) {
			best, source = r, o
		}
	}
	if best == nil || f.endedByWrapper() {
		return Diagnosis{Message: strings.ToValidUTF8(f.status(), "\uFFFD"), StdoutReport: stdoutReport}
	}

	d := best.diagnosis()
	d.Message = cmp.Or(d.Message, f.status())
	d.Snippet, d.StdoutReport = source.snippet(best), stdoutReport
	for _, other := range source.otherTests(best) {
		d.otherTests = append(d.otherTests, other.diagnosis())
	}
	return d
}

func (r *report) diagnosis() Diagnosis {
	d := Diagnosis{
		Runtime: r.runtime, ErrorName: r.name, Message: cmp.Or(tidy(r.message), r.name),
		Causes: tidyCauses(r.causes), Found: true, identity: r.identity,
	}
	d.Frames, d.Location = innermost(r.frames)
	return d
}

// otherTests returns the tests that failed besides first. It returns none when
// their list is so long that a Recorder may have cut it anywhere.
func (o *output) otherTests(first *report) []*report {
	if first.test == "" {
		return nil
	}
	var others []*report
	seen, end := map[string]bool{"": true, first.test: true}, first.end
	for _, r := range first.followers {
		if !seen[r.test] { // a summary repeats them
			seen[r.test], others, end = true, append(others, r), r.end
		}
	}
	size := 0
	for _, line := range o.slice(first.start, end) {
		size += len(line)
	}
	if len(others) >= maxTests || size >= minTail {
		return nil
	}
	return others
}

// endedByWrapper reports whether the wrapper, not the output, knows what went wrong.
func (f *Failure) endedByWrapper() bool { return isOneOf(f.Cause, "timeout", "stall", "oom", "start") }

// status says in plain words how the run ended.
func (f *Failure) status() string {
	switch {
	case f.Summary != "":
		return f.Summary
	case f.Cause == "timeout":
		return "timed out"
	case f.Cause == "stall":
		return "stalled"
	case f.Cause == "oom":
		return "killed for lack of memory"
	case f.Cause == "start":
		return "could not start command"
	case f.Signal != "":
		return "killed by " + f.Signal + signalMeaning(f.Signal)
	}
	return "exited with status " + strconv.Itoa(f.ExitCode)
}

func signalMeaning(signal string) string {
	switch signal {
	case "SIGSEGV":
		return " (segmentation fault)"
	case "SIGABRT":
		return " (aborted)"
	case "SIGBUS":
		return " (bus error)"
	case "SIGFPE":
		return " (arithmetic error)"
	case "SIGILL":
		return " (illegal instruction)"
	case "SIGPIPE":
		return " (broken pipe)"
	case "SIGXCPU":
		return " (CPU time limit exceeded)"
	case "SIGXFSZ":
		return " (file size limit exceeded)"
	}
	return ""
}

// leastRank returns the lowest rank that can explain how the run ended. What a
// program logged some time before a signal struck it explains nothing, but
// programs do say why before they abort.
func (f *Failure) leastRank() rank {
	// Windows has statuses in place of signals: 0xC... is a fault, and these two are its abort and trap.
	const abort, trap = 0xC0000409, 0x80000003
	switch status := uint32(f.ExitCode); {
	case isOneOf(f.Signal, "SIGABRT", "SIGTRAP"), status == abort, status == trap:
		return rankWordy
	case f.Signal == "" && status>>28 != 0xC:
		return rankHandled
	}
	return rankFatal
}

// fatalReport returns the report that best explains the failure, or nil.
func (o *output) fatalReport(mayBeData bool) *report {
	reports := o.reports()
	reports = append(reports, o.errorLines(reports)...)
	var best, lastLine *report
	for _, r := range reports {
		if r.rank < o.failure.leastRank() || mayBeData && r.casual {
			continue
		}
		if r.beats(best) {
			best = r
		}
		if r.rank == rankLine && r.beats(lastLine) {
			lastLine = r
		}
	}
	if lastLine != nil && lastLine.start >= best.end && lastLine.overrules(best) {
		return lastLine
	}
	return best
}

// beats reports whether r is a better explanation than another report from the
// same stream: of a higher rank, or else later, or else the one that quotes it.
func (r *report) beats(other *report) bool {
	switch {
	case other == nil:
		return true
	case r.rank != other.rank:
		return r.rank > other.rank
	case r.start >= other.end || other.start >= r.end:
		return r.start > other.start
	}
	return r.start < other.start || r.start == other.start && r.end > other.end
}

// overrules reports whether r, coming after a trace, shows that it was handled.
func (r *report) overrules(earlier *report) bool {
	return r.final && earlier.rank == rankTrace &&
		(earlier.message == "" || !strings.Contains(r.message, earlier.message))
}

// tidy makes a message one line of bounded length.
func tidy(message string) string {
	message = strings.TrimSpace(strings.ReplaceAll(message, "\t", " "))
	if len(message) <= maxMessage {
		return message
	}
	return clip(message, maxMessage) + "…"
}

// innermost returns the frames worth keeping, which include the first of the
// program's own however deep it is, and that frame's place.
func innermost(frames []Frame) ([]Frame, string) {
	kept := slices.Clone(frames[:min(len(frames), maxFrames)])
	i := slices.IndexFunc(frames, func(f Frame) bool { return f.Own && f.File != "" })
	if i < 0 {
		return kept, ""
	}
	if i >= maxFrames {
		kept[maxFrames-1] = frames[i]
	}
	if frames[i].Line == 0 {
		return kept, frames[i].File
	}
	return kept, frames[i].File + ":" + strconv.Itoa(frames[i].Line)
}

func tidyCauses(causes []Cause) []Cause {
	for i := range causes {
		c := &causes[i]
		c.Message = tidy(c.Message)
		c.Frames, c.Location = innermost(c.Frames)
	}
	return causes
}

// snippet returns the lines of a report that show its error and nearest frames.
// Where the error is not at the top, as in Python, it is written out afresh, so
// that it survives the snippet being cut short.
func (o *output) snippet(r *report) string {
	const nearTop = 5
	lines := o.slice(r.start, min(r.end, r.start+maxSnippetLines))
	says := cmp.Or(clip(r.message, 30), r.name)
	at := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, says) })
	if at >= 0 && at < nearTop && !strings.HasPrefix(lines[at], "{") {
		return strings.TrimRight(strings.Join(dedent(lines), "\n"), "\n")
	}
	text := strings.TrimSuffix(strings.TrimPrefix(r.name+": "+tidy(r.message), ": "), ": ")
	frames, _ := innermost(r.frames)
	if own := slices.IndexFunc(frames, func(f Frame) bool { return f.Own }); own >= nearTop {
		frames = append(frames[:nearTop-2], frames[own:]...)
	}
	for _, f := range frames[:min(len(frames), maxSnippetLines-1)] {
		text += "\n    at " + f.describe()
	}
	return text
}

func (f Frame) describe() string {
	place := f.File
	if f.Line > 0 {
		place += ":" + strconv.Itoa(f.Line)
	}
	if f.Function == "" || place == "" {
		return f.Function + place
	}
	return f.Function + " (" + place + ")"
}
