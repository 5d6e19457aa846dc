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
		strings.HasSuffix(before, ` name="`), strings.HasSuffix(before, ` key="`):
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
		at = max(at, strings.Index(attributes, ` value="`)+1)
	}
	member := letter.span(rest[at:])
	if at == 0 || member < len("value") || !in(" value parametervalue stringvalue ", strings.ToLower(rest[at:at+member])) {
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
