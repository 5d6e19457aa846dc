package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/internal/history/knownfix"
	"github.com/fatal-guard/fatal-guard/internal/history/runlog"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// Prefix starts each of the wrapper's messages. The other lines of a report are
// indented, which is how the diagnosis of an enclosing wrapper skips them.
const Prefix = "fatal-guard: "

// maxLines keeps the command's own last words on the screen.
const maxLines = 12

// Crash is a tombstone with what the wrapper has learnt about it since.
type Crash struct {
	*tombstone.Tombstone
	Dir       string    // paths below it are shown relative to it
	Now       time.Time // for ages
	Count     int       // crashes of this bug; zero if this one is not in the store
	FirstSeen time.Time
	Fix       knownfix.Fix
	Status    runlog.Status
	Others    []Failure // the run's other bugs
	DraftPath string    // the bug's draft, if it has one
}

// Terminal returns the report for a person at a terminal.
func (c Crash) Terminal(s Style) string {
	var out strings.Builder
	out.WriteString(c.title(s))
	rows := c.rows(s)
	for len(rows) > maxLines-1 {
		at := leastNeeded(rows)
		rows = slices.Delete(rows, at, at+1)
	}
	spare := maxLines - 1 - len(rows)
	for _, r := range rows {
		lines := r.lines(s, min(r.most, 1+spare))
		spare -= len(lines) - 1
		out.WriteString(strings.Join(lines, ""))
	}
	return out.String()
}

// leastNeeded returns the row to drop from a report that is too long. Show has them all.
func leastNeeded(rows []row) int {
	for i, r := range slices.Backward(rows) {
		if r.label == "also" && (i+1 == len(rows) || rows[i+1].label != "known fix") {
			return i
		}
	}
	for _, label := range []string{"with", "test", "seen", "cause"} {
		if at := slices.IndexFunc(rows, func(r row) bool { return r.label == label }); at >= 0 {
			return at
		}
	}
	return len(rows) / 2
}

// Repeat returns the one line for a terminal that already shows this crash's
// report, from a wrapper inside this one.
func (c Crash) Repeat(s Style) string {
	text := "the same crash ended the enclosing command"
	if c.DraftPath != "" {
		text += "; draft: " + Safe(relative(c.DraftPath, c.Dir))
	}
	return s.paint(red, strings.TrimSpace(Prefix)) + " " + text + "\n"
}

func (c Crash) title(s Style) string {
	prefix := s.paint(red, strings.TrimSpace(Prefix)) + " "
	if c.Cause == tombstone.CauseStart {
		return prefix + Safe(c.Message) + "\n"
	}
	before, after := "", " "+Safe(ending(c.Tombstone))
	if ownWords(c.Tombstone) {
		before, after = Safe(c.Message)+": ", ""
	}
	return prefix + before + s.paint(bold, cutEnd(Safe(c.Command), s.room(width(Prefix+before+after)))) + after + "\n"
}

// routine reports whether the failure is just a status, such as that of a grep
// that matches nothing, or a mistyped command.
func (c Crash) routine() bool {
	return c.Cause == tombstone.CauseStart ||
		c.Cause == tombstone.CauseExit && !c.saysMore() && len(findings(c.Tombstone)) == 0
}

// saysMore reports whether the message adds to how the command ended.
func (c Crash) saysMore() bool {
	if c.Cause == tombstone.CauseExit || c.Cause == tombstone.CauseLogged {
		return c.ErrorFound()
	}
	_, bare := signalOnly(c.Tombstone)
	return c.Cause == tombstone.CauseSignal && !bare
}

func (c Crash) rows(s Style) []row {
	var rows []row
	summary := c.testSummary()
	if summary != "" && !ownWords(c.Tombstone) {
		rows = append(rows, row{label: "tests", text: summary})
	}
	if c.saysMore() {
		rows = append(rows, row{label: "error", text: c.Headline(), colour: bold, most: 3})
	}
	if c.Location != "" && !placesHang(c.Tombstone) {
		rows = append(rows, row{label: "at", text: place(c.Tombstone, c.Dir), colour: cyan, path: true})
	}
	if tests := testNames(c.Bugs()[0]); tests != "" {
		rows = append(rows, row{label: "test", text: tests})
	}
	if n := len(c.Causes); n > 0 {
		rows = append(rows, row{label: "cause", text: causeText(c.Causes[n-1], c.Dir), most: 2})
	}
	for _, f := range findings(c.Tombstone) {
		rows = append(rows, row{label: f.Label, text: f.Text, colour: yellow, most: 2})
	}
	for _, f := range c.history() {
		rows = append(rows, row{label: f.Label, text: f.Text, colour: yellow, most: 2})
	}
	if c.Count > 0 && !c.routine() {
		rows = append(rows, row{label: "seen", text: seen(c.Count, c.FirstSeen, c.Now)})
	}
	rows = append(rows, c.fixRows(3)...)
	if c.DraftPath != "" && c.DraftPath != c.Fix.Path {
		rows = append(rows, row{label: "draft", text: relative(c.DraftPath, c.Dir), whole: true})
	}
	if summary != "" && ownWords(c.Tombstone) {
		rows = append(rows, row{label: "tests", text: summary})
	}
	rows = append(rows, c.otherRows()...)
	if c.stacksWouldHelp() {
		rows = append(rows, row{label: "stack", text: stacksHint})
	}
	if c.Count == 0 {
		return rows
	}
	show := "fatal-guard show " + Safe(c.ID)
	if c.routine() {
		return append(rows, row{label: "next", text: show, whole: true})
	}
	hint := func(command, purpose string) string {
		if text := pad(command, width(show)) + "  # " + purpose; s.Width == 0 || labelWidth+width(text) <= s.Width {
			return text
		}
		return command
	}
	rows = append(rows, row{label: "next", text: hint(show, "the full record"), whole: true, spaced: true})
	if c.Fix.Match != knownfix.Exact && c.DraftPath == "" {
		rows = append(rows, row{text: hint("tombstone2draft --last", "draft a lesson"), whole: true, spaced: true})
	}
	return rows
}

// mainFix returns the main bug's known fix, with a warning if it may be for another failure.
func (c Crash) mainFix() knownfix.Fix {
	fix := c.Fix
	if fix.Match == knownfix.Exact && fix.Text != "" && onlyVerdict(c.Bugs()[0]) {
		fix.Text = "(for an earlier failure of this test)\n" + fix.Text
	}
	return fix
}

func (c Crash) fixRows(most int) []row {
	if c.Fix.Text == "" {
		return nil
	}
	return []row{
		{label: "known fix", text: fixText(c.mainFix()), colour: green, most: most},
		{text: relative(c.Fix.Path, c.Dir), colour: dim, whole: true},
	}
}

// Sentence returns the report as one line for a log, without the prefix.
func (c Crash) Sentence() string {
	text := plaintext.Head(Safe(c.Command), 120)
	switch {
	case c.Cause == tombstone.CauseStart:
		text = Safe(c.Message)
	case ownWords(c.Tombstone):
		text = Safe(c.Message) + ": " + text
	case c.saysMore():
		text += " " + Safe(ending(c.Tombstone)) + ": " + Safe(c.Headline())
	default:
		text += " " + Safe(ending(c.Tombstone))
	}
	if c.Location != "" && !placesHang(c.Tombstone) {
		text += " at " + Safe(relative(c.Location, c.Dir))
	}
	if tests := testNames(c.Bugs()[0]); tests != "" {
		text += " (" + plaintext.Head(Safe(tests), 120) + ")"
	}
	if summary := c.testSummary(); summary != "" {
		text += "; " + Safe(summary)
	}
	for _, f := range findings(c.Tombstone) {
		text += "; " + plaintext.Head(Safe(f.Text), 200)
	}
	if changed := c.changed(); changed != "" {
		text += "; changed " + plaintext.Head(Safe(changed), 300)
	}
	if standing := c.state(); standing != "" {
		text += "; " + plaintext.Head(Safe(standing), 300)
	}
	if c.stacksWouldHelp() {
		text += "; " + stacksHint
	}
	if c.Count > 1 {
		text += fmt.Sprintf("; seen %d times", c.Count)
	}
	if c.DraftPath != "" && c.DraftPath != c.Fix.Path {
		text += "; draft in " + Safe(relative(c.DraftPath, c.Dir))
	}
	if c.Fix.Text != "" {
		text += "; known fix: " + c.fixSentence(c.mainFix())
	}
	for _, other := range c.othersToShow() {
		text += "; also " + c.About(other)
	}
	return text
}

// Fact is one labelled line about a crash.
type Fact struct{ Label, Text string }

// Facts returns, as safe text for another layout, what goes with the headline.
func (c Crash) Facts() []Fact {
	facts := []Fact{{"command", c.Command}, {"ended", ending(c.Tombstone)}, {"at", place(c.Tombstone, c.Dir)}}
	if n := len(c.Causes); n > 0 {
		facts = append(facts, Fact{"cause", causeText(c.Causes[n-1], c.Dir)})
	}
	facts = append(facts, Fact{"test", testNames(c.Bugs()[0])}, Fact{"tests", c.testSummary()})
	facts = slices.Concat(facts, findings(c.Tombstone), c.history())
	if c.stacksWouldHelp() {
		facts = append(facts, Fact{"stack", stacksHint})
	}
	facts = append(facts, Fact{"known fix", fixText(c.mainFix())}, Fact{"bug", c.Fingerprint})
	for _, other := range c.othersToShow() {
		facts = append(facts, Fact{"also", other.sentence(c.Dir)}, Fact{"known fix", fixText(other.Fix)})
	}
	for i := range facts {
		facts[i].Text = Safe(facts[i].Text)
	}
	return slices.DeleteFunc(facts, func(f Fact) bool { return f.Text == "" })
}
