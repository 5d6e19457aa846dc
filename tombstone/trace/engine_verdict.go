package trace

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// Tallies, verdicts and launchers' footers say that something failed, but not
// what is wrong. They read alike for unrelated bugs, so none is ever the error.
//
//	Tests: 1 failed, 216 passed, 217 total
//	BUILD FAILED in 4s
//	ERROR: "docs-lint" exited with 1.

// A token is a word or a number, with the text that parts it from the one before.
type token struct{ text, gap string }

func (t token) isNumber() bool { return t.text != "" && isDigit(t.text[0]) }

// appendTokens splits text into words and numbers.
func appendTokens(tokens []token, text string) []token {
	for {
		start := strings.IndexFunc(text, func(r rune) bool { return unicode.IsLetter(r) || '0' <= r && r <= '9' })
		if start < 0 {
			return tokens
		}
		rest, continues := text[start:], unicode.IsLetter
		if isDigit(rest[0]) {
			continues = unicode.IsDigit
		}
		after := strings.TrimLeftFunc(rest, continues)
		tokens = append(tokens, token{text: rest[:len(rest)-len(after)], gap: text[:start]})
		text = after
	}
}

// The words of which tallies and verdicts are made. "no" and "not" are left
// out, since "no tests found" and "command not found" do say what is wrong.
var (
	failureNouns = wordSet{list: " error errors errored failure failures fail fails failed failing problem problems issue issues" +
		" offense offenses violation violations unsuccessful "}
	testNouns = wordSet{list: " test tests spec specs example examples assertion assertions case cases suite suites scenario scenarios" +
		" pass passed passing passes success successes runs expectations checks "}
	otherVerdictWords = wordSet{list: " a an the of in on at to for with and or but out is are was were has have had been there this some all" +
		" one two three four more following above below previous prior due during while overall please fix see again emergency mode strict because so you your" +
		" build builds building built compile compiler compilation compiling job jobs task tasks project projects step steps run ran running" +
		" command commands script process subprocess target targets execution executed check checked checking lint linting testing unit" +
		" file files inspected source result results summary status report total time elapsed duration finished completed complete done took after" +
		" second seconds sec secs s ms m min minutes h fatal warning warnings note notes found detected generated occurred encountered reported logged" +
		" ok ko successful successfully succeeded skip skips skipped pending todo ignored incomplete risky fixable potentially autocorrectable" +
		" exit exited exiting code aborted aborting abort stop stopped stopping halted terminated shutting down finish quitting "}
)

// A summary is what the words of a line add up to.
type summary struct {
	particulars  int  // words that no tally or verdict would have
	counts       int  // numbers that count tests or errors
	failures     bool // one of the counts is of failures, and is not zero
	failureWord  bool // a word of failure has no count
	countsTests  bool
	mentionsTest bool
	warnings     bool // it blames warnings, and counts no errors
}

func summarize(lower string) summary {
	var s summary
	tokens := appendTokens(make([]token, 0, 32), withoutQuoted(lower))
	for i, t := range tokens {
		isFailure, isTest := failureNouns.has(t.text), testNouns.has(t.text)
		isWarning := isOneOf(t.text, "warning", "warnings")
		if !isFailure && !isTest && !isWarning && t.text != "total" {
			if !t.isNumber() && !otherVerdictWords.has(t.text) || i > 0 && isSpecificNumber(tokens[i-1], t) {
				s.particulars += weightOfWord(t.text)
			}
			continue
		}
		count, counted := countOf(tokens, i)
		if counted {
			s.counts++
		}
		s.warnings = s.warnings || isWarning && (count > 0 || !counted)
		s.mentionsTest = s.mentionsTest || isTest
		s.countsTests = s.countsTests || isTest && counted
		s.failures = s.failures || isFailure && count > 0
		s.failureWord = s.failureWord || isFailure && !counted
	}
	s.warnings = s.warnings && !s.failures && !strings.Contains(lower, "generated")
	return s
}

// isSpecificNumber recognises a number in a name, as in "test72", and "status
// 404", which unlike an exit status says what is wrong.
func isSpecificNumber(before, n token) bool {
	return n.isNumber() && n.gap == "" && len(before.text) > 1 ||
		isOneOf(before.text, "status", "code", "error") && len(n.text) == 3 && hasAnyPrefix(n.text, "4", "5")
}

// weightOfWord counts a run of letters as a word, or as several in a script that has no spaces.
func weightOfWord(word string) int {
	if r, _ := utf8.DecodeRuneInString(word); r >= 0x2E80 {
		return utf8.RuneCountInString(word)
	}
	return 1
}

// withoutQuoted drops the name that a verdict quotes, as in `Task "lint" failed`.
func withoutQuoted(text string) string {
	open := strings.IndexAny(text, "\"'`")
	if open < 0 || open > 0 && text[open-1] != ' ' {
		return text
	}
	name, after, closed := strings.Cut(text[open+1:], text[open:open+1])
	if !closed || strings.Contains(name, " ") || !strings.HasPrefix(after, " ") {
		return text
	}
	return text[:open] + after
}

// countOf returns the number that counts the noun at i: "3 tests failed", "Failures: 3" or "fail 3".
func countOf(tokens []token, i int) (int, bool) {
	at := func(i int) token {
		if i < 0 || i >= len(tokens) {
			return token{}
		}
		return tokens[i]
	}
	noun, next := at(i), at(i+1)
	// "Error 2", "404 error" and "test 3" name one thing.
	singular := isOneOf(noun.text, "error", "problem", "failure", "issue", "warning", "test", "case", "example", "assertion") && next.text != "s"
	if next.isNumber() && isOneOf(strings.TrimSpace(next.gap), ":", "=") && (!singular || next.text == "0") && at(i+2).gap != "-" {
		return number(next.text), true
	}
	before := i - 1
	for before > i-3 && at(before+1).gap == " " && (testNouns.has(at(before).text) || isOneOf(at(before).text, "file", "files", "task", "tasks")) {
		before--
	}
	if !at(before).isNumber() && noun.gap == " " && isOneOf(noun.text, "errors", "failures", "violations", "problems", "issues", "warnings") {
		before-- // "3 lint errors"
	}
	if n := at(before); n.isNumber() && at(before+1).gap == " " && !hasAnySuffix(n.gap, ":", ".", "-", "#", "_") && (n.gap != "" || before == 0) {
		named := before > 0 && n.gap == " " && strings.HasSuffix(noun.text, "ed") && before == i-1 &&
			!at(before-1).isNumber() && !isOneOf(at(before-1).text, "of", "and", "with", "total") // "shard 3 failed"
		if !named && (!singular || number(n.text) <= 1) {
			return number(n.text), true
		}
	}
	if next.isNumber() && strings.TrimSpace(next.gap) == "" && next.gap != "" && !singular && !hasAnyPrefix(at(i+2).gap, " ", ".") {
		return number(next.text), true
	}
	return 0, false
}

// isTally reports whether the line is little but counts.
func (s summary) isTally() bool {
	return s.counts > 0 && s.particulars <= 2 || s.counts == 2 && s.particulars <= 6 || s.counts > 2
}

// isVerdict reports whether the line has no word that could tell two failures apart.
func (s summary) isVerdict() bool { return s.particulars == 0 }

// listsFailures recognises a line that only names what failed, as in "Failed modules: core, web".
func listsFailures(lower string) bool {
	label, _, ok := strings.Cut(lower, ": ")
	things, failed := cutAnyPrefix(label, "failed ", "failing ")
	return ok && failed && strings.HasSuffix(things, "s") && !strings.Contains(things, " ")
}

// isFooter recognises a launcher saying how its child ended, unless it goes on to say why.
func isFooter(lower string) bool {
	phrases := []string{
		"exited with", "exited (", "exit code", "exit status", "exit value", "exitcode", "non-zero", "nonzero", "return code",
		"failed with code", "failed with status", "failed with error code", "returned error code", "returned status", "errored after",
		"did not complete", "exitfailure", "did not execute successfully", "did not run successfully", "didn't exit successfully", "recipe for target",
		"running target", "dubious, test returned",
		"previous error", "errors above", "error above", "see above", "output above", "log above", "output for details", "error is not recoverable", "--force to continue",
	}
	if n := strs.FirstIn(lower, phrases...); n >= 0 {
		before, after, _ := strings.Cut(lower, phrases[n])
		// Go wraps a child's status in words of its own: "cannot migrate: exit status 1".
		if phrases[n] == "exit status" && strings.HasSuffix(before, ": ") && hasErrorWord(before) && summarize(before).particulars > 0 {
			return false
		}
		_, reason, _ := strings.Cut(after, ": ")
		return !hasErrorWord(reason) || summarize(reason).isVerdict()
	}
	if before, status, _ := cutLast(lower, " "); isNumber(status) && hasAnySuffix(before, "] error", "*** error code", "failed with") {
		return true
	}
	return hasAnyPrefix(lower, "command failed", "the command ") && !strings.Contains(lower, "not ") && strings.Contains(lower, " failed") && !hasReason(lower)
}

// hasReason reports whether words of an error follow the first colon.
func hasReason(lower string) bool {
	_, reason, _ := strings.Cut(lower, ": ")
	return hasErrorWord(reason)
}

// isAdvice recognises what tools print after an error to say where to look or what to try.
func isAdvice(lower string) bool {
	return hasAnyPrefix(lower, "usage:", "try '", "try `", "try running", "see '", "see `", "see http", "see also", "see the ", "run '", "run `", "run with ",
		"re-run ", "rerun ", "to rerun", "to see ", "visit http", "(use `node", "did you mean", "please refer", "please report", "please see", "please check", "learn more") ||
		strs.ContainsAny(lower, "for more information", "for more details", "for more info", "--help", "complete log", "full log",
			"could not read from remote repository", "correct access rights")
}

func isTiming(lower string) bool {
	return hasAnyPrefix(lower, "total time", "time:", "time elapsed", "elapsed", "duration", "finished in ", "finished at", "done in ", "took ",
		"execution time", "real\t", "user\t", "sys\t")
}

// isEpilogue reports whether a message is one that tools print after the error that matters.
func isEpilogue(lower string) bool {
	s := summarize(lower)
	return lower != "" && (s.isTally() || s.isVerdict() || isFooter(lower) || isAdvice(lower) || isTiming(lower))
}
