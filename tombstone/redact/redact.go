// Package redact removes secrets from text and command lines, and keeps what a
// reader of a crash needs: hashes, ids, paths, frames and error messages.
//
// A secret is found by its own shape (a provider's token, a private key), by
// what stands before it (password=, a header, a flag), or by being a value that
// the command's environment or command line shows to be secret.
package redact

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// Options tells a [Redactor] about the secrets of one command.
type Options struct {
	Env      []string         // NAME=value; the secrets among them are removed wherever they appear
	Argv     []string         // likewise for the command line
	Patterns []*regexp.Regexp // every match is removed, whole
	EnvNames []string         // variables of Env that are secret whatever their name and value
	Values   []string         // further secrets, removed wherever they appear
}

// Redactor replaces secrets with [REDACTED:kind]. It is safe for concurrent use.
type Redactor struct {
	known    knownValues
	patterns []*regexp.Regexp
	learned  []*knownValues // by Together
}

// New returns a Redactor. The zero Options gives the built-in rules alone.
func New(options Options) *Redactor {
	r := &Redactor{patterns: slices.Clone(options.Patterns)}
	r.learnEnv(options.Env, options.EnvNames)
	r.learnValues(options.Values)
	r.learnFrom(joinArgs(options.Argv), true)
	return r
}

// maxPasses bounds the passes over one text. The second finds more only where
// a secret is repeated without its label or hid the edge of another.
const maxPasses = 8

// Text redacts text that is already free of terminal escapes. Redacting the
// result again changes nothing.
func (r *Redactor) Text(clean string) string {
	r.Together(&clean)
	return clean
}

// Together redacts texts in place as Text does, so that a secret which is
// labelled in one also goes from the others. It returns a Redactor that knows
// those secrets too, for further texts from the same source.
func (r *Redactor) Together(texts ...*string) *Redactor {
	var repeats *knownValues
	for pass, found := 0, true; pass < maxPasses && found; pass++ {
		found = false
		for _, text := range texts {
			if secrets := r.find(*text, repeats); len(secrets) > 0 {
				if repeats == nil {
					repeats = new(knownValues)
				}
				repeats.addFound(*text, secrets)
				*text, found = replace(*text, secrets), true
			}
		}
	}
	if repeats == nil || repeats.index == nil {
		return r
	}
	return &Redactor{known: r.known, patterns: r.patterns, learned: append(slices.Clip(r.learned), repeats)}
}

// Argv returns a cleaned and redacted copy of a command line, with as many
// arguments as it had.
func (r *Redactor) Argv(argv []string) []string {
	if len(argv) == 0 {
		return nil
	}
	return strings.Split(r.Text(joinArgs(argv)), argBreak)[1:]
}

// argBreak comes before each argument when a command line is scanned as one
// text. Clean text never has it, so one set of rules serves a real command line
// and one that is quoted in a log.
const argBreak = "\x00"

func joinArgs(argv []string) string {
	var joined strings.Builder
	for _, arg := range argv {
		joined.WriteString(argBreak)
		joined.WriteString(plaintext.Clean(arg))
	}
	return joined.String()
}

// span is a secret's place in a text.
type span struct {
	start, end int
	kind       string
}

// find returns the secrets of text in order, without overlaps.
func (r *Redactor) find(text string, repeats *knownValues) []span {
	found := r.matchPatterns(text, scan(text, maxEscapeDepth, append([]*knownValues{&r.known, repeats}, r.learned...)...))
	if len(found) == 0 {
		return nil
	}
	// A marker joins any secret that overlaps it, so none is ever cut in two.
	found = append(markers(text), found...)
	slices.SortStableFunc(found, func(a, b span) int {
		return cmp.Or(a.start-b.start, b.end-a.end, kindRank(a.kind)-kindRank(b.kind))
	})
	merged := found[:1]
	for _, next := range found[1:] {
		if last := &merged[len(merged)-1]; next.start < last.end {
			last.end = max(last.end, next.end)
		} else {
			merged = append(merged, next)
		}
	}
	return slices.DeleteFunc(merged, func(s span) bool { return onlyMarkers(text[s.start:s.end]) })
}

// kindRank sorts a provider's kind before a generic one, so that the marker names
// the provider when two rules find the same secret.
func kindRank(kind string) int {
	if strs.InList(genericKinds, kind) {
		return 1
	}
	return 0
}

func (r *Redactor) matchPatterns(text string, found []span) []span {
	for _, pattern := range r.patterns {
		offset := 0
		for part := range strings.SplitSeq(text, argBreak) {
			for _, match := range pattern.FindAllStringIndex(part, -1) {
				if match[0] < match[1] {
					found = append(found, span{offset + match[0], offset + match[1], kindCustom})
				}
			}
			offset += len(part) + len(argBreak)
		}
	}
	return found
}

const markerOpen = "[REDACTED:"

func replace(text string, secrets []span) string {
	var out strings.Builder
	out.Grow(len(text))
	done := 0
	for _, s := range secrets {
		for s.start > done && !utf8.RuneStart(text[s.start]) {
			s.start--
		}
		marker := markerOpen + s.kind + "]"
		out.WriteString(text[done:max(done, s.start)])
		out.WriteString(marker)
		out.WriteString(strings.Repeat(argBreak+marker, strings.Count(text[s.start:s.end], argBreak)))
		done = max(done, s.end)
		for done < len(text) && !utf8.RuneStart(text[done]) {
			done++
		}
	}
	out.WriteString(text[done:])
	return out.String()
}

// markerLen returns the length of the marker that starts text, or 0.
func markerLen(text string) int {
	const longestKind = 32
	rest, ok := strings.CutPrefix(text, markerOpen)
	if !ok {
		return 0
	}
	n := (lower | dash | underscore).span(strs.Clip(rest, longestKind))
	if byteAt(rest, n) != ']' {
		return 0
	}
	return len(markerOpen) + n + 1
}

func markers(text string) []span {
	var found []span
	for at := 0; ; at++ {
		next := strings.Index(text[at:], markerOpen)
		if next < 0 {
			return found
		}
		at += next
		if n := markerLen(text[at:]); n > 0 {
			found = append(found, span{at, at + n, text[at+len(markerOpen) : at+n-1]})
		}
	}
}

func onlyMarkers(text string) bool {
	for n := markerLen(text); n > 0; n = markerLen(text) {
		text = strings.TrimPrefix(text[n:], argBreak)
	}
	return text == ""
}
