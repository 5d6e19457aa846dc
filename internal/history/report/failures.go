package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fatal-guard/fatal-guard/draft/queue"
	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/internal/base/project"
	"github.com/fatal-guard/fatal-guard/internal/history/knownfix"
	"github.com/fatal-guard/fatal-guard/internal/history/runlog"
	"github.com/fatal-guard/fatal-guard/tombstone"
	"github.com/fatal-guard/fatal-guard/tombstone/store"
	"github.com/fatal-guard/fatal-guard/tombstone/trace"
)

// Failure is one of a run's bugs, with what is known of it from before.
type Failure struct {
	tombstone.Bug
	Count  int // zero if it is not in the store
	Fix    knownfix.Fix
	Status runlog.Status
}

// Recall fills in the known fixes, the run's other bugs, and what the store s
// knows of each. s may be nil.
func (c *Crash) Recall(s *store.Store, draftsDir string) {
	fixes := knownfix.Find(c.Tombstone, draftsDir)
	c.Fix, c.Others = fixes[0], nil
	if c.Fix.Match != knownfix.Exact && c.DraftPath == "" {
		if path := queue.Open(queue.Locate(draftsDir)).PathFor(c.Tombstone); path != "" {
			c.DraftPath, _ = filepath.Abs(path)
		}
	}
	root := project.PhysicalRoot(c.Cwd)
	others := c.Bugs()[1:]
	var counts []int
	if s != nil {
		c.Status, counts = runlog.In(s.Dir()).Status(root, c.Fingerprint), s.Counts(others)
	}
	for i, bug := range others {
		other := Failure{Bug: bug, Fix: fixes[1+i]}
		if s != nil {
			other.Count, other.Status = counts[i], runlog.In(s.Dir()).Status(root, bug.Fingerprint)
		}
		c.Others = append(c.Others, other)
	}
}

// testSummary says how many tests failed, and how many of them the main bug explains.
// It does not count causes, since one slip can fail many tests in as many ways. It is
// empty unless several failed, or the run went on to hang.
func (c Crash) testSummary() string {
	bugs := slices.DeleteFunc(c.Bugs(), func(b tombstone.Bug) bool { return b.Weak })
	switch {
	case c.TestsFailed == 0 || len(bugs) == 0:
		return ""
	case ownWords(c.Tombstone):
		return Count(c.TestsFailed, "test") + " failed before that"
	case c.TestsFailed == 1:
		return ""
	}
	text, first := Count(c.TestsFailed, "test")+" failed", bugs[0]
	cause := cmp.Or(first.ErrorName, plaintext.Head(first.Message, 40))
	if first.Location != "" {
		cause += " at " + filepath.Base(first.Location)
	}
	switch shown := len(first.Tests); {
	case len(bugs) == 1 && (shown == 0 || shown >= min(c.TestsFailed, trace.MaxTestsPerBug)):
		return text + ", one cause: " + cause
	case shown >= trace.MaxTestsPerBug:
		return fmt.Sprintf("%s, at least %d from one cause: %s", text, shown, cause)
	case shown > 1:
		return fmt.Sprintf("%s, %d from one cause: %s", text, shown, cause)
	}
	return text
}

// onlyVerdict reports whether all that is known of a bug is that its test failed, as
// in "test_dump failed". The test's failures for any other reason are the same bug.
func onlyVerdict(bug tombstone.Bug) bool {
	return len(bug.Tests) == 1 && bug.ErrorName == "" && bug.Location == "" && strings.HasPrefix(bug.Message, bug.Tests[0]+" ")
}

// opensWithTitle reports whether a message begins with a test's title. One word may do so by chance.
func opensWithTitle(message, test string) bool {
	return strings.Contains(test, " ") && strings.HasPrefix(message, test)
}

// testNames names the first test that showed a bug, and counts the rest. It is empty if the error names the test.
func testNames(bug tombstone.Bug) string {
	switch more := len(bug.Tests) - 1; {
	case more < 0, onlyVerdict(bug), more == 0 && opensWithTitle(bug.Message, bug.Tests[0]):
		return ""
	case more == 0:
		return bug.Tests[0]
	case more+1 >= trace.MaxTestsPerBug:
		return fmt.Sprintf("%s and at least %d more", bug.Tests[0], more)
	default:
		return fmt.Sprintf("%s and %d more", bug.Tests[0], more)
	}
}

// sentence describes the bug in one line, not yet safe, with paths below dir shortened.
func (f Failure) sentence(dir string) string {
	text := f.Headline()
	if f.Location != "" {
		text += " at " + relative(f.Location, dir)
	}
	if tests := testNames(f.Bug); tests != "" {
		text += " (" + tests + ")"
	}
	if f.Status.State == runlog.Flaky || f.Status.State == runlog.Regressed && !onlyVerdict(f.Bug) {
		text = string(f.Status.State) + ": " + text
	}
	if f.Status.State == runlog.Flaky && f.Status.TurnedOnce {
		text = "maybe " + text
	}
	return text
}

// About returns one safe line on another of the run's bugs, with its known fix.
func (c Crash) About(other Failure) string {
	text := plaintext.Head(Safe(other.sentence(c.Dir)), 300)
	if other.Fix.Text != "" {
		text += "; its known fix: " + c.fixSentence(other.Fix)
	}
	return text
}

// othersToShow returns the few other bugs for which a report has room, those with
// a known fix first.
func (c Crash) othersToShow() []Failure {
	const most = 2
	return c.OthersByUse()[:min(len(c.Others), most)]
}

// OthersByUse returns the run's other bugs, those with a known fix first. A lesson
// is given once, with the first bug that it matches.
func (c Crash) OthersByUse() []Failure {
	others := slices.Clone(c.Others)
	given := map[string]bool{c.Fix.Path: true}
	for i, other := range others {
		if given[other.Fix.Path] {
			others[i].Fix = knownfix.Fix{}
		}
		given[other.Fix.Path] = true
	}
	slices.SortStableFunc(others, func(a, b Failure) int { return min(len(b.Fix.Text), 1) - min(len(a.Fix.Text), 1) })
	return others
}

func (c Crash) otherRows() []row {
	var rows []row
	for _, other := range c.othersToShow() {
		rows = append(rows, row{label: "also", text: other.sentence(c.Dir), most: 2})
		if other.Fix.Text != "" {
			rows = append(rows, row{label: "known fix", text: c.fixSentence(other.Fix), colour: green, most: 2})
		}
	}
	return rows
}

// fixText drops the Markdown fences, which mean nothing once lines are joined.
func fixText(fix knownfix.Fix) string {
	lines := slices.DeleteFunc(strings.Split(fix.Text, "\n"), func(line string) bool {
		line = strings.TrimSpace(line)
		return strings.HasPrefix(line, "```") && !strings.Contains(strings.TrimLeft(line, "`"), "`") || strings.HasPrefix(line, "~~~")
	})
	if fix.Match == knownfix.Similar {
		return "(similar) " + strings.Join(lines, "\n")
	}
	return strings.Join(lines, "\n")
}

func (c Crash) fixSentence(fix knownfix.Fix) string {
	return fmt.Sprintf("%s (%s)", plaintext.Head(Safe(fixText(fix)), 400), Safe(relative(fix.Path, c.Dir)))
}

// fix adds a known fix to the output of show.
func (p *page) fix(fix knownfix.Fix, dir string) {
	if fix.Text == "" {
		return
	}
	heading := "Known fix, from "
	if fix.Match == knownfix.Similar {
		heading = "Known fix for a similar error, from "
	}
	p.heading(heading + Safe(relative(fix.Path, dir)))
	p.quote(safeLines(fix.Text))
}

// others adds the run's other bugs to the output of show.
func (p *page) others(c Crash) {
	for _, other := range c.Others {
		p.WriteString("\n")
		for _, line := range wrap("Also: "+Safe(other.Headline()), p.Width, 6) {
			p.WriteString(p.paint(bold, line) + "\n")
		}
		bug := other.Fingerprint
		if other.Count > 1 {
			bug += ", seen " + Count(other.Count, "time")
		}
		p.rows(row{label: "at", text: relative(other.Location, c.Cwd), colour: cyan}, row{label: "test", text: testNames(other.Bug)}, row{label: "bug", text: bug})
		if other.Fix.Text != "" {
			p.rows(row{label: "known fix", text: c.fixSentence(other.Fix), colour: green})
		}
	}
}
