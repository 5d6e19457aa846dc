package trace

import (
	"path"
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// A site is the place in a file that a line of output is about.
type site struct {
	file string
	line int
}

var (
	// What follows a path: ":3:7", ": 3:", "(3, 7)", "[3, 7]", ":[3,7]", ": line 3, col 7," or `", line 3, characters 1-4`.
	positionAfterPath = pattern{expr: `^(?::(\d+)(?:[:.]\d+)*(?:-\d+(?:[:.]\d+)?)?|: (\d+):|:?[(\[](\d+)(?:[,:] ?\d+)*[)\]]` +
		`|["']?[:,]? \(?(?:at |on )?[lL]ine:? (\d+)(?:,? (?:col|column|char|characters?|pos):? ?[\d-]+)?\)?)(?:[:,\]]+ *| +(?:- )?|\.?$)`}
	// An entry under a file's name: "3:7  text", "line 3  col 7  text", "#3: text", "L3 | text" or "3 | ERROR | text".
	positionAlone = pattern{expr: `^(?:[✖✗⚠×] +)?(?:(\d+):\d+(?:-\d+:\d+)?:? +|[lL]ine (\d+)(?:[:,]|,? +col(?:umn)? \d+[:,]?|:\d+:?) +|[#L](\d+)(?::| \|) +|(\d+) \| (?:ERROR|WARNING) +\| )`}
	// A place inside a sentence: "at a.rb:3", "(A.scala:3)", "in a.php on line 3" or "at line 3, column 7".
	placeInSentence = pattern{expr: `(?:\b(?:at|in|on|near|of) |\()(?:(\S+?\.[A-Za-z]\w*)["']?(?::|,? (?:on |at )?line )\d+|line \d+)`}
)

// isSourcePath reports whether a word looks like a file's path, and not like a host, a version or a time.
func isSourcePath(word string) bool {
	name := baseName(word)
	ext := strings.TrimPrefix(path.Ext(name), ".")
	switch {
	case name == "" || strings.Contains(word, "://") || strings.ContainsAny(word, "=\"'<>|"):
		return false
	case ext != "":
		return !isDigit(ext[0]) && isTypeName(ext) && !strs.InList(" com org net io dev local internal localhost ", ext)
	}
	return strings.HasSuffix(name, "file") || hasAnyPrefix(word, "/", "./", "bin/", "scripts/")
}

// cutLeadingPlace splits a line that begins with a place, in any usual layout, from its text.
func cutLeadingPlace(line string) (at site, text string, ok bool) {
	rest, _ := cutAnyPrefix(line, `File "`, "In ", "file://", `"`, "[")
	drive := 0
	if isAbsolute(rest) && rest[1:min(2, len(rest))] == ":" {
		drive = len("C:")
	}
	end := strings.IndexAny(rest[drive:], `:([ ",`)
	if end < 0 || !isSourcePath(rest[:drive+end]) {
		return site{}, line, false
	}
	file, rest := rest[:drive+end], rest[drive+end:]
	m := positionAfterPath.find(rest)
	if m == nil {
		return site{}, line, false
	}
	return site{file, number(m[1] + m[2] + m[3] + m[4])}, rest[len(m[0]):], true
}

// cutListedPlace reads line i as an entry in a linter's list under a file's name.
func (o *output) cutListedPlace(i int) (at site, text string, ok bool) {
	line := o.trimmed(i)
	if indentOf(o.line(i)) == 0 || !strings.ContainsAny(strs.Clip(line, 8), "0123456789") {
		return site{}, line, false
	}
	m := positionAlone.find(line)
	if m == nil {
		return site{}, line, false
	}
	const maxEntries = 100
	heading := o.above(i-1, maxEntries, func(line string) bool { return fileHeading(line) != "" })
	if heading < 0 {
		return site{}, line, false
	}
	return site{fileHeading(o.line(heading)), number(m[1] + m[2] + m[3] + m[4])}, line[len(m[0]):], true
}

// fileHeading returns the path that a line holds and little else, or "".
func fileHeading(line string) string {
	line, _ = cutAnyPrefix(strings.TrimLeft(line, " "), "FILE: ", "✗ ", "✖ ", "- ")
	if file := strings.TrimSuffix(line, ":"); !strings.Contains(file, " ") && isSourcePath(file) {
		return file
	}
	return ""
}

// mentionsPlace reports whether a sentence says where in a file something is.
func mentionsPlace(text string) bool {
	if !hasNumberAfter(text, ":") && !hasNumberAfter(text, "line ") { // spares most lines the pattern
		return false
	}
	m := placeInSentence.find(text)
	return m != nil && (m[1] == "" || isSourcePath(m[1]))
}

func hasNumberAfter(text, label string) bool {
	for {
		_, rest, found := strings.Cut(text, label)
		if !found || rest != "" && isDigit(rest[0]) {
			return found
		}
		text = rest
	}
}

// placeAlone reads a line that only points to a place, such as "--> a.rs:3:7" or "on main.tf line 3:".
func placeAlone(line string) (site, bool) {
	line = strings.TrimLeft(line, " \t-─>┌╭│┃,(#")
	line, _ = cutAnyPrefix(line, "at ", "on ", "in ", "At ")
	at, text, ok := cutLeadingPlace(strings.TrimSuffix(line, ")"))
	return at, ok && (text == "" || hasAnyPrefix(text, "in ", "char:", "#("))
}

// isArrow reports whether a line points to the place of the message above it, as rustc's "-->" does.
func isArrow(line string) bool {
	return hasAnyPrefix(strings.TrimLeft(line, " "), "-->", "┌─", "╭─", ",-[")
}

// isFrame recognises a line of a stack trace or an include chain in any language.
func isFrame(trimmed string) bool {
	return hasAnyPrefix(trimmed, "at ", "at: ", "from ", "In file included from ", "# ./", "# /", "[C]: ") ||
		len(trimmed) > 2 && trimmed[0] == '#' && isDigit(trimmed[1]) && strs.ContainsAny(trimmed, " 0x", "): ") ||
		strs.ContainsAny(trimmed, ":in `", ":in '", ": in function ", ": in main chunk") && !strings.Contains(trimmed, "': ") ||
		strings.HasPrefix(trimmed, `File "`) && strings.Contains(trimmed, ", in ")
}

// isCaret recognises the line that points into quoted source.
func isCaret(line string) bool {
	line = strings.TrimLeft(line, " \t|│.")
	return consistsOf(line, "^~- ") && strings.ContainsAny(line, "^~") || hasAnyPrefix(line, "^^", "^~", "^-", "^ ")
}

// hasGutter recognises quoted source behind its line number, as in "> 12 | total += price".
func hasGutter(line string) bool {
	rest := strings.TrimLeft(line, "=> 0123456789")
	return hasAnyPrefix(rest, "|", "│") && len(rest) < len(line) || isOneOf(rest, "|", "│") ||
		strings.HasPrefix(rest, ": ") && indentOf(line) > 0 && len(rest) < len(line) && isDigit(line[len(line)-len(rest)-1])
}
