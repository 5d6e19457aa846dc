package strict

import (
	"strings"

	"github.com/fatal-guard/fatal-guard/draft/internal/vocabulary"
	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// AddOutput adds the terms that a crash's output itself shows to be code: those
// of frames, quoted source, types and tests. They are all there is of a project
// that is not on this machine.
func (c *Code) AddOutput(text string) {
	c.addExcerpts(text)
	for line := range strings.Lines(text) {
		code := strings.TrimSpace(line)
		if strings.HasPrefix(code, "at ") && isBlank(line[0]) || strings.HasPrefix(code, `File "`) {
			c.AddNames(code)
			continue
		}
		done := 0
		for start, end := range termsOf(code) {
			switch term := code[start:end]; {
			case isFileName(term) && oneOf(":(", byteAt(code, end)) && isDigit(byteAt(code, end+1)), strs.InList(packageFolders, term):
				if end > done {
					start, done = placeAround(code, done, start, end)
					c.AddNames(code[start:done])
				}
			case isTestOrError(term), isSharedLibrary(term), followsSymbolLead(code[:start]):
				c.add(term, asName)
			case isUpper(term[0]) && (strings.HasPrefix(code[end:], "::") || strings.HasSuffix(code[:start], "::")):
				c.add(term, asWord)
			}
		}
	}
}

// followsSymbolLead recognises what linkers and compilers say before a name that
// is written in the source, and so cannot be a value that the program read.
func followsSymbolLead(before string) bool {
	before = strings.TrimRight(before, "`'")
	for _, lead := range [...]string{"undefined reference to ", "undefined symbol: ", "an export named ", "has no exported member ", "has no field or method "} {
		if strings.HasSuffix(before, lead) {
			return true
		}
	}
	return false
}

const packageFolders = " node_modules site-packages dist-packages gems "

// placeAround widens a part of a path to all of it, with the function of "name (file:3)" or "file:3:in 'name'".
func placeAround(line string, floor, start, end int) (int, int) {
	inPath := func(c byte) bool { return inToken(c) || c == '/' || c == '\\' }
	start = floor + skipBack(line[floor:], max(start-floor, 0), inPath)
	if strings.HasSuffix(line[floor:start], " (") {
		function := skipBack(line, start-len(" ("), func(c byte) bool { return c != ' ' })
		if function <= len("> ") {
			start = function
		}
	}
	if !isFileName(line[start:end]) { // the package's own folder, but not what was looked for in it
		return start, termEnd(line, skip(line, end, func(c byte) bool { return oneOf(`/\@`, c) }))
	}
	if at := skip(line, end+1, isDigit); strings.HasPrefix(line[at:], ":in ") {
		return start, termEnd(line, min(at+len(":in '"), len(line)))
	}
	return start, end
}

// isSharedLibrary recognises libfoo.so.2. No program makes such a name of a value that it read.
func isSharedLibrary(term string) bool {
	name, version, _ := strings.Cut(term, ".so.")
	return strings.HasPrefix(name, "lib") && isDigit(byteAt(version, 0))
}

// AddTest adds the name of a test, less its parameters and what it quotes.
func (c *Code) AddTest(name string) {
	name, _, _ = strings.Cut(name, "[")
	name = withoutQuotations(name)
	c.AddMessage(name)
	c.AddOutput(name)
	for start, end := range termsOf(name) {
		if term := name[start:end]; isTest(term) && byteAt(name, start-1) != '/' { // a subtest is named by a value
			c.add(term, asName)
		}
	}
}

func withoutQuotations(text string) string {
	var kept strings.Builder
	for at := 0; at < len(text); at++ {
		if oneOf(`'"`, text[at]) {
			if l, ok := literalAt(text, 0, at); ok {
				at = l.after - 1
				continue
			}
		}
		kept.WriteByte(text[at])
	}
	return kept.String()
}

// isTestOrError recognises such a name wherever it stands, unless it could be a made-up secret: TestPassword99, test_user123.
func isTestOrError(term string) bool {
	for _, ending := range [...]string{"Error", "Exception", "Warning", "Test", "Tests"} {
		if strings.HasSuffix(term, ending) {
			return true
		}
	}
	stem := strings.TrimRight(term, "0123456789")
	last := lastWord(stem)
	return isTest(term) && !vocabulary.IsCredential(last) && !isCounting(term[len(stem):]) && (stem == term || !isStock(last))
}

func isTest(term string) bool {
	term = stemOf(term)
	name := term[strings.LastIndexAny(term, ".#")+1:]
	next := byteAt(name, len("test"))
	return strings.HasPrefix(strings.ToLower(name), "test") && (next == '_' || isUpper(next))
}
