package strict

import "strings"

// addExcerpts adds the lines of a program's source that its output quotes. Tools
// quote SQL and configuration in the same ways, so the file must be named.
//
//	File "a.py", line 3        a.js:3              a.c:3:5: error: ...
//	  total(cart)              total(cart)             3 | total(cart);
//	                           ^
func (c *Code) addExcerpts(text string) {
	const gutterLines = 3 // between a place and its numbered line
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		following := lines[i+1:]
		if code, isPytest := strings.CutPrefix(line, ">   "); isPytest {
			c.AddSource(code, Program)
		}
		if len(following) == 0 {
			break
		}
		if trimmed := strings.TrimSpace(line); strings.HasPrefix(trimmed, `File "`) {
			if !strings.HasPrefix(trimmed, `File "<`) && isBlank(byteAt(following[0], 0)) {
				c.AddSource(following[0], Program)
			}
			continue
		}
		number, rest := cutPlace(line)
		if number == "" {
			continue
		}
		if (rest == "" || strings.HasPrefix(rest, ": error: ")) && len(following) > 1 && strings.HasPrefix(strings.TrimSpace(following[1]), "^") {
			c.AddSource(following[0], Program)
		}
		for _, next := range following[:min(len(following), gutterLines)] {
			if code, isNumbered := strings.CutPrefix(strings.TrimLeft(next, " >"), number+" |"); isNumbered {
				c.AddSource(code, Program)
			}
		}
	}
}

// cutPlace reads a line that starts with a place in a program's source, and
// returns the line's number and what follows it.
func cutPlace(line string) (number, rest string) {
	file, rest, _ := strings.Cut(strings.TrimPrefix(strings.TrimLeft(line, " ->"), "file://"), ":")
	if dialect, ok := DialectOf(file); !ok || dialect != Program || strings.Contains(file, " ") {
		return "", ""
	}
	end := skip(rest, 0, isDigit)
	return rest[:end], rest[end:]
}
