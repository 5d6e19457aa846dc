package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/internal/history/knownfix"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// Survived is the errors that a command printed while it ran, other than one that ended it.
type Survived struct {
	Dir        string // paths below it are shown relative to it
	Bugs       []SurvivedBug
	Others     int  // errors of further bugs, which were recorded too
	Dropped    int  // errors that were not recorded
	Incomplete bool // some output was not searched
}

// SurvivedBug is the latest tombstone of a bug, and how often the run printed it.
type SurvivedBug struct {
	*tombstone.Tombstone
	Count int
}

// Summary returns a few lines on the most frequent bugs, or with brief one sentence.
// It is empty if there were no errors.
func (v Survived) Summary(s Style, brief bool, fixes *knownfix.Finder) string {
	const shown = 4
	if len(v.Bugs) == 0 && v.Dropped == 0 {
		return ""
	}
	bugs := slices.Clone(v.Bugs)
	slices.SortStableFunc(bugs, func(a, b SurvivedBug) int { return b.Count - a.Count })
	var rows []row
	sentence := v.title()
	for _, bug := range bugs[:min(len(bugs), shown)] {
		crash := Crash{Tombstone: bug.Tombstone, Dir: v.Dir}
		failure := Failure{Bug: bug.Bugs()[0], Fix: fixes.Find(bug.Tombstone)[0]}
		sentence += fmt.Sprintf("; %dx %s", bug.Count, crash.About(failure))
		rows = append(rows, row{label: plaintext.Head(fmt.Sprint(bug.Count, "x"), len("known fix")), text: failure.sentence(v.Dir), most: 2})
		if failure.Fix.Text != "" {
			rows = append(rows, row{label: "known fix", text: crash.fixSentence(failure.Fix), colour: green, most: 2})
		}
	}
	if brief {
		return Prefix + sentence + "\n"
	}
	text := s.paint(red, strings.TrimSpace(Prefix)) + " " + v.title() + "\n"
	for _, r := range append(rows, row{label: "next", text: "fatal-guard list", whole: true}) {
		text += strings.Join(r.lines(s, r.most), "")
	}
	return text
}

func (v Survived) title() string {
	errors := v.Others + v.Dropped
	for _, bug := range v.Bugs {
		errors += bug.Count
	}
	title := "the command printed "
	if v.Incomplete {
		title += "at least "
	}
	title += Count(errors, "error") + " while it ran"
	if len(v.Bugs) > 1 && v.Others == 0 {
		title += ", from " + Count(len(v.Bugs), "bug")
	}
	if v.Dropped > 0 {
		title += fmt.Sprintf("; %d were not recorded, as there were too many kinds", v.Dropped)
	}
	return title
}
