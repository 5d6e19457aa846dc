package redact

import (
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// knownValues finds the secrets that a command was given, in any encoding.
type knownValues struct {
	needles []needle
	index   *index
	seen    map[string]bool
}

type needle struct {
	text, kind string
	wholeWord  bool // it could be a part of an innocent word
	encoded    bool // it is base64, so the neighbouring characters hold some of its bits
	offset     int  // where in text the trigger is; above 0, any long piece around the trigger matches
}

// stockPasswords are default passwords that are also common words in logs. They
// are removed only where a label marks them.
const stockPasswords = " password passwd pass secret token test testing example changeme admin root user guest default dummy fake none" +
	" postgres mysql mariadb redis mongo rabbitmq minio elastic docker local localhost dev development app x-oauth-basic "

func (r *Redactor) learnEnv(env, named []string) {
	for _, variable := range env {
		name, raw, _ := strings.Cut(variable, "=")
		value := strings.TrimSpace(plaintext.Clean(raw))
		switch {
		case value == "":
		case slices.ContainsFunc(named, func(n string) bool { return strings.EqualFold(n, name) }):
			if len(value) < triggerLen {
				r.patterns = append(r.patterns, regexp.MustCompile(`\b`+regexp.QuoteMeta(value)+`\b`))
			}
			r.known.addLines(value, raw, kindEnv)
		case len(value) < shortestKnown:
		case strings.HasPrefix(name, "OTEL_EXPORTER_") && strings.HasSuffix(name, "_HEADERS"):
			r.learnHeaders(value)
		case isSecretVariable(name, value):
			r.known.addLines(value, raw, kindEnv)
			r.known.addParts(value, kindEnv)
			fallthrough
		default:
			// This finds the password in DATABASE_URL. In a sentence, such as a commit
			// message, plain words are not taken for secrets.
			r.learnFrom(value, !space.occurs(value) || value[0] == '-')
		}
	}
}

// learnHeaders reads OpenTelemetry's "name=value,name=value". Back ends take their
// key under any name, so only a short plain word, such as a tenant's, is spared.
func (r *Redactor) learnHeaders(list string) {
	r.known.add(list, kindEnv)
	r.learnFrom(list, true)
	for header := range strings.SplitSeq(list, ",") {
		_, value, _ := strings.Cut(header, "=")
		if decoded, err := url.PathUnescape(value); err == nil {
			value = decoded
		}
		value = strings.TrimSpace(value)
		value = value[strings.LastIndexByte(value, ' ')+1:] // as in "Bearer TOKEN"
		if isDistinctive(value) && (len(value) >= 12 || !plain(value) && !isNumber(value)) {
			r.known.add(value, kindEnv)
		}
	}
}

func (r *Redactor) learnValues(values []string) {
	for _, raw := range values {
		if value := strings.TrimSpace(plaintext.Clean(raw)); isDistinctive(value) && !strings.HasPrefix(value, armour) || strings.Contains(value, "\n") {
			r.known.addLines(value, raw, kindSecret)
			r.learnFrom(value, false) // the password in a URL may be printed alone
		}
	}
}

// shortestKnown is the length below which a value is too likely to turn up by chance.
const shortestKnown = 4

func isSecretVariable(name, value string) bool {
	if isURL(value) {
		return strings.Contains(strings.ToUpper(name), "WEBHOOK") && !readable(value[strings.LastIndexByte(value, '/')+1:])
	}
	found := classify(name)
	switch {
	case found.certainty == never, isPath(value), isARN(value), isVersion(value), name == "PWD", !isDistinctive(value):
		return false
	case isNumber(value):
		return found.certainty == certain && (len(value) >= 10 || found.kind == kindPassword && len(value) >= 6)
	case found.certainty == certain, found.certainty == likely && found.kind != kindSecret:
		// USE_TOKEN=always is a setting.
		return !plain(value) || !strs.InList(" use enable disable require skip allow no has ", firstWordOf(name))
	case found.certainty == queryOnly:
		return found.kind == kindKey && opaque(value)
	}
	return len(value) >= 8 && looksGenerated(value) || found.certainty == likely && len(value) >= 12 && !strings.HasPrefix(value, "{")
}

func isDistinctive(value string) bool {
	return len(value) >= shortestKnown && !isPlaceholder(value) && !strs.InList(stockPasswords, strings.ToLower(value))
}

// learnFrom remembers the secrets that the rules find in text, and those that
// are plain words only if asked.
func (r *Redactor) learnFrom(text string, words bool) {
	for _, found := range scan(text, 1) {
		secret := text[found.start:found.end]
		// A cookie that is not random holds a preference, such as a theme.
		if !isDistinctive(secret) || !words && plain(secret) || isNumber(secret) && len(secret) < 6 || found.kind == kindCookie && !isRandom(secret) {
			continue
		}
		r.known.add(secret, found.kind)
		if decoded, err := url.PathUnescape(secret); err == nil && isDistinctive(decoded) {
			r.known.add(decoded, found.kind)
		}
	}
}

// addLines remembers a variable's value, and each line of it that is not mere structure.
func (k *knownValues) addLines(value, raw, kind string) {
	k.add(value, kind)
	k.add(strings.TrimSpace(raw), kind)
	if !strings.Contains(value, "\n") || strings.HasPrefix(value, "{") {
		return
	}
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if len(line) >= 8 && !strings.HasPrefix(line, armour) && !strings.HasSuffix(line, ":") {
			k.insert(needle{text: line, kind: kind, wholeWord: plain(line)})
		}
	}
}

// addParts remembers the items of a list, and the password of user:password, which a program prints apart.
func (k *knownValues) addParts(value, kind string) {
	if !strings.ContainsAny(value, ",:") || strings.ContainsAny(value, " \n{/") {
		return
	}
	for item := range strings.SplitSeq(value, ",") {
		if part := item[strings.IndexByte(item, ':')+1:]; isMadeUp(part) {
			k.add(part, kind)
		}
	}
}

func (k *knownValues) add(secret, kind string) {
	if k.seen[secret] {
		return
	}
	k.insert(needle{text: secret, kind: kind, wholeWord: len(secret) < 8 || len(secret) < 16 && (plain(secret) || isNumber(secret))})
	k.insert(needle{text: strings.ReplaceAll(secret, " ", "+"), kind: kind})
	k.insert(needle{text: url.QueryEscape(secret), kind: kind})
	if len(secret) < 6 {
		return
	}
	k.addPieces(secret, kind)
	k.insert(needle{text: hex.EncodeToString([]byte(secret)), kind: kind})
	// Inside a longer text, a secret may start at any of three places in a
	// group of base64. Only the characters that it alone decides are sought.
	for shift := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, shift), secret...))
		encoded = encoded[(shift*8+5)/6 : (shift+len(secret))*8/6]
		k.insert(needle{text: encoded, kind: kind, encoded: true})
		k.insert(needle{text: strings.ReplaceAll(strings.ReplaceAll(encoded, "+", "-"), "/", "_"), kind: kind, encoded: true})
	}
}

// addPieces lets the middle or the end of a secret be found, as when a test
// runner shortens it or a frame is drawn around its lines.
func (k *knownValues) addPieces(secret, kind string) {
	if len(secret) > maxLookahead || secret[0] == '{' { // most parts of a JSON document are not secret
		return
	}
	// Every piece of shortestRandom bytes holds one of these triggers whole.
	for offset := 1; offset+triggerLen <= len(secret); offset += shortestRandom - triggerLen {
		k.needles = append(k.needles, needle{text: secret, kind: kind, offset: offset})
		k.index.add(secret[offset:])
	}
}

// addFound remembers the values that a label gave away in text, since a shell's
// trace or a debug log goes on to print them without one.
func (k *knownValues) addFound(text string, found []span) {
	const most = 256 // keeps the scan linear
	for _, s := range found {
		secret := text[s.start:s.end]
		if len(k.needles) >= most || !strs.InList(genericKinds, s.kind) || s.kind == kindCustom || strings.Contains(secret, markerOpen) {
			continue
		}
		if isRandom(secret) || s.kind != kindCookie && isMadeUp(secret) {
			k.insert(needle{text: secret, kind: s.kind, wholeWord: !isRandom(secret)})
			// A Kubernetes Secret holds in base64 what the program goes on to print as it is.
			if decoded := strings.TrimSpace(decodeBase64(secret)); isPrintable(decoded) && isMadeUp(decoded) {
				k.insert(needle{text: decoded, kind: s.kind, wholeWord: true})
			}
		}
	}
}

// isMadeUp reports whether a labelled value that is not random is still unlikely
// to mean something else elsewhere, as a short word or a variable's name would.
func isMadeUp(s string) bool {
	const shortest, shortestWord = 6, 8
	switch {
	case len(s) < shortest, !isDistinctive(s), namesSecret(s), mentions(s, errorWords):
		return false
	case letter.all(s):
		return len(s) >= shortestWord && !mentions(s, functionWords)
	}
	return true
}

func (k *knownValues) insert(n needle) {
	if len(n.text) < triggerLen || k.seen[n.text] {
		return
	}
	if k.index == nil {
		k.index, k.seen = new(index), map[string]bool{}
	}
	k.seen[n.text] = true
	k.needles = append(k.needles, n)
	k.index.add(n.text)
}

func (k *knownValues) find(s *scanner) {
	if k == nil || k.index == nil {
		return
	}
	covered := 0
	k.index.each(s.text, func(number, at int) {
		n := &k.needles[number]
		if n.offset > 0 {
			if at >= covered {
				start, end := n.piece(s.text, at)
				s.add(start, end, n.kind)
			}
			return
		}
		if s.text[at] != n.text[0] || at+len(n.text) <= covered {
			return
		}
		end := at + n.match(s.text[at:])
		if end == at || n.wholeWord && (alnum.has(byteAt(s.text, at-1)) || alnum.has(byteAt(s.text, end))) {
			return
		}
		if n.encoded {
			const edge = 2 // characters that mix the secret's bits with its neighbours'
			at -= (base64Std | urlSafe).spanBack(clipBack(s.text[:at], edge))
			end += (base64Std | urlSafe).span(strs.Clip(s.text[end:], edge))
			end += equals.span(strs.Clip(s.text[end:], edge))
		}
		s.add(at, end, n.kind)
		covered = max(covered, end)
	})
}

// match returns how much of the start of text is the needle, or 0. A long
// needle may be wrapped over lines, or cut short.
func (n *needle) match(text string) int {
	const long = 16
	at, matched, end := 0, 0, 0
	for at < len(text) && matched < len(n.text) {
		if text[at] == n.text[matched] {
			at, matched = at+1, matched+1
			end = at
			continue
		}
		if text[at] != '\n' || at != end || len(n.text) < long {
			break
		}
		at += 1 + blank.span(strs.Clip(text[at+1:], longestName))
	}
	if matched == len(n.text) || matched >= long && opaque(n.text[matched-long:matched]) {
		return end
	}
	return 0
}

// piece returns the place of the random part of the needle that has its offset
// at position at, or an empty one.
func (n *needle) piece(text string, at int) (start, end int) {
	shift := n.offset - at
	start, end = at, at
	for end < len(text) && end+shift < len(n.text) && text[end] == n.text[end+shift] {
		end++
	}
	for start > 0 && start+shift > 0 && text[start-1] == n.text[start-1+shift] {
		start--
	}
	if !isRandom(strings.TrimSpace(text[start:end])) {
		return at, at
	}
	return start, end
}
