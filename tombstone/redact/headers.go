package redact

import "strings"

// headerEnd returns where the header whose value starts as v does ends: at its
// closing quote, at that of the string around it, or with its line.
func (s *scanner) headerEnd(f field, v value) int {
	if v.delimited {
		return f.readValue(s.text).end
	}
	if open := f.nameStart - 1; quote.has(byteAt(s.text, open)) && !quote.has(byteAt(s.text, f.nameStart+len(f.name))) {
		return max(quotedValue(s.text, open).end, v.start)
	}
	return v.start + lineEnd.until(s.text[v.start:])
}

// authorization records the credentials of an Authorization header and keeps its scheme.
func (s *scanner) authorization(f field, v value) int {
	near := clip(s.text[v.start:], lookAround)
	scheme := near[:urlSafe.span(near)]
	at := blank.skip(s.text, v.start+len(scheme))
	lowered := strings.ToLower(scheme)
	switch {
	case at == v.start+len(scheme) || !plain(scheme) && !strings.HasPrefix(scheme, "AWS"):
		at = v.start // no scheme
	case in(" digest oauth hawk signature aws4-hmac-sha256 ", lowered) && equals.occurs(near) && f.link != prose:
		end := s.headerEnd(f, v)
		s.add(at, end, kindAuth)
		return end
	}
	credentials := s.text[at:bareEnd(clip(s.text, at+lookAround), at, false)]
	if strings.HasPrefix(credentials, `token="`) {
		return 0 // a label of its own
	}
	secret := opaque(credentials)
	if f.link != prose && f.link != paired {
		secret = secret || looksGenerated(credentials) && !strings.HasSuffix(credentials, ":")
	}
	if f.link == spaced && !v.delimited && at == v.start {
		secret = opaque(credentials) // else source code
	}
	if at > v.start && in(" bearer basic token bot apikey negotiate ntlm ", lowered) {
		last := !blank.has(byteAt(s.text, at+len(credentials)))
		secret = secret || !plain(credentials) || last && !mentions(credentials, complaints+grammar+"token auth ")
	}
	if !secret || quote.has(byteAt(s.text, at)) && closesString(s.text, at) || isPlaceholder(credentials) || hasPrefixFold(credentials, "http") && isURL(credentials) || isPath(credentials) || f.isCode(s.text, value{start: at, end: at + len(credentials)}) {
		return 0
	}
	end := bareEnd(s.text, at, false)
	s.add(at, end, kindAuth)
	return end
}

// cookies records the values of a Cookie or Set-Cookie header and keeps their names.
func (s *scanner) cookies(f field, v value) int {
	at := v.start
	for {
		name := (dotted | percent).span(s.text[at:])
		if name == 0 || byteAt(s.text, at+name) != '=' {
			return at
		}
		attribute := in(" path domain expires max-age samesite ", strings.ToLower(s.text[at:at+name]))
		start := at + name + 1
		end := start
		if byteAt(s.text, start) == '"' && alnum.has(byteAt(s.text, start+1)) {
			inner := quotedValue(s.text, start)
			start, end = inner.start, inner.end
		}
		for end < len(s.text) && !(space | quote).has(s.text[end]) && !oneOf(`;,\]`, s.text[end]) {
			end += max(markerLen(s.text[end:]), 1)
		}
		if !attribute && !isPlaceholder(s.text[start:end]) {
			s.add(start, end, f.kind)
		}
		if strings.HasPrefix(s.text[end:], `";`) {
			end++
		}
		if byteAt(s.text, end) != ';' {
			return end
		}
		at = blank.skip(s.text, end+1)
	}
}

// bearer finds a bearer token that has lost its header's name.
func bearer(s *scanner, at int) int {
	start := at + len("bearer ")
	end := token68.skip(s.text, start)
	if found := strings.TrimRight(s.text[start:end], "."); len(found) >= 10 && looksGenerated(found) && byteAt(s.text, end) != '"' || opaque(found) {
		s.add(start, start+len(found), kindAuth)
	}
	return start
}

// basic finds a user and password in base64 that have lost their header's name.
func basic(s *scanner, at int) int {
	start := at + len("basic ")
	end := (base64Std | equals).skip(s.text, start)
	login := decodeBase64(s.text[start:end])
	if len(login) > 4 && colon.occurs(login) && !strings.ContainsFunc(login, func(r rune) bool { return r < ' ' || r > '~' }) {
		s.add(start, end, kindAuth)
	}
	return start
}
