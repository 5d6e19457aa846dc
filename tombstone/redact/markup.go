package redact

import "strings"

// readMarkup reads a name whose value is an element's content, and reports
// whether it is one. The name, which ends at end, may be the element's own, an
// attribute of it, or the content of the element before.
func (f *field) readMarkup(text string, end int) bool {
	rest := clip(text[end:], lookAround)
	before := clipBack(text[:f.nameStart], longestName)
	n := 0
	switch {
	case strings.HasPrefix(rest, "</key>"), strings.HasPrefix(rest, "</name>"):
		n = space.skip(rest, strings.IndexByte(rest, '>')+1)
		if !strings.HasPrefix(rest[n:], "<string>") && !strings.HasPrefix(rest[n:], "<value>") {
			return false
		}
		n += strings.IndexByte(rest[n:], '>') + 1
	case strings.HasSuffix(before[:len(before)-(alnum|colon).spanBack(before)], "<"),
		quote.has(byteAt(before, len(before)-1)) && (strings.HasSuffix(before[:len(before)-1], " name=") || strings.HasSuffix(before[:len(before)-1], " key=")):
		if n = strings.IndexAny(rest, "<>\n") + 1; n == 0 || rest[n-1] != '>' || byteAt(rest, n-2) == '/' {
			return false
		}
	default:
		return false
	}
	// A usage line's <password> has no end tag.
	if content := clip(text[end+n:], lookAround); !strings.Contains(content, "</") && (len(content) < lookAround || blank.occurs(content)) {
		return false
	}
	f.link, f.valueAt, f.element = assigned, end+n, true
	return true
}

func elementValue(text string, at int) value {
	at = space.skip(text, at)
	if hasPrefixFold(text[at:], "<value>") {
		at += len("<value>")
	}
	closer := "<"
	if strings.HasPrefix(text[at:], "<![CDATA[") {
		at, closer = at+len("<![CDATA["), "]]>"
	}
	content, _, _ := strings.Cut(text[at:], closer)
	return value{at, at + len(content) - space.spanBack(content), true}
}

// readValueMember reads a name that is itself a value, with the secret in a
// later member: key="Password" value="...", or name: DB_PASSWORD above value: ....
func (f *field) readValueMember(text string, end int) bool {
	rest := clip(text[end:], longestName)
	at := (quote | comma | space).span(rest)
	if strings.HasSuffix(text[:f.nameStart], `="`) && at > 0 {
		if strings.HasPrefix(rest, "\"\n\n") && strings.HasSuffix(text[:f.nameStart], `form-data; name="`) {
			f.link, f.valueAt = assigned, end+len("\"\n\n")
			return true
		}
		attributes, _, _ := strings.Cut(rest[:lineEnd.until(rest)], ">")
		at = max(at, strings.Index(attributes, ` value="`)+1, strings.Index(attributes, ` content="`)+1)
	}
	member := letter.span(rest[at:])
	if at == 0 || !in(" value parametervalue stringvalue content args ", strings.ToLower(rest[at:at+member])) {
		return false
	}
	if at = quote.skip(rest, at+member); !oneOf(":=", byteAt(rest, at)) {
		return false
	}
	f.link, f.valueAt = spaced, end+at+1
	return true
}

// indentedValue reads a value on the lines below its name: a YAML block after
// | or >, or a single word or string.
func indentedValue(text string, nameStart, at int) (value, bool) {
	block := oneOf("|>", byteAt(text, at))
	end := at
	if block {
		end = (dash | plus | digit | blank).skip(text, at+1)
	}
	if end >= len(text) || text[end] != '\n' {
		return value{}, false
	}
	depth := len(strings.TrimRight(lineBefore(text, nameStart), `"'`))
	v := value{space.skip(text, end), end, true}
	for end < len(text) && text[end] == '\n' {
		content := blank.skip(text, end+1)
		if !lineEnd.has(byteAt(text, content)) && content-end-1 <= depth {
			break
		}
		if end = content + lineEnd.until(text[content:]); content < end {
			v.end = end
		}
		if !block {
			break
		}
	}
	if block || v.start >= v.end {
		return v, block
	}
	line := text[v.start:v.end]
	if quote.has(line[0]) {
		v = quotedValue(text, v.start)
		return v, byteAt(text, v.end+1) != ':'
	}
	return v, !blank.occurs(line) && !strings.HasSuffix(line, ":") && !plain(line) && !letter.occurs(lineBefore(text, nameStart))
}

// yamlPropertyLen returns the length of the anchor or tag, such as &name or
// !!binary, that stands before a value at the start of s.
func yamlPropertyLen(s string) int {
	name, ok := strings.CutPrefix(clip(s, longestName), "&")
	if !ok {
		name, ok = strings.CutPrefix(name, "!!")
	}
	n := urlSafe.span(name)
	if !ok || !plain(name[:n]) || name[:n] == "mut" || byteAt(name, n) != ' ' || space.has(byteAt(name, n+1)) || oneOf("=-#", name[n+1]) {
		return 0
	}
	return len(clip(s, longestName)) - len(name) + n + 1
}

// itemsBelow records the random items of a YAML list under the field's name,
// and returns where the last of them ends, or 0.
func (s *scanner) itemsBelow(f field) (end int) {
	if f.link != keyed || f.kind == kindCookie || !f.startsEntry(s.text) {
		return 0
	}
	for at := f.valueAt; at < len(s.text) && s.text[at] == '\n'; {
		if at = blank.skip(s.text, at+1); !strings.HasPrefix(s.text[at:], "- ") {
			break
		}
		start := quote.skip(s.text, at+len("- "))
		if f.kind == kindAuth {
			f.valueAt = start
			return s.authorization(f, value{start: start})
		}
		at = start + (space | quote).until(s.text[start:])
		if item := s.text[start:at]; !opaque(item) && (f.certainty != certain || !isRandom(item)) {
			break
		}
		s.add(start, at, f.kind)
		end, at = at, quote.skip(s.text, at)
	}
	return end
}

// readRejectedInput reads a name in a validator's complaint that goes on to
// quote the value: Spring's on the same line, Pydantic's on the next.
func (f *field) readRejectedInput(text string, end int) bool {
	const rejected, member = "': rejected value ", ", input_value="
	if strings.HasPrefix(text[end:], rejected) {
		f.link, f.valueAt = keyed, end+len(rejected)
		return true
	}
	if !strings.HasPrefix(text[end:], "\n  ") {
		return false
	}
	below := clip(text[end+1:], lookAround)
	n := strings.Index(below[:lineEnd.until(below)], member+"'")
	if n < 0 {
		return false
	}
	f.link, f.valueAt = spaced, end+1+n+len(member)
	return true
}
