package strict

import (
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// rowLeads are what databases and their drivers print before the values of a row or a statement.
var rowLeads = [...]string{"[parameters: ", "Failing row contains ", ")=", "Duplicate entry ", "with params ", "params: ", "bindings: ", "Parameters: "}

// findRows records such values whole, numbers and bare words included.
func (s *scanner) findRows() {
	for _, lead := range rowLeads {
		s.each(lead, func(_, at int) int {
			kind := strings.IndexByte("([{'", byteAt(s.text, at))
			if kind < 0 || markerLen(s.text[at:]) > 0 {
				return at
			}
			end := lineEnd(s.text, at)
			if n := strings.LastIndexByte(s.text[at+1:end], ")]}'"[kind]); n >= 0 {
				end = at + 1 + n
			}
			if n := strings.Index(s.text[at:end], "' for key"); n > 0 {
				end = at + n
			}
			s.add(at+1, end, kindValue)
			return end
		})
	}
}

// findAssignments records the unfamiliar value of each name=value without quotes.
func (s *scanner) findAssignments() {
	s.each("=", func(at, start int) int {
		nameEnd := at
		if byteAt(s.text, start) == ' ' { // source code has this form too, so only a number is taken
			nameEnd, start = skipBack(s.text, at, isBlank), start+1
		}
		end := termEnd(s.text, start)
		value := s.text[start:end]
		isCodeOrPath := oneOf("([/", byteAt(s.text, end)) || start > at+1 && !all(value, isDigit)
		if isName(byteAt(s.text, nameEnd-1)) && !isCodeOrPath && isUnfamiliar(value) && !strs.InList(describingKeys, lastWord(s.text[max(nameEnd-32, 0):nameEnd])) {
			s.add(start, start+len(value), kindValue)
		}
		return end
	})
}

// findTracedArguments records the unfamiliar arguments in the trace of a shell: + echo Plum.
func (s *scanner) findTracedArguments() {
	s.each("+ ", func(at, end int) int {
		if byteAt(s.text, skipBack(s.text, at, func(c byte) bool { return c == '+' })-1) != '\n' {
			return end
		}
		line := s.text[:lineEnd(s.text, at)]
		inWord := func(c byte) bool { return c != ' ' && c != '\'' }
		for at = skip(line, end, inWord); at < len(line); at = end + 1 {
			if line[at] == '\'' {
				at++
				end = skip(line, at, func(c byte) bool { return c != '\'' })
			} else {
				end = skip(line, at, inWord)
				if byteAt(line, end) == '\'' {
					end--
					continue
				}
			}
			if value := line[at:end]; !strings.ContainsAny(value, "=(") && isUnfamiliar(value) {
				s.add(at, end, kindValue)
			}
		}
		return len(line)
	})
}

// isUnfamiliar is the test for a value in a place that holds names as often as
// data. It keeps paths, flags, sentences, small numbers and public names.
func isUnfamiliar(value string) bool {
	if len(value) < shortestPassword || isPath(value) || value[0] == '-' || value[0] == '$' || strings.Contains(value, markerOpen) {
		return false
	}
	w := wordingOf(value)
	return all(value, isDigit) || w.public+w.common == 0 && w.loose > 0 && makeupOf(value).familiar == 0 && !isTestOrError(value)
}
