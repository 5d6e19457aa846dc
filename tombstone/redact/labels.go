package redact

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fatal-guard/fatal-guard/internal/base/cilog"
	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// field is a secret's name in a text, and where its value may start.
type field struct {
	label
	name      string
	nameStart int
	link      link
	valueAt   int
	element   bool // the value is the content of an XML element
}

// longestName bounds the search for a name's ends on both sides of its trigger.
const longestName = 80

// labelled finds the value of the name that has a trigger word at position at.
func labelled(s *scanner, at int) int {
	start := at - dotted.spanBack(clipBack(s.text[:at], longestName))
	end := at + dotted.span(strs.Clip(s.text[at:], longestName))
	f := field{name: s.text[start:end], nameStart: start}
	if strings.HasSuffix(f.name, ".") || strings.HasSuffix(s.text[:start], markerOpen) {
		return end
	}
	f.label = classify(f.name)
	if f.isQualifiedKey(s.text) {
		f.certainty = likely
	}
	if f.certainty == never {
		return end
	}
	s.valueBefore(f)
	if !f.readLink(s.text, end) {
		if f.certainty >= possible && byteAt(s.text, end) == '(' {
			s.literalsIn(f, end)
		}
		return end
	}
	if f.certainty == queryOnly {
		if f.link != assigned || !f.inQuery(s.text) {
			return end
		}
		f.certainty = possible
	}
	// No parser's message has --token, TOKEN= or ?token=.
	if f.kind == kindToken && f.certainty == likely && (f.isFlag() || f.isVariable() || f.inQuery(s.text)) {
		f.certainty = certain
	}
	return max(end, s.fieldValue(f))
}

// isQualifiedKey reports whether the name is the second word of "API key" or the like.
func (f *field) isQualifiedKey(text string) bool {
	if !strings.EqualFold(f.name, "key") || byteAt(text, f.nameStart-1) != ' ' {
		return false
	}
	qualifier := letter.suffix(clipBack(text[:f.nameStart-1], 16))
	return strs.InList(" api access secret license licence ", strings.ToLower(qualifier))
}

func (f *field) isVariable() bool { return f.link == assigned && !lower.occurs(f.name) }

func (f *field) inQuery(text string) bool {
	return oneOf("?&", byteAt(text, f.nameStart-1)) || f.name == "jsessionid"
}

func (f *field) isFlag() bool { return f.name[0] == '-' && len(f.name) > 3 }

// startsEntry reports whether the name opens a line of configuration or a
// member of a structure, as opposed to ending a phrase such as "cannot read password".
func (f *field) startsEntry(text string) bool {
	before := strings.TrimRight(lineBefore(text, f.nameStart), " \t\"'")
	return !letter.occurs(before) || oneOf("{[(,|>", before[len(before)-1])
}

// translatedPassword finds the value after the word for password in Chinese, Japanese or Korean.
func translatedPassword(s *scanner, at int) int {
	end := len(s.text) - len(strings.TrimLeftFunc(s.text[at:], func(r rune) bool { return r >= utf8.RuneSelf && unicode.IsLetter(r) }))
	f := field{label: label{kindPassword, likely}, name: s.text[at:end], nameStart: at}
	if !f.readLink(s.text, end) || !alnum.has(byteAt(s.text, (blank|quote).skip(s.text, f.valueAt))) {
		return end
	}
	return max(end, s.fieldValue(f))
}

// announced finds the word after the colon of a sentence that hands out a secret.
func announced(s *scanner, at int) int {
	sentence := strs.Clip(s.text[at:], longestName)
	if n := strings.Index(firstLine(sentence), ": "); n >= 0 {
		start := at + n + len(": ")
		at = start + space.until(s.text[start:])
		if secret := s.text[start:at]; len(secret) >= 8 && !plain(secret) {
			s.add(start, at, kindSecret)
		}
	}
	return at
}

// masked finds the value that a job asks its CI runner to hide.
func masked(s *scanner, at int) int {
	start, end := cilog.MaskedSpan(s.text, at)
	if cilog.StartsMask(s.text[at:]) && !isPlaceholder(s.text[start:end]) {
		s.add(start, end, kindSecret)
	}
	return end
}

// pgpassLine finds the end of HOST:PORT:DATABASE:USER:PASSWORD, from its port.
func pgpassLine(s *scanner, at int) int {
	near := strs.Clip(s.text[at:], maxLookahead)
	rest := near[:space.until(near)]
	fields := strings.SplitN(rest, ":", 5)
	if len(fields) == 5 && !isNumber(fields[2]) && fields[3] != "" && !isPlaceholder(fields[4]) && len(fields[4]) >= shortestKnown {
		s.add(at+len(rest)-len(fields[4]), at+len(rest), kindPassword)
	}
	return at + len(rest)
}

// subprotocols finds a token that a browser sends in the one WebSocket header that it may set.
func subprotocols(s *scanner, at int) int {
	line := firstLine(strs.Clip(s.text[at:], maxLookahead))
	for name := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(" ,'\"", r) }) {
		if slices.ContainsFunc(strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(".-:", r) }), isRandom) {
			start := at + strings.Index(line, name)
			s.add(start, start+len(name), kindToken)
		}
	}
	return at + len(line)
}
