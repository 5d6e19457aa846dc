package tombstone

import "github.com/fatal-guard/fatal-guard/internal/base/plaintext"

// Outline is as much of a tombstone as it takes to count a crash, which is all
// that most repeats of a bug need.
type Outline struct {
	Fingerprint  string
	Message      string
	StackSnippet string
	ErrorFound   bool
}

// NewOutline returns those parts of Describe(run), and is quicker by not
// redacting the others.
func NewOutline(run Run) Outline {
	scrub := newScrubber(&run)
	t := describe(&run, scrub)
	return Outline{
		Fingerprint:  t.Fingerprint,
		Message:      plaintext.Head(scrub.text(t.Message), maxMessage),
		StackSnippet: plaintext.Tail(scrub.text(t.StackSnippet), maxStackSnippet),
		ErrorFound:   t.ErrorFound(),
	}
}
