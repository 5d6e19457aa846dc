package draft

import (
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// originKey marks a draft whose words were judged by their origin. That is not
// done twice, since the source that had them may have been fixed by now.
const originKey = "origins_checked"

// Symptom is what a draft says of its crash.
type Symptom struct{ Title, Summary, Problem string }

// Symptom returns those parts scrubbed once more, for text that leaves the
// draft: an earlier release may have made it, and a person may have written in
// it since. The tombstone is one of the draft's bug, or nil.
func (d *Draft) Symptom(t *tombstone.Tombstone) Symptom {
	problem, environment, hasEnvironment := strings.Cut(d.Problem.Text, "\n"+environmentHeading)
	if t == nil && d.TombstoneHash != "" {
		t = &tombstone.Tombstone{Snippet: problem}
	}
	scrub := NewComparingScrubber(t)
	if d.front.Text(originKey) != "true" {
		scrub = NewScrubber(t)
	}
	// The fingerprint that tells two titles apart looks random, but is our own.
	suffix := " (" + d.Fingerprint + ")"
	title, distinguished := strings.CutSuffix(plaintext.OneLine(d.Title), suffix)
	s := Symptom{Title: scrub.Text(title), Summary: scrub.Text(d.Summary), Problem: scrub.Text(problem)}
	if distinguished {
		s.Title += suffix
	}
	if hasEnvironment { // which keeps the commit
		s.Problem += scrub.Prose("\n" + environmentHeading + environment)
	}
	return s
}
