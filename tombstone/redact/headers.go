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

// startsCookies reports whether v is the start of a list of cookies, and not one cookie's value.
func (f *field) startsCookies(text string, v value) bool {
	first := text[v.start:v.end]
	return equals.occurs(first) || f.link == keyed && plain(first) && byteAt(text, v.end) == ';'
}

// cookies records the values of a Cookie or Set-Cookie header and keeps their names.
func (s *scanner) cookies(f field, v value) int {
	for at := v.start; ; at = blank.skip(s.text, at+1) {
		name := s.text[at : at+cookieNameLen(s.text[at:])]
		at += len(name)
		if name != "" && byteAt(s.text, at) == '=' {
			v, at = cookieValue(s.text, at+1)
			if !in(" path domain expires max-age samesite ", strings.ToLower(name)) && !isPlaceholder(s.text[v.start:v.end]) {
				s.add(v.start, v.end, f.kind)
			}
		}
		if name == "" || byteAt(s.text, at) != ';' {
			return at
		}
	}
}

func cookieNameLen(s string) int {
	n := 0
	for n < len(s) && ((dotted | percent | dollar | colon).has(s[n]) || n > 0 && oneOf("[]@|", s[n])) {
		n++
	}
	return n
}

// cookieValue returns the value that starts at position at, and where the
// semicolon after it would be.
func cookieValue(text string, at int) (v value, next int) {
	v = value{start: at, end: at}
	switch c := byteAt(text, at); {
	case quote.has(c) && alnum.has(byteAt(text, at+1)):
		v = quotedValue(text, at)
		if byteAt(text, v.end) == c {
			return v, v.end + 1
		}
	case c == '{': // JSON, which browsers let through
		object := clip(text[at:], lookAround)
		object, _, _ = strings.Cut(object[:lineEnd.until(object)], ";")
		v.end += strings.LastIndexByte(object, '}') + 1
	}
	for v.end < len(text) && !(space | quote).has(text[v.end]) && !oneOf(`;,\]`, text[v.end]) {
		v.end += max(markerLen(text[v.end:]), 1)
	}
	return v, v.end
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
