package redact

import "strings"

// token is a credential that starts with a fixed prefix.
type token struct {
	prefix   string
	kind     string
	alphabet class // of what follows the prefix
	shortest int   // likewise
}

func (t *token) find(s *scanner, at int) int {
	// A short prefix turns up inside words and hashes: the sk- of task-runner.
	distinctive := len(t.prefix) > 4 || len(t.prefix) == 4 && t.alphabet == alnum && t.prefix[3] == '_'
	if before := byteAt(s.text, at-1); !distinctive && (alnum.has(before) || before == '+') {
		return at
	}
	start := at + len(t.prefix)
	end := t.alphabet.skip(s.text, start)
	body := strings.TrimRight(s.text[start:end], ".")
	if len(body) < t.shortest || isPlaceholder(body) || isName(body) {
		return end
	}
	if (slash | blank).has(t.prefix[len(t.prefix)-1]) { // an address or a command, which stays
		at = start
	}
	s.add(at, start+len(body), t.kind)
	return end
}

// isName reports whether what follows a prefix makes a name of it, as in
// mcp_server_request_timeout_seconds, and not a token.
func isName(body string) bool {
	if !(dash | underscore | dot).occurs(body) {
		return letter.all(body) && lower.occurs(body) && upper.occurs(body) && len(body) < 30 && readable(body)
	}
	longest := 0
	for rest := body; rest != ""; rest = rest[alnum.until(rest):] {
		n := alnum.span(rest)
		if part := rest[:n]; !plain(part) || upper.occurs(part[min(1, n):]) && lower.occurs(part) && n < 10 {
			longest = max(longest, n)
		}
		rest = rest[n:]
	}
	return longest < 12 && (!lower.occurs(body) || !upper.occurs(body) || readable(body))
}

// webToken finds a JWT or JWE, and the signed cookies that have their form.
func webToken(s *scanner, at int) int {
	if !strings.HasPrefix(s.text[at:], "eyJ") {
		return at
	}
	end := dotted.skip(s.text, at)
	found := strings.TrimRight(s.text[at:end], ".")
	if header, rest, _ := strings.Cut(found, "."); len(header) >= 10 && len(rest) >= 10 && (dot.occurs(rest) || strings.HasPrefix(rest, "eyJ")) {
		s.add(at, at+len(found), "jwt")
	}
	return end
}

// encodedJSON notes an object in base64, which may be a Docker configuration or
// a service account's key file.
func encodedJSON(s *scanner, at int) int {
	if s.text[at] != 'e' || base64Std.has(byteAt(s.text, at-1)) {
		return at
	}
	end := (base64Std | equals).skip(s.text, at)
	s.encoded = append(s.encoded, span{at, end, kindSecret})
	return end
}

// telegramToken finds a bot's number, a colon and 35 characters that start with AA.
func telegramToken(s *scanner, at int) int {
	number := digit.spanBack(s.text[:at])
	end := urlSafe.skip(s.text, at+1)
	if number >= 6 && end-at > 33 && strings.HasPrefix(s.text[at:], ":AA") && !isHex(s.text[at+1:end]) {
		s.add(at-number, end, "telegram-token")
	}
	return end
}

// azureSecret finds an Entra client secret, which has Q~ at a fixed place.
func azureSecret(s *scanner, at int) int {
	end := (dotted | tilde).skip(s.text, at)
	if start := at - 3; start >= 0 && (dotted | tilde).all(s.text[start:at]) && !alnum.has(byteAt(s.text, start-1)) && end-at >= 34 {
		s.add(start, end, "azure-secret")
		return end
	}
	return max(at, end-40)
}
