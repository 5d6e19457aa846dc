package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/fatal-guard/fatal-guard/internal/base/cilog"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// page gathers the output of show.
type page struct {
	strings.Builder
	Style
}

func (p *page) heading(text string) { p.WriteString("\n" + p.paint(bold, text) + "\n") }

func (p *page) rows(rows ...row) {
	const mostLines = 40
	for _, r := range rows {
		if r.text != "" {
			p.WriteString(strings.Join(r.lines(p.Style, mostLines), ""))
		}
	}
}

// Detail returns all that a tombstone says, with at most outputLines of each
// stream. If that is zero, it has all of them, and the frames of every thread.
func (c Crash) Detail(s Style, outputLines int) string {
	p := &page{Style: s}
	for _, line := range wrap(Safe(c.Headline()), s.Width, 12) {
		p.WriteString(s.paint(red, line) + "\n")
	}
	p.rows(
		row{label: "at", text: place(c.Tombstone, c.Cwd), colour: cyan},
		row{label: "test", text: testNames(c.Bugs()[0])},
		row{label: "tests", text: c.testSummary()},
		row{label: "command", text: c.Command},
		row{label: "ended", text: ending(c.Tombstone)},
	)
	for _, f := range findings(c.Tombstone) {
		p.rows(row{label: f.Label, text: f.Text, colour: yellow})
	}
	p.rows(row{label: "state", text: c.state(), colour: yellow})
	when := fmt.Sprintf("%s (%s ago)", c.Timestamp.In(c.Now.Location()).Format(time.DateTime+" MST"), age(c.Timestamp, c.Now))
	bug := c.Fingerprint
	if c.Count > 0 {
		bug += ", seen " + seen(c.Count, c.FirstSeen, c.Now)
	}
	p.rows(
		row{label: "when", text: when},
		row{label: "folder", text: c.Cwd, whole: true},
		row{label: "id", text: c.ID, whole: true},
		row{label: "inner", text: c.InnerID, whole: true},
		row{label: "bug", text: bug},
		row{label: "system", text: system(c.Tombstone)},
	)
	if ctx := c.Context; ctx != nil {
		commit := ctx.GitCommit
		if ctx.GitDirty != nil && *ctx.GitDirty && commit != "" {
			commit += ", with uncommitted changes"
		}
		p.rows(row{label: "commit", text: commit}, row{label: "CI job", text: ctx.CIJobURL, whole: true})
	}
	p.fix(c.mainFix(), c.Dir)
	p.changes(c)
	if process, _ := c.ExplainingStack(); len(c.Frames) > 0 && process == nil {
		p.heading("Frames, innermost first (> marks the program's own)")
		p.frames(c.Frames, c.Cwd)
	}
	for _, cause := range c.Causes {
		p.WriteString("\n")
		for _, line := range wrap("Caused by "+Safe(causeText(cause, c.Cwd)), s.Width, 6) {
			p.WriteString(s.paint(bold, line) + "\n")
		}
		p.frames(cause.Frames, c.Cwd)
	}
	p.stacks(c.Tombstone, outputLines == 0)
	p.others(c)
	p.output(c.Tombstone, outputLines)
	if c.Resources != nil {
		p.processes(c.Resources.Processes)
		p.resources(c.Resources)
	}
	return p.String()
}

func system(t *tombstone.Tombstone) string {
	var facts []string
	add := func(known bool, format string, args ...any) {
		if known {
			facts = append(facts, fmt.Sprintf(format, args...))
		}
	}
	add(t.Runtime != "", "%s", t.Runtime)
	add(t.PID != 0, "pid %d", t.PID)
	add(t.Host != "", "host %s", t.Host)
	if ctx := t.Context; ctx != nil {
		add(ctx.OS != "", "%s/%s", ctx.OS, ctx.Arch)
		add(ctx.Restart > 0, "restart %d", ctx.Restart)
	}
	return strings.Join(facts, ", ")
}

func (p *page) frames(frames []tombstone.Frame, cwd string) {
	const indent, gap = 4, 2
	longest, column := 0, 0
	for _, f := range frames {
		longest = max(longest, width(Safe(f.Function)))
	}
	if longest > 0 {
		longest = min(longest, cmp.Or(p.Width*2/5, longest))
		column = longest + gap
	}
	for _, f := range frames {
		marker, colour := "    ", dim
		if f.Own {
			marker, colour = "  > ", cyan
		}
		function := pad(cilog.Escape(cutStart(Safe(f.Function), longest)), column)
		where := cutStart(Safe(relative(f.Place(), cwd)+frameNote(f)), p.room(indent+column))
		p.WriteString(p.paint(colour, strings.TrimRight(marker+function+where, " ")) + "\n")
	}
}

func (p *page) output(t *tombstone.Tombstone, most int) {
	output := t.Output
	if output == nil { // a tombstone line
		output = &tombstone.Output{Combined: &tombstone.Tail{Text: t.StackSnippet}}
	}
	for _, stream := range []struct {
		name string
		tail *tombstone.Tail
	}{{"Output", output.Combined}, {"Stdout", output.Stdout}, {"Stderr", output.Stderr}} {
		if stream.tail == nil {
			continue
		}
		lines := safeLines(stream.tail.Text)
		switch {
		case len(lines) == 0:
			continue
		case most > 0 && len(lines) > most:
			p.heading(fmt.Sprintf("%s, last %d of %d lines kept (--lines 0 shows all)", stream.name, most, len(lines)))
			lines = lines[len(lines)-most:]
		case stream.tail.Truncated:
			p.heading(stream.name + ", last " + Count(len(lines), "line"))
		default:
			p.heading(stream.name)
		}
		p.quote(lines)
	}
}

// quote leaves long lines to the terminal, so that they can be copied whole.
func (p *page) quote(lines []string) {
	for _, line := range lines {
		p.WriteString("  " + p.paint(dim, "│") + strings.TrimRight(" "+line, " ") + "\n")
	}
}
