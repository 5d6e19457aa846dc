package redact

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// link is the way a name is tied to its value.
type link int

const (
	assigned link = iota // name=value, <name>value</name>
	spaced               // name = value, name => value
	keyed                // name: value
	flagged              // --name value
	paired               // "name", "value"
	prose                // name value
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
	end := at + dotted.span(clip(s.text[at:], longestName))
	f := field{name: s.text[start:end], nameStart: start}
	if strings.HasSuffix(f.name, ".") || strings.HasSuffix(s.text[:start], markerOpen) {
		return end
	}
	f.label = classify(f.name)
	if strings.EqualFold(f.name, "key") && byteAt(s.text, start-1) == ' ' { // "API key: ..."
		before := clipBack(s.text[:start-1], 16)
		if qualifier := strings.ToLower(clipBack(before, letter.spanBack(before))); in(" api access secret license licence ", qualifier) {
			f.certainty = likely
		}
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
	if f.certainty == inQuery {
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

func (f *field) isVariable() bool { return f.link == assigned && !lower.occurs(f.name) }

func (f *field) inQuery(text string) bool {
	return oneOf("?&", byteAt(text, f.nameStart-1)) || f.name == "jsessionid"
}

func (f *field) isFlag() bool { return f.name[0] == '-' && len(f.name) > 3 }

// readLink reads what follows the name, which ends at end, and reports whether
// a value can follow that.
func (f *field) readLink(text string, end int) bool {
	before := byteAt(text, f.nameStart-1)
	if f.readMarkup(text, end) || f.readValueMember(text, end) || f.readRejectedInput(text, end) {
		return true
	}
	at := end
	quoted := quote.has(byteAt(text, at))
	if quoted {
		at++
	}
	at += visibilityLen(text[at:])
	if byteAt(text, at) == ']' { // config["password"] = and PHP's [password] =>
		at++
	}
	gapEnd := at + blank.span(clip(text[at:], longestName))
	rest := clip(text[gapEnd:], longestName)
	tie := func(l link, width int) bool {
		f.link, f.valueAt = l, gapEnd+width
		return true
	}
	switch operator := len(rest) - len(strings.TrimLeft(rest, "=:>!")); {
	case strings.HasPrefix(rest, ":: ") && gapEnd == end: // LDIF
		return tie(keyed, 2)
	case strings.HasPrefix(rest, "::"), strings.HasPrefix(rest, "://"):
		return false
	case in(" == === != !== ", rest[:operator]):
		return quote.has(byteAt(strings.TrimLeft(rest[operator:], " "), 0)) && tie(spaced, operator) || operator == 2 && gapEnd == end && rest[0] == '=' && tie(assigned, 1)
	case in(" => := ", rest[:operator]):
		return tie(spaced, operator)
	case (strings.HasPrefix(rest, "|| ") || strings.HasPrefix(rest, "?? ")) && quote.has(byteAt(rest, 3)): // a default
		return tie(spaced, 2)
	case strings.HasPrefix(rest, "?= "), strings.HasPrefix(rest, "||= "):
		return tie(spaced, equals.until(rest)+1)
	case strings.HasPrefix(rest, "="):
		if gapEnd > at {
			return tie(spaced, 1)
		}
		return tie(assigned, 1)
	case strings.HasPrefix(rest, ":"):
		// Not /etc/passwd: ..., an ARN's :secret:name, or a test's --- PASS: name.
		partOfName := oneOf(`/\`, before) || before == ':' && !quoted && !blank.has(byteAt(rest, 1))
		return !partOfName && f.name != "PASS" && tie(keyed, 1)
	case strings.HasPrefix(rest, "："):
		return tie(keyed, len("："))
	case strings.HasPrefix(rest, ",") && (quoted || before == '{'):
		if f.isFlag() {
			return f.takesValue() && tie(flagged, 1)
		}
		return tie(paired, 1)
	case strings.HasPrefix(rest, `;s:`) && quoted: // PHP's serialize
		return tie(spaced, 3+(digit|colon).span(rest[3:]))
	case strings.HasPrefix(rest, "(") && gapEnd == end:
		method := f.name[strings.LastIndexByte(f.name, '.')+1:]
		verb, _ := nextWord(method)
		return (in(" set with ", strings.ToLower(verb)) || method == "password") && quote.has(byteAt(rest, 1)) && tie(spaced, 1)
	case strings.HasPrefix(rest, "| "): // a table's next cell
		return tie(prose, 1)
	case strings.HasPrefix(rest, argBreak):
		if f.isFlag() {
			return f.takesValue() && tie(flagged, 0)
		}
		return tie(prose, 0)
	case gapEnd == at || quoted && !quote.has(byteAt(rest, 0)):
		return false
	case f.isFlag():
		return f.takesValue() && tie(flagged, 0)
	}
	for _, filler := range [...]string{"is: ", "is ", "was ", "provided: ", "string = "} {
		if strings.HasPrefix(rest, filler) {
			return tie(prose, len(filler))
		}
	}
	return tie(prose, 0)
}

// visibilityLen returns the length of what PHP adds to a property's name, as in [password:Db:private].
func visibilityLen(s string) int {
	n := (word | colon | quote).span(clip(s, longestName))
	if byteAt(s, 0) == ':' && byteAt(s, n) == ']' && (strings.HasSuffix(s[:n], ":private") || strings.HasSuffix(s[:n], ":protected")) {
		return n
	}
	return 0
}

// takesValue is false for a switch such as --no-password or --ask-pass.
func (f *field) takesValue() bool {
	verb, _ := nextWord(f.name)
	return !in(" no ask prompt skip use with without show print reset generate require disable enable allow ", verb)
}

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
	sentence := clip(s.text[at:], longestName)
	if n := strings.Index(sentence[:lineEnd.until(sentence)], ": "); n >= 0 {
		start := at + n + len(": ")
		at = start + space.until(s.text[start:])
		if secret := s.text[start:at]; len(secret) >= 8 && !plain(secret) {
			s.add(start, at, kindSecret)
		}
	}
	return at
}
