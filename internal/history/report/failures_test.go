package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fatal-guard/fatal-guard/internal/history/knownfix"
	"github.com/fatal-guard/fatal-guard/internal/history/runlog"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

func failedTests(counts ...int) Crash {
	t := &tombstone.Tombstone{
		ID: "c1", Cause: tombstone.CauseExit, ExitCode: 1, Command: "npm test", ErrorName: "TypeError", Message: "bug 0", Location: "src/query.ts:65",
	}
	c := Crash{Tombstone: t, Count: 2}
	for n, count := range counts {
		bug := tombstone.Bug{ErrorName: "TypeError", Message: fmt.Sprint("bug ", n), Location: "src/query.ts:65"}
		for i := range count {
			bug.Tests = append(bug.Tests, fmt.Sprintf("case %d.%d", n, i))
		}
		t.Failures, t.TestsFailed = append(t.Failures, bug), t.TestsFailed+count
		if n > 0 {
			c.Others = append(c.Others, Failure{Bug: bug})
		}
	}
	return c
}

func wantAll(t *testing.T, c Crash, parts ...string) {
	t.Helper()
	terminal := c.Terminal(Style{Terminal: true, Width: 100})
	if strings.Count(terminal, "\n") > maxLines {
		t.Errorf("too long:\n%s", terminal)
	}
	for _, text := range []string{terminal, c.Sentence(), c.Detail(Style{}, 1)} {
		for _, part := range parts {
			if !strings.Contains(text, part) {
				t.Errorf("%q is not in:\n%s", part, text)
			}
		}
	}
}

func TestFailedTestsAreCountedByTheMainBug(t *testing.T) {
	wantAll(t, failedTests(39), "39 tests failed, one cause: TypeError at query.ts:65", "case 0.0 and 38 more")
	wantAll(t, failedTests(3, 2, 1, 1), "7 tests failed, 3 from one cause", "bug 1", "case 1.0 and 1 more", "bug 2")
	if text := failedTests(1).Sentence(); !strings.Contains(text, "(case 0.0)") || strings.Contains(text, "cause") {
		t.Errorf("one test: %s", text)
	}
	partly := failedTests(3)
	partly.TestsFailed = 5
	wantAll(t, partly, "5 tests failed, 3 from one cause")
	wantAll(t, failedTests(100, 1), "101 tests failed, at least 100 from one cause")
	if text := failedTests(1, 1, 1).Sentence(); !strings.Contains(text, "; 3 tests failed;") || strings.Contains(text, "cause") {
		t.Errorf("tests that fail in different ways may have one cause: %s", text)
	}
}

func TestATestThatOnlyFailedIsNotSaidToFailAsBefore(t *testing.T) {
	c := failedTests(1, 1)
	c.ErrorName, c.Message, c.Location, c.Snippet = "", "dump failed", "", "dump failed"
	c.Failures[0] = tombstone.Bug{Message: c.Message, Tests: []string{"dump"}}
	c.Status = runlog.Status{State: runlog.Regressed, LastFix: &runlog.Fix{Files: []string{"src/value.c"}}}
	c.Others[0] = Failure{Bug: tombstone.Bug{Message: "load timed out", Tests: []string{"load"}}, Status: c.Status}
	c.Fix = knownfix.Fix{Text: "Free it once.", Path: "a.md", Match: knownfix.Exact}
	wantAll(t, c, "(for an earlier failure of this test)", "Free it once.", "this test has failed before, maybe for another reason", "value.c", "load timed out")
	if text := c.Sentence(); strings.Contains(text, "regressed") || strings.Count(text, "dump") != 1 || strings.Count(text, "load") != 1 {
		t.Error(text)
	}
}

func TestALessonIsGivenOnce(t *testing.T) {
	c := failedTests(1, 1, 1, 1)
	c.Fix = knownfix.Fix{Text: "Guard it.", Path: "a.md", Match: knownfix.Exact}
	c.Others[0].Fix = knownfix.Fix{Text: "Guard it.", Path: "a.md", Match: knownfix.Similar}
	c.Others[1].Fix = c.Others[0].Fix
	c.Others[2].Fix = knownfix.Fix{Text: "Seed the clock.", Path: "b.md", Match: knownfix.Exact}
	for _, text := range []string{c.Terminal(Style{}), c.Sentence()} {
		if strings.Count(text, "Guard it.") != 1 || !strings.Contains(text, "Seed the clock.") {
			t.Error(text)
		}
	}
}

func TestAKnownFixForAnyFailureIsShown(t *testing.T) {
	c := failedTests(3, 2, 1, 1, 1)
	c.Fix = knownfix.Fix{Text: "Guard it.", Path: "a.md", Match: knownfix.Exact}
	c.Others[3].Fix = knownfix.Fix{Text: "Seed the clock.", Path: "b.md", Match: knownfix.Similar}
	c.Causes = []tombstone.ChainedError{{Message: "root"}}
	wantAll(t, c, "Guard it.", "bug 4", "(similar) Seed the clock.")
}

func TestAHangShowsTheFailuresBeforeIt(t *testing.T) {
	c := failedTests(0, 2)
	c.Cause, c.ErrorName, c.Message, c.Location, c.Failures[0].Weak = tombstone.CauseStall, "", "no output for 5s", "", true
	wantAll(t, c, "2 tests failed before that", "bug 1")
}

func TestASilentCrashIsNotSaidToHaveRegressed(t *testing.T) {
	c := failedTests(0)
	c.ErrorName, c.Message, c.Location = "", "Aborted", ""
	c.Failures[0] = tombstone.Bug{Message: c.Message, Weak: true}
	c.Status = runlog.Status{State: runlog.Regressed, LastFix: &runlog.Fix{Files: []string{"parser.c"}}}
	wantAll(t, c, "this command has ended like this before, maybe for another reason", "parser.c")
	if text := c.Sentence(); strings.Contains(text, "regressed") {
		t.Error(text)
	}
}

func TestATitleThatOpensTheErrorIsNotRepeated(t *testing.T) {
	for test, want := range map[string]int{"Failed test 'adds up'": 1, "Failed": 2} {
		c := failedTests(1)
		c.ErrorName, c.Message, c.Snippet = "", "Failed test 'adds up'", "# Failed test"
		c.Failures[0] = tombstone.Bug{Message: c.Message, Location: c.Location, Tests: []string{test}}
		if text := c.Sentence(); strings.Count(text, test) != want {
			t.Errorf("want %q %d times in: %s", test, want, text)
		}
	}
}
