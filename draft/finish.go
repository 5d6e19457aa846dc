package draft

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/frontmatter"
	"github.com/fatal-guard/fatal-guard/internal/base/markdown"
	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/internal/base/textfile"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// Resolution is what finishes a draft.
type Resolution struct {
	Solution, Cause string // in a person's words; Cause may be empty
	// EarlierSolution and EarlierCause are words that those replace, as [AsWritten] gave
	// them. They stay if anyone has edited them in the draft.
	EarlierSolution, EarlierCause string
	// Passed is a crash of the bug whose command has since been seen to pass, or nil.
	Passed *tombstone.Tombstone
	// Diff, Summary and Commands are the change after which it did.
	Diff     string
	Summary  string   // as in "a change to helpers.py (+1 -1)"
	Commands []string // that passed in between
}

// changeKey marks the part of a Solution that may hold source code.
const changeKey = "change"

// maxLessonDiff leaves a lesson well within what the intake takes.
const maxLessonDiff = 16 << 10

// Finish adds a resolution to the draft for the crash t, and reports whether the
// draft changed. What a person has written in it stays.
func (d *Draft) Finish(t *tombstone.Tombstone, r Resolution) (changed bool) {
	before, c := d.text, newCrash(t, r.Diff)
	cause, solution := c.asWritten(r.Cause), c.asWritten(r.Solution)
	d.rewrite(&d.RootCause, r.EarlierCause, cause)
	d.write(&d.RootCause, "Root Cause", todoRootCause, cause)
	d.rewrite(&d.Solution, r.EarlierSolution, solution)
	d.write(&d.Solution, "Solution", todoSolution, solution)
	if change := c.change(r); change != "" {
		d.setMarked(&d.Solution, "Solution", changeKey, change)
	}
	if r.Passed != nil { // An earlier call may have come before the pass.
		d.rewrite(&d.Verification, c.verification(false), newCrash(r.Passed, r.Diff).verification(true))
	}
	if d.Verification.Placeholder {
		d.write(&d.Verification, "Verification", todoVerification, newCrash(cmp.Or(r.Passed, t), r.Diff).verification(r.Passed != nil))
	}
	// The field turns off upstream's check for private tools' names, which these may be.
	if d.front.Text("public_analogue") != "" && slices.ContainsFunc(r.Commands, func(command string) bool { return !isPublicCommand(command) }) {
		d.load(d.front.Set(d.text, frontmatter.Pair{Key: "public_analogue", JSON: `""`}))
	}
	return d.text != before
}

// AsWritten returns a person's words as [Draft.Finish] writes them for the crash t, without secrets.
func AsWritten(t *tombstone.Tombstone, words string) string { return newCrash(t, "").asWritten(words) }

func (c *crash) asWritten(words string) string { return withinSection(c.scrub.Prose(words)) }

// withinSection keeps a person's Markdown from ending its section or running into the
// next: main headings become subheadings, and an open code block or comment is closed.
func withinSection(text string) string {
	var out strings.Builder
	opening, inComment := "", false // the line that opened the current code block
	for line := range bodyLines(text+"\n\n", 0) {
		if _, isHeading := line.heading(); isHeading {
			out.WriteString("#")
		} else if strings.HasPrefix(line.text, "## ") { // which scripts take for one even in code
			out.WriteString(" ")
		}
		out.WriteString(line.text + "\n")
		switch {
		case !line.fenced:
			opening = ""
			_, inComment = withoutHTMLComments(line.text, inComment)
		case line.opens:
			opening = strings.TrimSpace(line.text)
		}
	}
	text = strings.TrimSpace(out.String())
	if opening != "" {
		return text + "\n" + strings.TrimSuffix(opening, strings.TrimLeft(opening, opening[:1]))
	}
	if inComment {
		return text + " -->"
	}
	return text
}

// rewrite puts text in the place of earlier, if the section has that as whole lines.
func (d *Draft) rewrite(s *Section, earlier, text string) {
	earlier, text = strings.TrimSpace(earlier), strings.TrimSpace(text)
	if earlier == "" || text == "" {
		return
	}
	start := 0
	for line := range bodyLines(d.text[:s.end], min(d.front.Body, s.end)) {
		if _, isHeading := line.heading(); isHeading {
			start = line.start
		}
	}
	ending := textfile.LineEnding(d.text)
	asLines := func(text string) string { return strings.ReplaceAll("\n"+text+"\n", "\n", ending) }
	if at := strings.Index(d.text[start:s.end], asLines(earlier)); at >= 0 {
		d.load(d.text[:start+at] + asLines(text) + d.text[start+at+len(asLines(earlier)):])
	}
}

// write adds text to a section, in place of its placeholder, unless it is there already.
func (d *Draft) write(s *Section, heading, placeholder, text string) {
	text = strings.TrimSpace(text)
	if text == "" || strings.Contains(s.Text, text) {
		return
	}
	if at := strings.LastIndex(d.text[:s.end], placeholder); at >= 0 && s.Placeholder {
		d.load(d.text[:at] + strings.ReplaceAll(text, "\n", textfile.LineEnding(d.text)) + d.text[at+len(placeholder):])
		return
	}
	d.appendTo(s, heading, text+"\n")
}

func (c *crash) change(r Resolution) string {
	var p page
	if r.Summary != "" {
		p.add("The failure went away after " + span(plaintext.OneLine(c.scrub.Prose(r.Summary)), 400) + ".")
	}
	if len(r.Commands) > 0 {
		p.add(markdown.Fence("sh", c.scrub.Text(strings.Join(r.Commands, "\n"))))
	}
	if r.Diff != "" && len(r.Diff) <= maxLessonDiff {
		p.add(markdown.Fence("diff", c.scrub.diff(r.Diff)))
	}
	return strings.TrimSpace(p.String())
}

func (c *crash) verification(passed bool) string {
	after := "With the fix, it should end with exit code 0."
	if c.Cause == tombstone.CauseLogged {
		after = "With the fix, it should no longer print it."
	}
	if passed {
		after = "After the fix, the same command in the same folder ended with exit code 0."
	}
	text := "Before the fix, this command " + c.ending() + " and reported " + span(c.headline, maxHeadline) + ". " + after
	if c.command == "" {
		return text
	}
	return text + "\n\n" + markdown.Fence("sh", plaintext.Head(c.reproduce(), maxBlock))
}
