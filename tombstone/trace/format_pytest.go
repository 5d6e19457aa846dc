package trace

import (
	"slices"
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// pytest reads the failures and errors in pytest's report, in any --tb style:
//
//	______________ test_discount ______________
//	>       assert total == 90
//	E       assert 100 == 90
//
//	tests/test_price.py:10: AssertionError
type pytest struct{}

func init() { register(pytest{}) }

func (pytest) clues() []clue {
	return []clue{
		{"= FAILURES =", tierFatal}, {"= ERRORS =", tierFatal}, {"short test summary info", tierFatal},
		{"while loading conftest", tierFatal}, {"_ ", 0}, {"FAILED ", 0},
	}
}

// pytestTitle reads a line such as "____ test_x ____", but not the "_ _ _" between frames.
func pytestTitle(line string) (string, bool) {
	if !strings.HasPrefix(line, "_") || !strings.HasSuffix(line, "_") {
		return "", false
	}
	title := strings.Trim(line, "_")
	return strings.TrimSpace(title), strings.HasPrefix(title, " ") && strings.Trim(title, "_ ") != ""
}

func (pytest) read(o *output, i int) *report {
	line := o.line(i)
	title, titled := pytestTitle(line)
	follows := o.lastReport != nil
	const maxCapturedLines = 500
	switch {
	case strings.Contains(line, "short test summary info"):
		const reach = 50
		return readPytestSummary(o, o.next(i+1, reach, startsWith("FAILED ", "ERROR ")))
	case follows && i == o.floor && strings.HasPrefix(line, "FAILED "):
		return readPytestSummary(o, i)
	case strings.Contains(line, "while loading conftest"):
		return readPytestFailure(o, "", i+1)
	case titled && strs.ContainsAny(o.line(i-1), "= FAILURES =", "= ERRORS ="),
		titled && follows && o.previous(i-1, maxCapturedLines, startsWith("===")) < 0: // in the same section
		return readPytestFailure(o, title, i+1)
	}
	return nil
}

// readPytestFailure reads the section that begins at line first, under a title.
func readPytestFailure(o *output, title string, first int) *report {
	end := o.until(first, func(line string) bool {
		_, titled := pytestTitle(line)
		return titled || strings.HasPrefix(line, "===") || strings.HasPrefix(line, "--") && strings.Contains(line, " Captured ")
	})
	r := readPytestChain(o, first, end)
	if r.message == "" && r.name == "" {
		if inner := o.quoted(o.slice(first, end)); inner != nil {
			r.adopt(inner)
		} else {
			r.message = o.trimmed(o.next(first, end-first, notBlank))
		}
	}
	// A module or fixture that is broken is so whichever test comes to it first.
	if !hasAnyPrefix(title, "ERROR collecting", "ERROR at setup") {
		r.test, r.byFile = title, true // --tb=line names no function
	}
	r.runtime, r.rank, r.inSeries, r.start, r.end = "python", rankTest, true, first-1, end
	return r
}

// readPytestChain reads the exceptions in lines [i, end) and returns the last.
func readPytestChain(o *output, i, end int) *report {
	r, function := &report{}, ""
	var cause *report
	var explanation []string
	finish := func() {
		slices.Reverse(r.frames)
		explainPytest(o, r, dedent(explanation))
		r.causedBy(cause)
	}
	for _, line := range o.slice(i, end) {
		trimmed := strings.TrimLeft(line, "> ")
		if text, ok := strings.CutPrefix(line, "E  "); ok {
			explanation = append(explanation, text)
		} else if definition, ok := cutAnyPrefix(trimmed, "def ", "async def "); ok && function == "" {
			function = upTo(definition, "(")
		} else if isPythonLink(line) {
			finish()
			cause, r, explanation = r, &report{}, nil
		} else if place, after, _ := strings.Cut(line+" ", ": "); indentOf(line) == 0 && line != "" && line[0] != '>' {
			file, lineNumber, ok := splitPlace(strings.TrimSpace(place))
			if !ok || strings.Contains(file, " = ") {
				continue
			}
			after = strings.TrimSpace(after)
			if name, short := strings.CutPrefix(after, "in "); short {
				function = name
			} else if isTypeName(after) {
				r.name = after
			}
			r.frames, function = append(r.frames, pythonFrameAt(o, function, file, lineNumber)), ""
		}
	}
	finish()
	return r
}

// explainPytest takes r's name and message from the lines that pytest marks with "E".
func explainPytest(o *output, r *report, lines []string) {
	if len(lines) == 0 {
		return
	}
	if frame, ok := pythonFrame(o, lines[0]); ok { // a syntax error
		r.frames = append([]Frame{frame}, r.frames...)
		lines = lines[len(lines)-1:]
	}
	first := strings.TrimSpace(lines[0])
	if name, message, ok := splitError(first); ok && (r.name == "" || strings.HasSuffix(name, r.name)) {
		r.name, first = name, message
	} else if strings.HasPrefix(first, "assert ") {
		r.name = "AssertionError"
	}
	r.message = pythonSentence(first, lines[1:])
}

// pytestLines returns the lines in which --tb=line may have printed the place of
// the failure that the summary lists at line i. Both lists are in one order.
func pytestLines(o *output, i int) []string {
	const reach = 500
	summary := o.above(i, reach, func(line string) bool { return strings.Contains(line, "short test summary info") })
	failures := o.above(summary, 4*reach, func(line string) bool { return strings.Contains(line, "= FAILURES =") })
	if summary < 0 || failures < 0 {
		return nil
	}
	lines := slices.DeleteFunc(slices.Clone(o.slice(failures+1, summary)), func(line string) bool {
		return !strings.Contains(upTo(line, ": "), ".py:") || indentOf(line) > 0
	})
	if _, titled := pytestTitle(o.line(failures + 1)); titled {
		return nil
	}
	return lines[min(i-summary-1, max(len(lines)-1, 0)):]
}

// readPytestSummary reads "FAILED path::test - message", which is all that --tb=no leaves.
func readPytestSummary(o *output, i int) *report {
	if i < 0 {
		return nil
	}
	_, entry, _ := strings.Cut(o.line(i), " ")
	file, test, text, explained := splitPytestEntry(entry)
	r := &report{runtime: "python", message: o.line(i), rank: rankTest, inSeries: true, start: i, end: i + 1}
	r.test, r.byFile, r.frames = test, true, []Frame{o.frame("", file, 0)}
	if strings.HasPrefix(o.line(i), "ERROR ") {
		r.test = ""
	}
	r.summarised, r.unexplained = true, !explained
	if !explained {
		return r
	}
	// --tb=line gives the place, and the message uncut, further up.
	says := ": " + strings.TrimSuffix(text, "...")
	for _, line := range pytestLines(o, i) {
		if at := strings.Index(line, says); at > 0 {
			if file, number, ok := splitPlace(line[:at]); ok && strings.HasSuffix(file, ".py") {
				text, r.frames = line[at+len(": "):], []Frame{pythonFrameAt(o, o.pythonFunction(file, number), file, number), r.frames[0]}
				r.summarised = false
				break
			}
		}
	}
	explainPytest(o, r, []string{text})
	return r
}

// splitPytestEntry splits "path::Class::test[parameters] - message". It returns the
// test as its section is titled. Parameters are any text, the separators included.
func splitPytestEntry(entry string) (file, test, message string, explained bool) {
	id, message, explained := strings.Cut(entry, " - ")
	file, test, _ = strings.Cut(id, "::")
	name, _, hasParameters := strings.Cut(test, "[")
	parameters := ""
	if hasParameters {
		parameters, message, explained = strings.Cut(entry[len(file+"::"+name):], "] - ")
		if explained {
			parameters += "]"
		}
	}
	return file, strings.ReplaceAll(name, "::", ".") + parameters, message, explained
}

// pythonFunction returns the function that holds a line of a source file, or "".
func (o *output) pythonFunction(file string, line int) string {
	if o.failure.Source == nil {
		return ""
	}
	lines := strings.SplitN(o.failure.Source(file), "\n", line+1)
	if line < 1 || line > len(lines) {
		return ""
	}
	indent := indentOf(lines[line-1])
	for _, above := range slices.Backward(lines[:line-1]) {
		text := strings.TrimSpace(above)
		// A bracket that closes a signature stands at the indentation of its def.
		if text == "" || indentOf(above) >= indent || hasAnyPrefix(text, "#", ")") || !strings.HasSuffix(upTo(text, "  #"), ":") && !strings.Contains(text, "def ") {
			continue
		}
		if definition, ok := cutAnyPrefix(text, "def ", "async def "); ok {
			return upTo(definition, "(", "[")
		}
		indent = indentOf(above)
	}
	return ""
}
