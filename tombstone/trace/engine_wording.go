package trace

import (
	"slices"
	"strings"
	"unicode"

	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

var errorWords = wordSet{list: " error errors fail fails failed failing failure failures fatal cannot can't couldn't won't isn't wasn't doesn't didn't don't unable" +
	" denied refused refusing invalid illegal unknown unrecognized unrecognised unexpected unexpectedly unsupported undefined undeclared unresolved unbound" +
	" unmet unsatisfied unsatisfiable unterminated unmatched unparsable unused missing must should required requires expected expecting" +
	" unreachable unauthorized forbidden corrupt corrupted mismatch mismatched abort aborted aborting malformed expired exceeded exceeds" +
	" unavailable rejected incorrect incorrectly incompatible wrong broken bad conflict conflicts conflicting differ differs outdated" +
	" crashed segfault sigsegv disconnected insufficient violates vulnerable ambiguous not "}

// hasErrorWord reports whether text is worded as an error. Only whole words
// count, so that a file such as errors.go or a package such as quick-error does not.
func hasErrorWord(lower string) bool {
	lower = " " + lower
	denials := []string{" 0 errors", " 0 failed", " 0 failures", "no errors", "errors: 0", "failed: 0", "without error", "as expected"}
	if strs.ContainsAny(lower, denials...) {
		for _, denial := range denials {
			lower = strings.ReplaceAll(lower, denial, "")
		}
	}
	if strings.HasPrefix(lower, " no ") && !hasAnyPrefix(lower, " no problem", " no issue", " no warning", " no change", " no offense", " no violation") {
		return true
	}
	for word := range strings.FieldsSeq(lower) {
		word = strings.Trim(word, `.,:;!()[]"'*`)
		if errorWords.has(word) || strings.HasSuffix(word, "exception") {
			return true
		}
	}
	return strs.ContainsAny(lower, "no such ", "no module named", "no matching ", "no space left", "timed out", "already in use", "already exists",
		"out of memory", "out of date", "out of range", "out of sync", " too many ", " too large", " too long", " too few ", "is a directory", "file exists",
		"read-only file", "reset by peer", "would reformat", "never used", "issues found", " but got", " but was")
}

// isCrash reports whether text says that a process died of a fault.
func isCrash(lower string) bool {
	return strs.ContainsAny(lower, "segmentation fault", "bus error", "illegal instruction", "floating point exception")
}

// isBareDeath recognises what a shell prints for a child that a signal ended.
func isBareDeath(lower string) bool {
	how := strings.TrimRight(strings.TrimSuffix(lower, " (core dumped)"), ": 0123456789")
	return isOneOf(how, "segmentation fault", "bus error", "illegal instruction", "floating point exception", "killed", "terminated", "abort trap") ||
		how == "aborted" && !strings.HasSuffix(lower, ":")
}

// hasErrorMark recognises the ways other than a logger's level in which a line is marked as an error.
func hasErrorMark(text, lower string) bool {
	kind, _, labelled := strings.Cut(lower, " error: ")
	return labelled && strings.Count(kind, " ") <= 2 && !strings.HasSuffix(" "+kind, " no") ||
		hasAnyPrefix(strings.TrimLeft(lower, "*=> "), "error ", "error[", "error!", "errors in ", "fatal error", "uncaught ", "unhandled ", "syntax error", "parse error") ||
		hasAnyPrefix(text, "E: ", "! ", "!! ", "[!] ", "##[error]", "::error") || hasCross(text) || hasErrorCode(text) ||
		strs.ContainsAny(lower, ": error ", ": error: ", " - error ")
}

// hasErrorCode recognises a line that begins like "E117: ".
func hasErrorCode(text string) bool {
	code, _, ok := strings.Cut(text, ": ")
	return ok && strings.HasPrefix(code, "E") && isNumber(code[1:])
}

func hasCross(text string) bool {
	return hasAnyPrefix(text, "✗", "✖", "✘", "×", "✕", "❌", "⨯")
}

// namesProgram reports whether a line has the Unix form "program: message".
func namesProgram(line string) bool {
	name, _, ok := strings.Cut(line, ": ")
	return ok && name != "" && !strings.Contains(name, " ") && !isUpper(name[0])
}

// outcomeWords returns the first and last words of a line, where runners put a
// test's outcome, without decoration or the time that the test took.
func outcomeWords(line string) (first, last string) {
	words := slices.AppendSeq(make([]string, 0, 32), strings.FieldsFuncSeq(line, func(r rune) bool {
		return r < 'a' && strings.IndexByte(" \t[]()*:.!=,", byte(r)) >= 0
	}))
	for len(words) > 1 && (isDigit(words[len(words)-1][0]) || isOneOf(words[len(words)-1], "-", "s", "ms", "sec", "secs", "seconds", "in")) {
		words = words[:len(words)-1]
	}
	if len(words) == 0 {
		return "", ""
	}
	return words[0], words[len(words)-1]
}

// isPassedTest recognises the line of a test or check that passed, or was not expected to.
func isPassedTest(line string) bool {
	first, last := outcomeWords(line)
	return hasAnyPrefix(line, "✓", "✔", "√", "✅", "[+] ", "ok ", "--- PASS") || strs.ContainsAny(line, "# TODO", "# SKIP", " XFAIL ", "EXPECTED FAIL") ||
		isOneOf(first, "PASS", "PASSED", "OK", "XFAIL", "SKIP", "SKIPPED", "Passed") || isOneOf(last, "PASS", "PASSED", "OK", "XFAIL", "SKIPPED", "SUCCESS", "✓", "✔") ||
		isOneOf(last, "ok", "Passed", "passed") && strs.ContainsAny(line, "..", "  ")
}

// isFailedTest recognises the line of a test or check that failed.
func isFailedTest(line string) bool {
	if strs.ContainsAny(line, "EXPECTED FAIL", "# TODO") {
		return false
	}
	first, last := outcomeWords(line)
	aligned := strs.ContainsAny(strings.TrimLeft(strings.TrimPrefix(line, first), ": "), "..", "  ", "*", "\t") || strings.HasPrefix(line, first+"  ")
	return hasAnyPrefix(line, "[-] ", "not ok ", "ERROR in (", "Failure: ", "Failure -> ", "Error -> ") ||
		isOneOf(first, "FAIL", "FAILED", "FAILURE") || isOneOf(last, "FAIL", "FAILED", "FAILURE", "ERROR") ||
		aligned && isOneOf(last, "failed", "Failed", "fail", "Fail", "✗", "✘") || strs.ContainsAny(line, " FAILED ", "[FAIL]", "[FAILED]", " FAILED:") ||
		aligned && strings.Contains(line, " FAIL ")
}

// cutNumbering removes the "1) " with which many runners list their failures.
func cutNumbering(line string) (string, bool) {
	index, title, _ := strings.Cut(line+" ", ") ")
	if !isNumber(index) {
		return line, false
	}
	return strings.TrimSpace(title), true
}

// isEcho recognises a command that a shell or a build tool shows before it runs it.
func isEcho(line string) bool {
	const manyOptions = 4
	return hasAnyPrefix(line, "+ ", "++", "> ", "$ ", ">>> ") || strings.Count(line, " -") >= manyOptions+strings.Count(line, " - ") && !strings.Contains(upTo(line, " -"), ": ")
}

// isProgress reports whether a line begins as a report of work done or under way.
func isProgress(lower string) bool {
	const progress = " starting stopping running building compiling loading cleaning closing checking waiting connecting" +
		" downloading installing processing deploying shutdown finished done started stopped closed released removed removing" +
		" cleaned cleanup loaded listening flushed flushing saved wrote step bye processed completed sent received fetching" +
		" downloaded installed generating writing creating copying linking uploading using testing restoring deleting" +
		" python python3 node sh bash exit test cd echo -- "
	first := upTo(lower, " ")
	return strs.InList(progress, strings.TrimRight(first, ",.")) || strings.HasPrefix(first, "./") && !strings.HasSuffix(first, ":")
}

// isMeasure reports whether a line is a label with a number, as in "error rate: 0%" or "Version: 1.7".
func isMeasure(line string) bool {
	label, value, _ := strings.Cut(line, ": ")
	value = strings.TrimSpace(value)
	if strings.EqualFold(label, "expected") {
		return false
	}
	return value == "0" || consistsOf(value, "0123456789.%") && (strings.HasSuffix(value, "%") || !strings.Contains(label, " "))
}

// looksLikeComplaint reports whether a line with no error word could still be
// why a program stopped, as opposed to progress, a command or data.
func looksLikeComplaint(line, lower string) bool {
	words := strings.Fields(lower)
	if len(words) == 0 || hasAnySuffix(line, "...", "…", "%") || strs.ContainsAny(line, " --", " -o ", " -c ", "\t") ||
		hasAnyPrefix(line, "+", "-", "cache miss, ") || isProgress(lower) {
		return false
	}
	if len(words) > 1 {
		return !isActivity(words[0], words[1]) && (len(words) > 2 || !isNumber(words[0]))
	}
	return strings.ContainsFunc(line, func(r rune) bool { return r > unicode.MaxLatin1 }) || slices.Contains([]string{"boom", "oops", "nope", "died"}, words[0])
}

// isActivity recognises the first words of an access log's line, or of a count such as "uploaded 3 parts".
func isActivity(first, second string) bool {
	return strs.InList(" get head post put patch delete ", first) && strings.HasPrefix(second, "/") ||
		strings.HasSuffix(first, "ed") && !isOneOf(first, "expected", "wanted", "need", "needed") && isNumber(second)
}

// withoutTime removes the date and time that open a log line.
func withoutTime(line string) string {
	for {
		field, rest, ok := strings.Cut(line, " ")
		if !ok || !strings.ContainsAny(field, ":/-") || !strings.ContainsAny(field, "0123456789") || !consistsOf(field, "0123456789:/-.,+TZ[]") {
			return line
		}
		line = strings.TrimLeft(rest, " ")
	}
}
