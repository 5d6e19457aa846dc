package draft

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fatal-guard/fatal-guard/internal/base/markdown"
	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// A draft is for reading: the tombstone has the rest.
const (
	maxFrames      = 12
	maxCauses      = 5
	maxProcesses   = 5
	maxOutputLines = 40
	maxHeadline    = 220 // characters
	maxBlock       = 4000
)

const environmentHeading = "### Environment"

const reviewNote = "Secrets, private values, home folders, user and host names, e-mail and private\n" +
	"addresses were taken out by rule. Read it once more before you publish it."

// page collects the paragraphs of a body.
type page struct{ strings.Builder }

func (p *page) add(paragraphs ...string) {
	for _, paragraph := range paragraphs {
		p.WriteString("\n" + paragraph + "\n")
	}
}

func (p *page) addList(heading string, items []string) {
	if len(items) > 0 {
		p.add(heading, "- "+strings.Join(items, "\n- "))
	}
}

func (c *crash) body() string {
	var p page
	// The bench reads 500 characters from here, up to the next "##": the
	// limits in lead and on the headline keep the essentials within them.
	p.add("## Problem", c.lead(), markdown.Fence("text", withoutHashPairs(plaintext.Head(c.headline, maxHeadline))))
	if c.command != "" {
		p.add("### Reproduce", markdown.Fence("sh", plaintext.Head(c.reproduce(), maxBlock)))
	}
	p.addList("### Caused by", c.causes())
	if len(c.Frames) > 0 {
		p.add("### Frames", markdown.Fence("text", c.frames()))
	}
	c.addOutput(&p)
	p.addList("### Resources", c.resources())
	p.addList(environmentHeading, c.environment())
	p.add("## Root Cause", todoRootCause, "## Solution", todoSolution, "## Verification", todoVerification)
	p.add("## Notes", "Made from a crash record. A repeat updates only the counts in the front matter.\n"+
		"Once Solution is filled in, fatal-guard shows it when this crash comes back.", reviewNote)
	return p.String()
}

// span quotes a scrubbed line as code. It holds no backtick, because upstream's
// scanner pairs single ones and would take the rest for prose.
func span(line string, limit int) string {
	return markdown.Code(withoutHashPairs(strings.ReplaceAll(plaintext.Head(line, limit), "`", "'")))
}

func withoutHashPairs(line string) string {
	for strings.Contains(line, "##") {
		line = strings.ReplaceAll(line, "##", "#")
	}
	return line
}

// lead says what ran and how it ended.
func (c *crash) lead() string {
	lead := cmp.Or(span(c.command, 90), "The "+c.kindOfProgram()) + " " + c.ending()
	if c.ElapsedS > 0 && c.Cause != tombstone.CauseStart {
		lead += " after " + duration(c.ElapsedS)
	}
	if c.location != "" {
		lead += ", at " + span(plaintext.Tail(c.location, 80), 80)
	}
	return lead + ":"
}

func (c *crash) ending() string {
	how := "crashed"
	switch {
	case c.Cause == tombstone.CauseOOM:
		how = "was killed for lack of memory"
	case c.Cause == tombstone.CauseTimeout:
		how = "was stopped at its time limit"
	case c.Cause == tombstone.CauseStall:
		how = "went silent and was stopped"
	case c.Cause == tombstone.CauseStart:
		how = "could not start"
	case c.Cause == tombstone.CauseLogged:
		how = "printed an error"
	case c.signal != "":
		how = "was killed by " + strings.ToUpper(c.signal)
	case c.Reason == "unhandled_rejection":
		how = "crashed on an unhandled promise rejection"
	case c.Reason == "uncaught_exception":
		how = "crashed on an uncaught exception"
	case c.ExitCode != 0:
		return "ended with exit code " + strconv.Itoa(c.ExitCode)
	}
	if c.ExitCode == 0 { // the record was written before the process ended
		return how
	}
	return how + " (exit code " + strconv.Itoa(c.ExitCode) + ")"
}

func duration(seconds float64) string {
	d := time.Duration(min(seconds, 1e9) * float64(time.Second))
	switch {
	case d >= time.Minute:
		return d.Round(time.Second).String()
	case d >= time.Second:
		return d.Round(100 * time.Millisecond).String()
	}
	return strconv.FormatInt(max(d.Milliseconds(), 1), 10) + "ms"
}

func megabytes(mb float64) string { return strconv.FormatFloat(mb, 'f', 1, 64) + " MB" }

func (c *crash) causes() []string {
	var items []string
	for _, cause := range c.Causes[:min(len(c.Causes), maxCauses)] {
		item := span(c.line(strings.Trim(cause.ErrorName+": "+cause.Message, ": ")), 200)
		if at := span(c.line(cause.Location), 120); at != "" {
			item += " at " + at
		}
		items = append(items, item)
	}
	return items
}

// frames lists the innermost frames and, past those, the program's own.
func (c *crash) frames() string {
	lines := []string{"innermost first"}
	if slices.ContainsFunc(c.Frames, func(f tombstone.Frame) bool { return f.Own }) {
		lines[0] += "; > marks the program's own code"
	}
	skipped := 0
	markGap := func() {
		if skipped > 0 {
			lines, skipped = append(lines, fmt.Sprintf("  %s %d more", plaintext.Ellipsis, skipped)), 0
		}
	}
	for i, frame := range c.Frames {
		if len(lines) > maxFrames || !frame.Own && i >= maxFrames/3 {
			skipped++
			continue
		}
		markGap()
		mark, place := "  ", frame.Place()
		if frame.Own {
			mark = "> "
		}
		if frame.Function != "" && place != "" {
			place = " (" + place + ")"
		}
		lines = append(lines, mark+plaintext.Head(c.line(frame.Function+place), 200))
	}
	markGap()
	return strings.Join(lines, "\n")
}

// addOutput shows the end of each stream, after the error's own lines when
// those are not in it.
func (c *crash) addOutput(p *page) {
	type stream struct {
		heading string
		tail    *tombstone.Tail
	}
	streams := []stream{{"### Output", &tombstone.Tail{Text: c.StackSnippet}}}
	if o := c.Output; o != nil && cmp.Or(o.Combined, o.Stderr, o.Stdout) != nil {
		streams = []stream{{"### Output", o.Combined}, {"### Output (stderr)", o.Stderr}, {"### Output (stdout)", o.Stdout}}
	}
	var blocks []string
	for _, s := range streams {
		if s.tail == nil {
			continue
		}
		if text := lastLines(c.scrub.Text(s.tail.Text), s.tail.Truncated); text != "" && !c.isHeadline(text) {
			blocks = append(blocks, s.heading, markdown.Fence("text", text))
		}
	}
	snippet := strings.TrimSpace(c.scrub.Text(c.Snippet))
	first, _, _ := strings.Cut(snippet, "\n")
	toldAbove := strings.Contains(c.headline, snippet) || len(c.Frames) > 0 && len(c.headline) <= maxHeadline && first == c.headline
	if !toldAbove && !c.isHeadline(snippet) && !strings.Contains(strings.Join(blocks, ""), strings.TrimSuffix(first, plaintext.Ellipsis)) {
		p.add("### Error", markdown.Fence("text", plaintext.Head(snippet, maxBlock)))
	}
	p.add(blocks...)
}

// isHeadline reports whether text says no more than the top of the Problem, apart from a label such as "fatal:".
func (c *crash) isHeadline(text string) bool {
	label, found := strings.CutSuffix(strings.TrimSpace(text), c.headline)
	label = strings.TrimSuffix(label, ": ")
	return found && len(c.headline) <= maxHeadline && skip(label, 0, "") == len(label)
}

func lastLines(text string, cut bool) string {
	if strings.TrimSpace(text) == "" {
		return ""
	}
	lines := strings.Split(strings.Trim(text, "\n"), "\n")
	if len(lines) > maxOutputLines {
		lines, cut = lines[len(lines)-maxOutputLines:], true
	}
	if cut {
		lines = slices.Insert(lines, 0, plaintext.Ellipsis)
	}
	return plaintext.Tail(strings.Join(lines, "\n"), maxBlock)
}

func (c *crash) resources() []string {
	r := cmp.Or(c.Resources, &tombstone.Resources{})
	var items []string
	if peak := max(r.PeakRSSMB, c.PeakRSSMB); peak > 0 {
		item := "Peak memory: " + megabytes(peak)
		if r.MemoryLimitMB > 0 {
			item += " of a limit of " + megabytes(r.MemoryLimitMB)
		}
		items = append(items, item)
	}
	if cpu := r.CPUUserS + r.CPUSystemS; cpu > 0 {
		items = append(items, "CPU time: "+duration(cpu))
	}
	if n := len(r.Samples); n > 1 {
		first, last := r.Samples[0], r.Samples[n-1]
		items = append(items, fmt.Sprintf("From %s to %s: memory %s to %s, threads %d to %d, open files %d to %d",
			duration(first.ElapsedS), duration(last.ElapsedS), megabytes(first.RSSMB), megabytes(last.RSSMB),
			first.Threads, last.Threads, first.OpenFiles, last.OpenFiles))
	}
	if r.OOM != nil {
		label := "Possibly out of memory: "
		if r.OOM.Conclusive {
			label = "Out of memory: "
		}
		items = append(items, label+span(c.line(r.OOM.Evidence), 200))
	}
	for _, e := range r.Exhausted[:min(len(r.Exhausted), maxCauses)] {
		items = append(items, "At its limit: "+span(c.line(e.Detail), 200))
	}
	if r.CoreDumped {
		items = append(items, "It dumped core")
	}
	return append(items, c.processes(r.Processes)...)
}

// processes describes the tree where that says more than the command does.
func (c *crash) processes(tree []tombstone.Process) []string {
	var hung, others []string
	for _, p := range tree {
		if !p.Hung && (len(tree) == 1 || len(others) == maxProcesses) {
			continue
		}
		item := fmt.Sprintf("%s, %s, %.0f%% CPU", span(c.line(p.Command), 80), megabytes(p.RSSMB), p.CPUPercent)
		if !p.Hung {
			others = append(others, "Process: "+item)
			continue
		}
		if state := span(c.line(strings.TrimSuffix(p.State+" in "+p.WaitsIn, " in ")), 60); state != "" {
			item += ", " + state
		}
		if p.GrowthMBPerS > 0 {
			item += ", growing"
		}
		if len(c.Stacks) > 0 && c.Stacks[0].Idle {
			item += ", idle in the event loop and kept alive by " + span(c.line(strings.Join(c.Stacks[0].KeptAliveBy, ", ")), 200)
		}
		hung = append(hung, "Hung process: "+item)
	}
	all := slices.Concat(hung, others)
	return all[:min(len(all), maxProcesses)]
}

// environment leaves out the host and the CI job's link, which say who ran the command.
func (c *crash) environment() []string {
	var items []string
	add := func(label, value string, limit int) {
		value = plaintext.OneLine(c.scrub.Prose(value))
		if value != "" {
			items = append(items, label+": "+span(value, limit))
		}
	}
	add("Runtime", c.Runtime, 30)
	if x := c.Context; x != nil {
		add("System", strings.Trim(x.OS+"/"+x.Arch, "/"), 30)
		add("Commit", x.GitCommit, 64)
		add("fatal-guard", x.WrapperVersion, 60)
		if x.CIJobURL != "" {
			items = append(items, "In a CI job")
		}
		if x.Restart > 0 {
			items = append(items, "Restart number "+strconv.Itoa(x.Restart))
		}
	}
	return items
}
