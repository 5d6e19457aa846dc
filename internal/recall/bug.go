package recall

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/fatal-guard/fatal-guard/draft"
	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/internal/base/strs"
	"github.com/fatal-guard/fatal-guard/tombstone"
	"github.com/fatal-guard/fatal-guard/tombstone/trace"
)

// Bug is one bug of a crash, ready to be compared with accounts and lessons.
type Bug struct {
	tombstone.Bug
	crash    *Crash
	headline phrase
	message  phrase
	function string // at Location, if it is known
	cause    phrase // the root
	main     bool
}

// Crash is a tombstone's bugs. It is for one goroutine at a time.
type Crash struct {
	Bugs []*Bug

	tombstone *tombstone.Tombstone
	scrub     *draft.Scrubber
	output    phrase // worked out when it is first needed
}

// New prepares a tombstone for comparing.
func New(t *tombstone.Tombstone) *Crash {
	c := &Crash{tombstone: t, scrub: draft.NewComparingScrubber(t)}
	for i, bug := range t.Bugs() {
		b := &Bug{Bug: bug, crash: c, headline: c.phrase(bug.Headline()), message: c.phrase(bug.Message), main: i == 0}
		if b.main {
			if at := slices.IndexFunc(t.Frames, func(f tombstone.Frame) bool { return f.Own }); at >= 0 {
				b.function = t.Frames[at].Function
			}
			if n := len(t.Causes); n > 0 {
				b.cause = c.phrase(tombstone.Bug{ErrorName: t.Causes[n-1].ErrorName, Message: t.Causes[n-1].Message}.Headline())
			}
		}
		c.Bugs = append(c.Bugs, b)
	}
	return c
}

// phrase scrubs text as a draft's is, so that both sides of a comparison lack the same things.
func (c *Crash) phrase(text string) phrase { return phraseOf(c.scrub.Text(text)) }

func (c *Crash) printed() phrase {
	if c.output == "" {
		t := c.tombstone
		text := t.Snippet + "\n" + t.StackSnippet
		if o := t.Output; o != nil {
			for _, tail := range []*tombstone.Tail{o.Combined, o.Stderr, o.Stdout} {
				if tail != nil {
					text += "\n" + tail.Text
				}
			}
		}
		c.output = c.phrase(text)
	}
	return c.output
}

// Keyword returns a word that any text which quotes the bug's error holds, or "".
func (b *Bug) Keyword() string {
	words := strings.FieldsFunc(string(b.message), func(r rune) bool { return !unicode.IsLetter(r) })
	if len(words) == 0 {
		return ""
	}
	return slices.MaxFunc(words, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
}

// hasHeadline reports whether text is the bug's error, allowing for a cut at the end of either.
func (b *Bug) hasHeadline(text string) bool {
	quoted, cut := strings.CutSuffix(text, plaintext.Ellipsis)
	other := b.crash.phrase(quoted)
	if cut {
		return b.headline.startsWith(other.withoutLastWord())
	}
	return other != "" && other == b.headline
}

// testNamedIn reports whether text names one of the tests that showed the bug.
func (b *Bug) testNamedIn(text string) bool {
	return slices.ContainsFunc(b.Tests, func(test string) bool {
		// Runners join a test's name to those of its suites in different ways.
		for _, joint := range []string{" › ", " > ", "::", "#"} {
			if at := strings.LastIndex(test, joint); at >= 0 {
				test = test[at+len(joint):]
			}
		}
		if !strings.Contains(test, " ") {
			test, _, _ = strings.Cut(test, "[")
			test = test[strings.LastIndexByte(test, '.')+1:]
		}
		return strs.ContainsWord(strings.Join(strings.Fields(text), " "), test)
	})
}

// fileOf returns the name of the file in a location, masked as in a fingerprint.
func fileOf(location string) string {
	file, _, _ := strings.Cut(location[strings.LastIndexAny(location, `/\`)+1:], ":")
	return trace.Mask(file)
}

// differ reports whether two things are both known, and not the same.
func differ[T ~string](a, b T) bool { return a != "" && b != "" && a != b }

func (b *Bug) otherFunction(a Account) bool {
	return differ(trace.Mask(b.function), trace.Mask(a.Function))
}

func (b *Bug) otherCause(a Account) bool {
	quoted, cut := strings.CutSuffix(a.RootCause, plaintext.Ellipsis)
	return !cut && differ(b.cause, b.crash.phrase(quoted))
}
