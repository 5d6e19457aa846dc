package recall

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/fatal-guard/fatal-guard/draft"
	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// Similar reports whether a lesson is about the same error, though perhaps in
// another place. A wrong fix is worse than none, so an error that any program
// could raise must also be in a file or a test that the lesson names.
func (b *Bug) Similar(d *draft.Draft) bool {
	if b.Weak {
		return false
	}
	if a := InDraft(d); d.Fingerprint != "" && a.Headline != "" {
		return b.similarCrash(a)
	}
	return b.quotedIn(d.Title + "\n" + d.Trigger + "\n" + cmp.Or(d.Problem.Text, string(d.Bytes())))
}

func (b *Bug) similarCrash(a Account) bool {
	// A list of failed tests cuts its errors to the screen's width.
	if start, cut := strings.CutSuffix(b.Headline(), "..."); cut && b.testNamedIn(a.Output) {
		return strings.HasPrefix(a.Headline, start)
	}
	isExact := b.hasHeadline(a.Headline)
	if !isExact && !b.fitsHeadline(a.Headline) || b.otherCause(a) {
		return false
	}
	switch sameFile := b.Location != "" && fileOf(a.Location) == fileOf(b.Location); {
	case len(b.Tests) > 0 && isAssertion(b.headline):
		return false // its test has one fingerprint, however it is printed
	case b.testNamedIn(a.Output):
		return true
	case sameFile && !b.otherFunction(a) && (b.function != "" || isExact && path.Base(a.Location) == path.Base(b.Location)):
		return true
	}
	return isExact && b.isDistinct()
}

// fitsHeadline reports whether text is the bug's error less words that its draft
// could not account for. Those may have been others, so the test or the function must agree too.
func (b *Bug) fitsHeadline(text string) bool {
	if !strings.Contains(text, "[REDACTED:value]") {
		return false
	}
	return slices.EqualFunc(strings.Fields(string(b.crash.phrase(text))), strings.Fields(string(b.headline)), func(quoted, word string) bool {
		before, after, isMasked := strings.Cut(quoted, "#")
		return quoted == word || isMasked && strings.HasPrefix(word, before) && strings.HasSuffix(word, after)
	})
}

// quotedIn reports whether text that a person wrote quotes the bug's error.
func (b *Bug) quotedIn(text string) bool {
	const sentence = 5 // words that need no type in front of them
	words := b.crash.phrase(text)
	class := b.ErrorName[strings.LastIndexByte(b.ErrorName, '.')+1:]
	if !words.holds(b.message) || b.message.words() < sentence && !strings.Contains(text, class) {
		return false
	}
	if len(b.Tests) > 0 && isAssertion(b.headline) {
		return b.testNamedIn(text)
	}
	// Whoever wrote down a common error with its names meant those names.
	return b.isDistinct() || hasName(b.Message) && !namesOtherFile(text, b.Location) || b.Location != "" && words.holdsFile(fileOf(b.Location))
}

// isDistinct reports whether the error says enough to be one bug wherever it is raised.
func (b *Bug) isDistinct() bool {
	const sentence = 3
	return !isCommon(b.headline) && (hasName(b.Message) && b.message.words() > 0 || b.message.words() >= sentence)
}

// hasName reports whether a message quotes something or holds an identifier.
func hasName(message string) bool {
	return strings.ContainsAny(message, "'\"`‘_") && !strings.Contains(message, "'NoneType'") || strings.Count(message, "'") > 2
}

// namesOtherFile reports whether text has places in the language of location, and none in its file.
func namesOtherFile(text, location string) bool {
	file, _, _ := strings.Cut(location[strings.LastIndexAny(location, `/\`)+1:], ":")
	ext := path.Ext(file)
	return ext != "" && strs.ContainsAny(text, ext+":", ext+`", line`) && !strings.Contains(text, file)
}

func (p phrase) holdsFile(file string) bool {
	return p.holds(phrase(" "+file+" ")) || strings.Contains(string(p), " "+file+":")
}

// isCommon recognises the errors that runtimes raise for slips which any code can have.
func isCommon(headline phrase) bool {
	return isAssertion(headline) || strs.ContainsAny(strings.ToLower(string(headline)),
		"out of range", "out of bounds", "outofbounds", "outside the bounds", "by zero", "overflow", "recursion", "call stack", "stack level",
		" nil", " null", "nullpointer", "nullreference", "nonetype", " none ", "of undefined", "undefined is not", "deadlock",
		"unwrap", "not iterable", "not callable", "not subscriptable", "unsupported operand", "unhashable", "can only concatenate",
		"to unpack", "empty", "timeout", "timed out", "invalid literal", "for input string", "invalid syntax", "unexpected token",
		"unexpected end", "expecting value", "segmentation", "invalid read", "invalid write", "double free", "buffer", "data race", "concurrent", "mismatched types",
		"out of memory", "heap ", "closed ", "broken pipe", "exit status", "exit code", "exited with", " failed ")
}

func isAssertion(headline phrase) bool {
	lower := strings.ToLower(string(headline))
	return strs.ContainsAny(lower, "assert", "expect", " want ", " got ", "should ", "not equal", "comparisonfailure")
}
