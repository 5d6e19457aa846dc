package redact

import "strings"

// value is the place of a field's value, without its quotes.
type value struct {
	start, end int
	delimited  bool // by quotes, tags, indentation or the ends of an argument
}

// fieldValue records the field's value if it is a secret, and returns where that ends.
func (s *scanner) fieldValue(f field) int {
	// The verdict rests on the start of the value, so that a long one is read
	// to its end only once, by the rule that takes it.
	near := clip(s.text, f.valueAt+lookAround)
	v := f.readValue(near)
	switch {
	case v.start >= v.end:
		return 0
	case f.kind == kindAuth:
		return s.authorization(f, v)
	case f.kind == kindCookie && strings.Contains(near[v.start:v.end], "="):
		return s.cookies(f, v)
	case !f.isSecret(near, v):
		return 0
	}
	v = f.readValue(s.text)
	if !v.delimited {
		v.end = f.phraseEnd(s.text, v)
		if f.link == prose { // the sentence's full stop
			v.end -= dot.spanBack(s.text[v.start:v.end])
		}
	}
	s.add(v.start, v.end, f.kind)
	if strings.Contains(near[f.valueAt:min(v.start, len(near))], "[") {
		return s.listRest(v, f.kind)
	}
	return v.end
}

// listRest records the strings that follow v in a list.
func (s *scanner) listRest(v value, kind string) int {
	for v.delimited && byteAt(s.text, v.end+1) == ',' {
		at := space.skip(s.text, v.end+2)
		if !quote.has(byteAt(s.text, at)) {
			break
		}
		v = quotedValue(s.text, at)
		s.add(v.start, v.end, kind)
	}
	return v.end
}

func (f *field) readValue(text string) value {
	at := f.valueAt
	if f.element {
		return elementValue(text, at)
	}
	if f.isWholeArgument(text) {
		if byteAt(text, at) == argBreak[0] {
			at++
		}
		return value{at, argumentEnd(text, at), true}
	}
	if f.link != assigned {
		at = blank.skip(text, at)
		if f.link == flagged && strings.HasPrefix(text[at:], "\\\n") {
			at = blank.skip(text, at+2)
		}
	}
	if f.link == keyed {
		if v, ok := blockScalar(text, f.nameStart, at); ok {
			return v
		}
	}
	if open := at + f.wrapperLen(text[at:]); quote.has(byteAt(text, open)) {
		if open == at && closesString(text, at) {
			return value{}
		}
		return quotedValue(text, open)
	}
	switch c := byteAt(text, at); {
	case c == '{' && f.link == assigned && byteAt(text, f.nameStart-1) == ';': // ODBC's quotes
		return value{at, at + strings.IndexByte(text[at:], '}') + 1, true}
	case c == '[' && f.link == keyed && markerLen(text[at:]) == 0: // a header in a Go map
		at++
	}
	return value{start: at, end: bareEnd(text, at, f.inQuery(text))}
}

// isWholeArgument reports whether the value runs to the end of an argument of
// a real command line, spaces and all.
func (f *field) isWholeArgument(text string) bool {
	if byteAt(text, f.valueAt) == argBreak[0] {
		return f.link == flagged || f.link == prose
	}
	if f.link != assigned || byteAt(text, f.nameStart-1) != argBreak[0] {
		return false
	}
	// The argument after sh -c or bash -lc is a script, which may start with NAME=value.
	previous := lineBefore(text, f.nameStart-1)
	return !strings.HasPrefix(previous, "-") || !strings.HasSuffix(previous, "c") || len(previous) > 5
}

func argumentEnd(text string, at int) int {
	if n := strings.Index(text[at:], argBreak); n >= 0 {
		return at + n
	}
	return len(text)
}

// wrapperLen returns the length of what a language puts before a string's
// opening quote, such as b, Some( or []string{.
func (f *field) wrapperLen(s string) int {
	open := quote.until(clip(s, 32))
	wrapper := strings.TrimRight(s[:open], " \n")
	switch {
	case wrapper == "" && f.link == spaced, // PHP's var_dump breaks the line
		wrapper == s[:open] && in(" b u r f L N @ $ << ", wrapper),
		in(" [ []string{ Some( String( Secret( SecretStr( ", wrapper),
		strings.HasPrefix(strings.TrimLeft(wrapper, " \n"), "string(") && strings.HasSuffix(wrapper, ")"),
		f.link == keyed && strings.HasSuffix(wrapper, " =") && !strings.ContainsAny(wrapper, ",\n"): // a type
		return open
	}
	return 0
}

// closesString reports whether the quote at position at ends the string that
// holds the name, as in input("Password: ").
func closesString(text string, at int) bool {
	return oneOf(" ),;:]}+.\n\x00", byteAt(text, at+1)) && strings.Count(lineBefore(text, at), text[at:at+1])%2 == 1
}

// quotedValue returns the string that opens at position open. One that is not
// closed runs to the end of its line.
func quotedValue(text string, open int) value {
	mark, start := text[open], open+1
	if triple := strings.Repeat(text[open:start], 3); strings.HasPrefix(text[open:], triple) {
		if n := strings.Index(text[open+3:], triple); n >= 0 {
			return value{open + 3, open + 3 + n, true}
		}
		start += 2
	}
	end := start
	for ; end < len(text) && !lineEnd.has(text[end]); end++ {
		switch c, next := text[end], byteAt(text, end+1); {
		case c == '\\' && !lineEnd.has(next), c == '\'' && c == mark && next == c && end > start: // SQL doubles its quote
			end++
		case c == mark && strings.HasPrefix(text[end:], shellQuote):
			end += len(shellQuote) - 1
		case c == mark:
			return value{start, end, true}
		}
	}
	return value{start, end, true}
}

func elementValue(text string, at int) value {
	at = space.skip(text, at)
	closer := "<"
	if strings.HasPrefix(text[at:], "<![CDATA[") {
		at, closer = at+len("<![CDATA["), "]]>"
	}
	content, _, _ := strings.Cut(text[at:], closer)
	return value{at, at + len(content) - space.spanBack(content), true}
}

// blockScalar reads a YAML value that follows | or > on deeper lines.
func blockScalar(text string, nameStart, at int) (value, bool) {
	if !oneOf("|>", byteAt(text, at)) {
		return value{}, false
	}
	end := (dash | plus | digit | blank).skip(text, at+1)
	if byteAt(text, end) != '\n' {
		return value{}, false
	}
	v := value{space.skip(text, end), end, true}
	for depth := len(lineBefore(text, nameStart)); end < len(text) && text[end] == '\n'; {
		content := blank.skip(text, end+1)
		lineStop := content + lineEnd.until(text[content:])
		if content < lineStop {
			if content-end-1 <= depth {
				break
			}
			v.end = lineStop
		}
		end = lineStop
	}
	return v, true
}

// bareEnd returns the end of a value without quotes. A password may hold any
// punctuation, so a mark ends it only where the text around it goes on.
func bareEnd(text string, start int, inQuery bool) int {
	end, depth := start, 0
scan:
	for ; end < len(text) && !space.has(text[end]); end++ {
		rest := text[end+1:]
		switch c := text[end]; c {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			if depth--; depth < 0 && endsValue(rest) {
				break scan
			}
		case '&', ';', ',':
			name := dotted.span(clip(rest, longestName))
			if inQuery && c == '&' || endsValue(rest) || name > 1 && oneOf("=:", byteAt(rest, name)) || startsSpacedName(c, rest) {
				break scan
			}
		case '"', '\'', '`':
			if inQuery || endsValue(rest) {
				break scan
			}
		case '\\':
			if next := byteAt(rest, 0); next == ' ' {
				end++
			} else if quote.has(next) && endsValue(rest[1:]) || oneOf("nr", next) && quote.occurs(lineBefore(text, start)) {
				break scan
			}
		case '<':
			if byteAt(rest, 0) == '/' {
				break scan
			}
		}
	}
	return end
}

// endsValue reports whether rest is only closing punctuation up to a space or the next member.
func endsValue(rest string) bool {
	rest = clip(rest, 8)
	after := strings.TrimLeft(rest, ")]}>,;:.&\"'`\\")
	return space.has(byteAt(after, 0)) || strings.Contains(rest[:len(rest)-len(after)], `,"`)
}

// startsSpacedName reports whether a connection string goes on with a name such as "User Id=".
func startsSpacedName(mark byte, rest string) bool {
	return mark == ';' && upper.has(byteAt(rest, 0)) && byteAt(rest, (letter|blank).span(clip(rest, 32))) == '='
}

// phraseEnd extends a password over its spaces where the syntax allows them:
// to the end of a line of YAML or INI, or to a connection string's semicolon.
func (f *field) phraseEnd(text string, v value) int {
	if f.certainty != certain || byteAt(text, v.end) != ' ' {
		return v.end
	}
	rest := clip(text[v.end:], lookAround)
	rest = rest[:lineEnd.until(rest)]
	switch {
	case f.link == assigned && byteAt(text, f.nameStart-1) == ';' && strings.Contains(rest, ";"):
		rest, _, _ = strings.Cut(rest, ";")
	case (f.link == keyed || f.link == spaced) && f.kind == kindPassword && !letter.occurs(lineBefore(text, f.nameStart)):
		rest, _, _ = strings.Cut(rest, " #")
	default:
		return v.end
	}
	if strings.ContainsAny(rest, "=:(") || mentions(rest, complaints) {
		return v.end
	}
	return v.end + len(strings.TrimRight(rest, " "))
}
