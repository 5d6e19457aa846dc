package strict

import (
	"strings"

	"github.com/fatal-guard/fatal-guard/draft/internal/vocabulary"
	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// role is what a quoted string is doing where it stands.
type role int

const (
	quotation role = iota // in a sentence: no attribute 'price'
	name                  // usually a name or a message: row['price'], ValueError('bad'), code: 'ENOENT'
	data                  // an argument, a local, a member or an item: connect('db', 'plum')
)

// describingKeys are the last words of the members that describe an error, and hold none of the program's data.
const describingKeys = " message msg error err errors exception reason cause detail details description title hint code errno status state" +
	" type kind level severity syscall op operation operator method func function routine class module package logger event action" +
	" file filename path dir cmd command program version encoding format field column table constraint param loc expected" +
	" pid tid line port size length bytes count limit offset timeout time duration elapsed "

// namingCalls are the last words of the functions whose first argument is a name or a message.
const namingCalls = " error exception warning panic fatal fatalf errorf new raise die abort fail expect assert print println printf log warn info debug" +
	" require import include get getenv getattr hasattr fetch pop it test describe err custom "

// literal is a quoted string.
type literal struct {
	open       int // the quote, or a prefix such as the b of b'...'
	start, end int // the content
	after      int
}

// findLiterals records the quoted strings of text[from:to] that are data. It
// looks inside the others, as far as JSON in a message in a JSON log line.
func (s *scanner) findLiterals(from, to, nesting int) {
	const deepest = 3
	text := s.text[:to]
	depth, previous := 0, data // the open brackets on this line, and the role of the last string in them
	for at := from; at < to; at++ {
		switch text[at] {
		case '\n':
			depth, previous = 0, data
		case '(', '[', '{':
			depth, previous = depth+1, data
		case ')', ']', '}':
			depth = max(depth-1, 0)
		case '"', '\'':
			l, ok := literalAt(text, from, at)
			if !ok {
				continue
			}
			r := s.roleOf(l, depth > 0, previous)
			switch isClosed := l.after > l.end; {
			case r == data && !isImpersonal(text[l.start:l.end]):
				s.add(l.start, l.end, kindValue)
			case !isClosed: // an apostrophe
				continue
			case nesting < deepest:
				s.findLiterals(l.start, l.end, nesting+1)
			}
			if r == quotation {
				previous = r
			}
			at = l.after - 1
		}
	}
}

// literalAt reads the string whose quote is at position at. One that is not
// closed runs to the end of its line. Inside another string, its quotes may be escaped.
func literalAt(text string, from, at int) (l literal, ok bool) {
	const longest = 1024
	open := max(from, skipBack(text, at, func(c byte) bool { return c == '\\' }))
	quote := text[open : at+1]
	l = literal{open: skipBack(text, open, isAlnum), start: at + 1}
	if prefix := text[l.open:open]; prefix != "" && !strs.InList(" b u r f L N E ", prefix) {
		return l, false
	}
	if strings.HasPrefix(text[at:], "'['") && byteAt(text, at+3) > ' ' && !oneOf(",)]", text[at+3]) { // Python's Command '['git', ...]'
		return l, false
	}
	line := text[:lineEnd(text[:min(len(text), at+longest)], at)]
	for l.end = l.start; l.end < len(line); l.end++ {
		if strings.HasPrefix(line[l.end:], quote) && !isLetter(byteAt(line, l.end+len(quote))) {
			l.after = l.end + len(quote)
			return l, true
		}
		if line[l.end] == '\\' {
			l.end++
		}
	}
	l.end = len(strings.ToValidUTF8(line[l.start:], "")) + l.start
	l.after = l.end
	return l, true
}

// roleOf judges a string by what stands on both sides. After a comma it has the role of the string before.
func (s *scanner) roleOf(l literal, inBrackets bool, previous role) role {
	before := s.leadingUpTo(l.open)
	next := byteAt(s.text, skip(s.text, l.after, isBlank))
	isKey := byteAt(s.text, l.after) == ':' || strings.HasPrefix(strings.TrimLeft(strs.Clip(s.text[l.after:], 4), " "), "=>")
	switch last := byteAt(before, len(before)-1); {
	case strings.HasSuffix(before, "=="), strings.HasSuffix(before, "!="), last != '{' && (next == '=' || next == '!') && byteAt(s.text, l.after+2) == '=':
		return name
	case last == '=', strings.HasSuffix(before, "=>"):
		return roleOfMember(before)
	case last == ':':
		return roleAfterColon(before, inBrackets)
	case isKey && oneOf("{[,\n", last):
		return quotation
	case last == '(':
		return roleIf(strs.InList(namingCalls, lastWord(before[:len(before)-1])))
	case last == '[':
		isIndex := next == ']' && (isName(byteAt(before, len(before)-2)) || oneOf(")]", byteAt(before, len(before)-2)))
		return roleIf(isIndex || s.isInCommand(l))
	case last == '{', last == '\n' && isBlank(byteAt(s.text, l.open-1)) && oneOf(",\n", next):
		return data
	case last == ',' && (inBrackets || oneOf(",)]\n", next) && oneOf(`'"`, byteAt(before, len(before)-2)) && isBlank(before[0])):
		return previous
	}
	return quotation
}

// leadingUpTo returns the part of a line before a string, without what a
// debugger puts between a name and its value: pw=0x4006 "plum", string(4) "plum".
// The << of an Erlang binary is a part of its quote.
func (s *scanner) leadingUpTo(open int) string {
	const enough = 80
	before := strings.TrimSuffix(s.text[max(open-enough, 0):open], "<<")
	before = strings.TrimRight(before[strings.LastIndexByte(before, '\n')+1:], " \t")
	if address := skipBack(before, len(before), isAlnum); strings.HasPrefix(before[address:], "0x") {
		return strings.TrimRight(before[:address], " ")
	}
	if head, ok := strings.CutSuffix(strings.TrimRight(before, "0123456789)"), "string("); ok {
		return head + "="
	}
	return before
}

// isInCommand recognises the first word of the command in Python's Command '['git', 'push']'.
func (s *scanner) isInCommand(l literal) bool { return strings.HasSuffix(s.text[:l.open], "'[") }

func roleIf(isName bool) role {
	if isName {
		return name
	}
	return data
}

// roleOfMember judges the value that follows a key and its operator.
func roleOfMember(before string) role {
	return roleIf(strs.InList(describingKeys, lastWord(strings.TrimRight(before, `=>: \"']`))))
}

// roleAfterColon tells the member of a structure from the end of a sentence, as in KeyError: 'price'.
func roleAfterColon(before string, inBrackets bool) role {
	key := strings.TrimRight(before, ": ")
	keyStart := skipBack(key, len(key), func(c byte) bool { return isName(c) || c == '-' })
	lead := strings.TrimRight(key[:keyStart], " ")
	switch {
	case keyStart == len(key) && oneOf(`'"`, byteAt(key, len(key)-1)) && (inBrackets || oneOf(`'"`, byteAt(strings.TrimLeft(key, " \t"), 0))),
		inBrackets && (oneOf("{(,", byteAt(lead, len(lead)-1)) || strings.HasSuffix(before, key+":") && keyStart > 0 && oneOf(`'"`, byteAt(lead, len(lead)-1))),
		keyStart > 0 && !strings.ContainsFunc(lead, func(r rune) bool { return r < 0x80 && isLetter(byte(r)) }) && isLower(byteAt(key, keyStart)):
		return roleOfMember(before)
	}
	return quotation
}

// lastWord returns, in lower case, the last word of the name that ends s.
func lastWord(s string) (last string) {
	s = strings.TrimSuffix(s, "!") // a Rust macro
	for _, word := range vocabulary.Words(s[skipBack(s, len(s), isName):]) {
		last = word
	}
	return strings.ToLower(last)
}

// isImpersonal reports whether a piece of data can be seen to be nobody's own:
// a path, an address, a flag, a message, a constant, or one everyday word.
func isImpersonal(value string) bool {
	const short = 3
	switch {
	case len(value) <= short, markerLen(value) == len(value), isPath(value), isSentence(value), value[0] == '-' && !strings.Contains(value, "="):
		return true
	case value[0] == '{' || value[0] == '[' && markerLen(value) == 0: // a structure, whose members are judged in turn
		return strings.ContainsAny(value, `"'`)
	}
	m := makeupOf(value)
	switch {
	case strings.HasSuffix(value, "Error"), strings.HasSuffix(value, "Exception"), value[0] == '%' && m.words+m.numbers == 0:
		return true
	case strings.Count(value, ".") >= 2 && m.familiar > 0 && m.numbers == 0 && !strings.ContainsAny(value, symbols): // a qualified name
		return true
	case !m.lower && !m.upper:
		return strings.Contains(value, ".") || len(value) < 6 && !all(value, isDigit) || m.numbers == 0
	case !m.lower && m.oddNumbers == 0 && (strings.Contains(value, "_") || value[0] == 'E' || strings.HasPrefix(value, "SIG")):
		return all(value, isName)
	}
	return m.words == 1 && m.familiar == 1 && m.oddNumbers == 0 && !strings.ContainsAny(value, symbols)
}

// isPath recognises a path, a URL or a file's name, perhaps with a line and a column.
func isPath(value string) bool {
	return !strings.ContainsAny(value, "!^") && (strings.Contains(value, "/") || strings.Contains(value, `:\`) || isFileName(strings.TrimRight(value, ":0123456789")))
}

// isSentence tells a message from a name or a passphrase by its words.
func isSentence(value string) bool {
	if !strings.Contains(value, " ") {
		return false
	}
	m := makeupOf(value)
	return m.familiar >= 2 && 2*m.familiar >= m.words || m.familiar > 0 && m.familiar == m.words || m.words > 8
}
