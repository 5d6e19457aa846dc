package trace

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

func hasAnyPrefix(s string, prefixes ...string) bool {
	_, ok := cutAnyPrefix(s, prefixes...)
	return ok
}

func hasAnySuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool {
		return suffix == "" || s != "" && s[len(s)-1] == suffix[len(suffix)-1] && strings.HasSuffix(s, suffix)
	})
}

// cutAnyPrefix removes the first of the prefixes that s has.
func cutAnyPrefix(s string, prefixes ...string) (string, bool) {
	for _, prefix := range prefixes {
		// The first byte rules most of them out, without a call.
		if prefix == "" || s != "" && s[0] == prefix[0] && strings.HasPrefix(s, prefix) {
			return s[len(prefix):], true
		}
	}
	return s, false
}

// cutLast is strings.Cut at the last separator.
func cutLast(s, sep string) (before, after string, found bool) {
	if i := strings.LastIndex(s, sep); i >= 0 {
		return s[:i], s[i+len(sep):], true
	}
	return s, "", false
}

// upTo returns s as far as the first of the separators.
func upTo(s string, separators ...string) string {
	for _, sep := range separators {
		s, _, _ = strings.Cut(s, sep)
	}
	return s
}

func isOneOf(s string, choices ...string) bool { return slices.Contains(choices, s) }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isAlnum(c byte) bool { return isDigit(c) || isUpper(c) || isLower(c) }

func isNumber(s string) bool {
	for i := range len(s) {
		if !isDigit(s[i]) {
			return false
		}
	}
	return s != ""
}

// consistsOf reports whether s is one or more of the characters in set.
func consistsOf(s, set string) bool {
	// The first byte rules most texts out, and spares TrimLeft the making of its set.
	return s != "" && strings.IndexByte(set, s[0]) >= 0 && strings.TrimLeft(s, set) == ""
}

// number returns the value of a line number, or 0.
func number(s string) int {
	n, err := strconv.Atoi(s)
	if err != nil || n < 0 {
		return 0
	}
	return n
}

// indentOf and the next two run on every line, where strings.TrimLeft spends
// most of its time on making a set of the characters.
func indentOf(line string) int {
	n := 0
	for n < len(line) && (line[n] == ' ' || line[n] == '\t') {
		n++
	}
	return n
}

func unindented(line string) string { return line[indentOf(line):] }

func trimEnd(line string) string {
	n := len(line)
	for n > 0 && (line[n-1] == ' ' || line[n-1] == '\t' || line[n-1] == '\r') {
		n--
	}
	return line[:n]
}

func validUTF8(text string) string {
	if utf8.ValidString(text) { // several times quicker than the replacing
		return text
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// dedent removes the indentation of the first line that is not blank from all that have it.
func dedent(lines []string) []string {
	first := slices.IndexFunc(lines, func(line string) bool { return line != "" })
	if first < 0 {
		return nil
	}
	margin := lines[first][:indentOf(lines[first])]
	out := make([]string, 0, len(lines)-first)
	for _, line := range lines[first:] {
		out = append(out, strings.TrimPrefix(line, margin))
	}
	return out
}

// isTypeName reports whether s has the shape of a class name, qualified or not.
func isTypeName(s string) bool {
	return s != "" && !isDigit(s[0]) && !strings.ContainsAny(s[len(s)-1:], ".:") &&
		!strings.ContainsFunc(s, func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(`_.$\:`, r)
		})
}

// isErrorName reports whether s is a class name that says it is an error.
func isErrorName(s string) bool {
	return strs.ContainsAny(s, "Error", "Exception", "Throwable", "Failure", "Rejection", "Fault") && isTypeName(s) &&
		!isOneOf(s, "Errors", "Failures", "Exceptions")
}

// splitError splits "Name: message", or a name alone.
func splitError(line string) (name, message string, ok bool) {
	name, message, _ = strings.Cut(line, ": ")
	name = strings.TrimSuffix(name, ":")
	if !isTypeName(name) {
		return "", line, false
	}
	return name, strings.TrimSpace(message), true
}

// splitPlace splits "path:line" or "path:line:column".
func splitPlace(place string) (file string, line int, ok bool) {
	file, last, _ := cutLast(place, ":")
	if !isNumber(last) || file == "" {
		return place, 0, false
	}
	if path, previous, _ := cutLast(file, ":"); isNumber(previous) && path != "" {
		return path, number(previous), true
	}
	return file, number(last), true
}

// baseName returns the last element of a path from any system.
func baseName(path string) string {
	path = strings.TrimRight(slashed(path), "/")
	return path[strings.LastIndexByte(path, '/')+1:]
}

// isAbsolute reports whether a path from any system starts at a root or a home.
func isAbsolute(path string) bool {
	return hasAnyPrefix(path, "/", "~/") || len(path) > 2 && hasAnyPrefix(path[1:], `:\`, ":/")
}

func slashed(path string) string {
	if strings.IndexByte(path, '\\') < 0 {
		return path
	}
	return strings.ReplaceAll(path, `\`, "/")
}

func isPrintable(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsPrint(r) })
}

// A wordSet is a long list of words, parted by spaces, that is indexed on first use.
type wordSet struct {
	list  string
	once  sync.Once
	words map[string]bool
}

func (s *wordSet) has(word string) bool {
	s.once.Do(func() {
		s.words = make(map[string]bool, strings.Count(s.list, " "))
		for word := range strings.FieldsSeq(s.list) {
			s.words[word] = true
		}
	})
	return s.words[word]
}

// A pattern is a regular expression compiled on first use.
type pattern struct {
	expr string
	once sync.Once
	re   *regexp.Regexp
}

func (p *pattern) compiled() *regexp.Regexp {
	p.once.Do(func() { p.re = regexp.MustCompile(p.expr) })
	return p.re
}

// find returns the match in s and its groups, or nil.
func (p *pattern) find(s string) []string { return p.compiled().FindStringSubmatch(s) }
