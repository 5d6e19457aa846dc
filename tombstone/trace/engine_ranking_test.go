package trace

import (
	"fmt"
	"strings"
	"testing"
)

// headlineOf returns "name|message|location" for output in one pipe.
func headlineOf(output string) string {
	d := Diagnose(recording{Cwd: "/src", ExitCode: 1}.through(output))
	return d.ErrorName + "|" + d.Message + "|" + d.Location
}

type headlineCase struct{ name, output, want string }

func checkHeadlines(t *testing.T, cases []headlineCase) {
	t.Helper()
	for _, c := range cases {
		if got := headlineOf(c.output); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

const nothingFound = "|exited with status 1|"

func TestAnEpilogueIsNeverTheError(t *testing.T) {
	for _, epilogue := range []string{
		"Tests:       1 failed, 216 passed, 217 total",
		"Tests: 59, Assertions: 139, Failures: 7, Skipped: 1.",
		"passed 75, failed 8, total 83",
		"# tests 11\n# pass  7\n# fail  4",
		"✖ 3 problems (3 errors, 0 warnings)",
		"Status: 1 ERROR, 1 NOTE",
		"[ERROR] Found 1 error",
		"Error: the spell checker found 4 failures!",
		"You have 3 Checkstyle violations.",
		"Firefox 115.0 (Linux x86_64): Executed 3 of 220 (1 FAILED) (0.1 secs / 0.1 secs)",
		"BUILD FAILED in 4s",
		"** TEST FAILED **",
		"FAILURES!",
		"Makefile:6: recipe for target 'gen' failed",
		" NX   Running target build for 2 projects failed",
		"Ok:       1\nFail:     1",
		"# FAIL:  1\n# ERROR: 0",
		"error: build failed",
		"The build failed. Please fix the build errors and run again.",
		`Warning: Task "lint:css" failed. Use --force to continue.`,
		"[error] Total time: 15 s, completed Jul 29, 2026 9:43:34 PM",
		"real\t8m11.955s",
		"make: *** [Makefile:6: gen] Error 3",
		"*** Error code 1",
		"npm ERR! Test failed.  See above for more details.",
		`ERROR: "docs" exited with 1.`,
		"error Command failed with exit code 3.\ninfo Visit https://example.com/docs for documentation about this command.",
		"Error: Process completed with exit code 1.",
		"Job ./setup returned a non-zero code: 2",
		"[12:00:01] 'styles' errored after 36 s",
		"Try 'shop --help' for more information.",
	} {
		checkHeadlines(t, []headlineCase{
			{epilogue + ", alone", epilogue, nothingFound},
			{epilogue + ", after an error", "  the price list is out of date\n" + epilogue, "|the price list is out of date|"},
		})
	}
}

func TestAnErrorMayHaveTheWordsOfAnEpilogue(t *testing.T) {
	for _, message := range []string{
		"no tests found",
		"upload failed after 3 attempts",
		"3 rows failed validation",
		"got a 404 error from the till",
		"request failed: status 503",
		"cannot apply migration: exit status 1",
		"hook exited with code 1: permission denied",
		"shard 3 failed",
	} {
		checkHeadlines(t, []headlineCase{{message, "error: " + message, "|" + message + "|"}})
	}
}

func TestAPlaceIsReadInAnyUsualLayout(t *testing.T) {
	for _, layout := range []string{
		"doc/a.md:3:line is too wide",
		"doc/a.md:3:7: line is too wide",
		"doc/a.md:3:7 line is too wide",
		"doc/a.md: 3: line is too wide",
		"doc/a.md:3.7-9: line is too wide",
		"doc/a.md:3::error: line is too wide",
		"    doc/a.md:3:7: line is too wide",
		"doc/a.md(3, 7) Error: line is too wide",
		"ERROR: doc/a.md[3, 7]: line is too wide",
		"[ERROR] doc/a.md:3:7: line is too wide",
		"doc/a.md: line 3, col 7, line is too wide",
		"doc/a.md:3:7:\n    line is too wide",
		"doc/a.md:3:7:\n\n    3 | some text\n      |      ^\nError: line is too wide",
		"File \"doc/a.md\", line 3, characters 7-9:\nError: line is too wide",
		"In doc/a.md line 3:\nsome text\n     ^-- line is too wide",
		"line is too wide\n  --> doc/a.md:3:7",
		"✘ [ERROR] line is too wide\n\n    doc/a.md:3:7:",
		"doc/a.md\n  3:7  ✖  line is too wide",
		"doc/a.md\n  3:7-3:9  warning  line is too wide\n\n⚠ 1 warning",
		"FILE: doc/a.md\n--------\n 3 | ERROR | line is too wide",
	} {
		checkHeadlines(t, []headlineCase{{layout, "cannot find a config, so the defaults apply\nchecking\n" + layout + "\nDone in 2s.\n", "|line is too wide|doc/a.md:3"}})
	}
	checkHeadlines(t, []headlineCase{
		{"a drive", `C:\src\a.md:3:7: line is too wide`, `|line is too wide|C:\src\a.md:3`},
		{"a host", "db.example.com:5432: connection refused", "|db.example.com:5432: connection refused|"},
		{"a logger's caller", "12:00:01 ERROR main.go:9 no port", "|main.go:9 no port|"},
	})
}

func TestLinesAreRanked(t *testing.T) {
	const logged = "TypeError: no cache\n    at warm (/src/cache.js:2:3)\n"
	work := strings.Repeat("bundled a chunk\n", 150)
	checkHeadlines(t, []headlineCase{
		{"the first of a run", "error: no table carts\nerror: no table tills\nerror: no table rows", "|no table carts|"},
		{"the first of a run with details", "a.sh:1: one is wrong\n  quoted\n\nb.sh:2: two is wrong\n2 problems", "|one is wrong|a.sh:1"},
		{"the first of a list of sentences", "a.txt has the wrong indent\nb.txt has the wrong indent", "|a.txt has the wrong indent|"},
		{"a log that went on", "12:00:01 ERROR cache is cold\n12:00:02 INFO serving\n12:00:03 ERROR disk is full", "|disk is full|"},
		{"an error over a later warning", "error: no table carts\na.c:1:1: warning: unused variable", "|no table carts|"},
		{"a warning that is blamed", "WARNING - link to gone.md is dead\nAborted with 1 warnings in strict mode!", "|link to gone.md is dead|"},
		{"a warning that is not", "WARNING - link to gone.md is dead\n", nothingFound},
		{"a list under a heading", "Problems:\n  301 https://example.com/a\n  301 https://example.com/b\nWrote a report", "|301 https://example.com/a|"},
		{"the child, not its launcher", "cp: cannot stat 'a'\nERROR: cp a b (exited with code 1)\nERROR: lint: commands failed", "|cp: cannot stat 'a'|"},
		{"a name with an error word", "  Compiling quick-error v1.2.3\n  Compiling failure v0.1.8\n  src/errors.rs", nothingFound},
		{"an early trace and a late error", logged + work + "12:00:09 ERROR disk is full", "|disk is full|"},
		{"an early trace and nothing else", logged + work, "TypeError|no cache|/src/cache.js:2"},
		{"a trace from a test that passed", logged + "  ✓ warms up\n  ✓ sums\nthe bundle exceeds 100 kB", "|the bundle exceeds 100 kB|"},
		{"a crash that a test provoked", nodeCrash + "  ✓ dies\n\n  1 passing\n\na.css:3:1: unknown unit", "|unknown unit|a.css:3"},
		{"a crash before later errors", nodeCrash + "error: cannot flush metrics", "TypeError|item is undefined|/src/cart.js:3"},
		{"a formatter's diff", "diff --git a/go.mod b/go.mod\n--- a/go.mod\n+++ b/go.mod\n@@ -1 +1 @@\n-a\n+error: b\n", "|diff --git a/go.mod b/go.mod|"},
		{"help text", "no option -j\nUsage:\n  till [options]\n\nOptions:\n  -k  Do not stop when a sale fails\n", "|no option -j|"},
		{"an exception that is a tally", "a.yml: cannot parse\nrake aborted!\nFailed 1 tests!\n/src/Rakefile:2:in `block'", "|a.yml: cannot parse|"},
		{"a number in a test's name", "Failures:\n\ttest72 FAILED\nTEST FAILURE", "|test72 FAILED|"},
		{"a Go test's log without a place", "--- FAIL: TestSum (0.00s)\n\tError:\t\tShould be true\nFAIL", "|Should be true|"},
		{"an exception with a number", "KeyError: 12", "KeyError|12|"},
		{"an error that introduces another", "configure: error: in '/src':\nconfigure: error: no C compiler", "|no C compiler|"},
		{"a level that ends a line", "prices ... ERROR\n\nStatus: 1 ERROR, 1 NOTE", "|prices ... ERROR|"},
		{"a level that begins a sentence", "ERROR in the second act", "|ERROR in the second act|"},
	})
}

func TestFailedTestsOfAnUnknownRunner(t *testing.T) {
	passes := strings.Repeat("cart/empty        PASS\n", 2000)
	checkHeadlines(t, []headlineCase{
		{"among passes", passes + "cart/adds         FAIL\n" + passes + "4000 passed, 1 failed", "|cart/adds FAIL|"},
		{"explained below", "  [-] adds 5ms\n    Expected 3, but got 2.\n  [+] empties 1ms\nPassed: 1, Failed: 1", "|Expected 3, but got 2.|"},
		{"explained above", "ok: PASS\ncart.t:4: sum is off\nadds: FAIL\n1 of 2 tests failed", "|sum is off|cart.t:4"},
		{"listed, then explained", "  ✗ adds\n  ✓ empties\n\nFailures:\n1) adds\n   the sum should be 3\n\n2 specs, 1 failure", "|the sum should be 3|"},
		{
			"over the errors that other tests print", "FAIL adds\n  the sum should be 3\nPASS logs\nTypeError: noise\n    at f (/src/a.js:1:1)\nerror: more noise\n2 tests, 1 failure",
			"|the sum should be 3|",
		},
	})
	d := Diagnose(exited("FAIL adds (3ms)\n  the sum should be 3\nFAIL empties (1ms)\n  the cart should be empty\n2 tests, 2 failures"))
	if d.TestsFailed != 2 || len(d.Others) != 1 || strings.Join(append(d.Tests, d.Others[0].Tests...), " ") != "adds empties" {
		t.Errorf("got %+v", d)
	}
}

func TestALintersListIsTakenFromStdout(t *testing.T) {
	f := exited("npm error Lifecycle script `lint` failed with error:\nnpm error code 1\n")
	f.Stdout = "\n  /src/cart.js:4:7: 'total' is never used.\n"
	if d := Diagnose(f); d.Message != "'total' is never used." || d.Location != "/src/cart.js:4" {
		t.Errorf("got %+v", d)
	}
}

func TestAChildsCrashIsTheError(t *testing.T) {
	for output, want := range map[string]string{
		"make: *** [Makefile:2: test] Segmentation fault (core dumped)":      "Segmentation fault (core dumped)",
		"Segmentation fault\nmake: *** [Makefile:2: test] Error 139":         "Segmentation fault",
		"./t.sh: line 3:  4711 Bus error               (core dumped) ./till": "Bus error: ./till",
		"Illegal instruction: 4": "Illegal instruction: 4",
	} {
		f := exited("Till 1.7, which cannot be beaten\nerror: no config, so the defaults apply\n" + output)
		if d := Diagnose(f); d.Message != want || !Weak(f, d) {
			t.Errorf("%s: got %q, weak %v", output, d.Message, Weak(f, d))
		}
	}
	checkHeadlines(t, []headlineCase{{"a program says why it aborts", "error: ring is full\nAborted (core dumped)", "|ring is full|"}})
}

func TestAFailedChildIsTheCause(t *testing.T) {
	const (
		child  = "cp: cannot stat 'a': No such file or directory"
		frames = "    at checkExecSyncError (node:child_process:891:11)\n    at run (/src/job.js:3:9)\n\nNode.js v20.20.2\n"
		raised = "Traceback (most recent call last):\n  File \"/src/job.py\", line 3, in <module>\n" +
			"subprocess.CalledProcessError: Command 'step' returned non-zero exit status 1.\n"
	)
	for _, c := range []struct{ name, output, message, cause string }{
		{"execSync quotes it", "Error: Command failed: step\n" + child + "\n\n" + frames, "Command failed: step", child},
		{"execSync let it through", child + "\nError: Command failed: step\n" + frames, "Command failed: step", child},
		{"subprocess.run", child + "\n" + raised, "Command 'step' returned non-zero exit status 1.", child},
		{"a child that crashed", traceback + raised, "Command 'step' returned non-zero exit status 1.", "'EUR'"},
		{"a silent child", "making the archive\n" + raised, "Command 'step' returned non-zero exit status 1.", ""},
	} {
		d, cause := Diagnose(exited(c.output)), ""
		if len(d.Causes) > 0 {
			cause = d.Causes[0].Message
		}
		if d.Message != c.message || cause != c.cause {
			t.Errorf("%s: got %q because of %q", c.name, d.Message, cause)
		}
	}
	const relayed = "Error: Process exited with code: 2\n    at onExit (/src/build.js:5:9)\n"
	checkHeadlines(t, []headlineCase{
		{"a build script relays a status", child + "\n" + relayed, "|" + child + "|"},
		{"and its child was silent", relayed, "Error|Process exited with code: 2|/src/build.js:5"},
	})
}

func TestEveryMochaFailureIsRead(t *testing.T) {
	d := Diagnose(exited("  2 failing\n\n  1) cart\n       adds:\n     TypeError: no price\n      at sum (/src/cart.js:1:1)\n\n" +
		"  2) cart\n       empties:\n     RangeError: no row\n      at clear (/src/cart.js:9:1)\n"))
	if d.Message != "no price" || len(d.Others) != 1 || d.Others[0].Message != "no row" || d.Others[0].Tests[0] != "cart empties" {
		t.Errorf("got %+v", d)
	}
}

func TestARunThatWasCutShortKeepsItsFailedTests(t *testing.T) {
	const interrupt = "Traceback (most recent call last):\n  File \"/src/t.py\", line 9, in <module>\nKeyboardInterrupt\n"
	for output, want := range map[string]int{
		"test_a (t.Cart.test_a) ... FAIL\ntest_b (t.Cart.test_b) ... ERROR\ntest_c (t.Cart.test_c) ... ": 2,
		"test_a (t.Cart.test_a) ... FAIL\n" + interrupt:                                                  1,
		"t/a.py::test_a FAILED   [ 50%]\nt/a.py::test_b ":                                                1,
		"test_a.py .F.": 1,
		"  cart\n    ✔ empties\n    1) adds\n    2) sums\n":                        2,
		"✖ adds (2.1ms)\n  TypeError: no price\n      at sum (/src/cart.js:1:1)\n": 1,
		"reaching the cache ... FAILED\nserving\n":                                 0,
	} {
		for _, f := range []Failure{{Cause: "timeout", ExitCode: 124}, {Cause: "signal", Signal: "SIGINT"}} {
			f.Combined = output
			if d := Diagnose(f); d.TestsFailed != want || f.Cause == "timeout" && len(d.Others) < want {
				t.Errorf("%s, %q: %d tests failed, with %d bugs", f.Cause, output, d.TestsFailed, len(d.Others))
			}
		}
	}
}

func TestNumberedProgressIsNotTheError(t *testing.T) {
	lines := func(count int) (text string) {
		for n := range count {
			text += fmt.Sprintf("copied file %d of the set\n", n)
		}
		return text
	}
	checkHeadlines(t, []headlineCase{
		{"alone", lines(200), nothingFound},
		{"then a complaint", lines(200) + "the disk went away\n", "|the disk went away|"},
		{"a short list", "line 3 has tabs\nline 8 has tabs\nline 9 has tabs\n", "|line 9 has tabs|"},
	})
}

func TestWithoutAStatusWhatAPassPrintsIsNoError(t *testing.T) {
	const warning = "cart.c:17:9: warning: ignoring return value of 'write' [-Wunused-result]\n"
	for output, isError := range map[string]bool{
		warning:                               false,
		warning + "make: *** [all] Error 1\n": true,
		"ERROR cannot reach db\n":             true,
	} {
		if d := Diagnose(Failure{Cause: "logged", Combined: output}); d.Found != isError {
			t.Errorf("got %q from:\n%s", d.Message, output)
		}
	}
}

func TestNodesDiffCompletesItsAssertion(t *testing.T) {
	checkHeadlines(t, []headlineCase{{"under Mocha", `  0 passing (4ms)
  1 failing

  1) cart
       has a label:
      AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:
+ actual - expected

+ 'Three apples, loose'
- 'Three apples, boxed'
      + expected - actual

      at Context.<anonymous> (test/cart.js:8:5)
`, "AssertionError|Expected values to be strictly equal: Expected: 'Three apples, boxed', Received: 'Three apples, loose'|test/cart.js:8"}})
}
