package tombstone

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fatal-guard/fatal-guard/tombstone/trace"
)

const nodeCrash = `/app/cart.js:12
  return order.total();
               ^

TypeError: order.total is not a function
    at checkout (/app/cart.js:12:16)
    at Object.<anonymous> (/app/index.js:4:1)
    at Module._compile (node:internal/modules/cjs/loader:1521:14)

Node.js v20.20.2
`

var ended = time.Date(2026, 3, 14, 10, 26, 53, 120_999_999, time.FixedZone("", 3600))

func capture(text string) *trace.Capture { return &trace.Capture{Tail: text, Lines: 100} }

func failedRun(stderr string) Run {
	return Run{
		Argv: []string{"node", "index.js"}, Cwd: "/app", PID: 42, ExitCode: 1,
		Started: ended.Add(-1500 * time.Millisecond), Ended: ended, Stderr: capture(stderr),
	}
}

func TestBuildNamesTheError(t *testing.T) {
	run := failedRun(nodeCrash)
	run.Env = []string{"MISAKANET_NODE_ID=old", "MISAKANET_NODE_ID=node-7", "LICENCE=never-printed"}
	run.Restart = 2
	run.Resources = &Resources{PeakRSSMB: 41.5}
	stone := Build(run)
	for _, want := range []string{
		`"reason":"process_crash","cause":"exit","timestamp":"2026-03-14T09:26:53.120Z","pid":42,"elapsed_s":1.5,"exit_code":1,"signal":null`,
		`"errorName":"TypeError","message":"order.total is not a function"`, `cart.js:12"`,
		`"runtime":"node","command":"node index.js"`, `"node_id":"node-7","peak_rss_mb":41.5`,
	} {
		if !strings.Contains(string(stone.Line()), want) {
			t.Errorf("no %s in %s", want, stone.Line())
		}
	}
	if stone.Output.Stderr.Text != nodeCrash || stone.Output.Stderr.Truncated || stone.Context.Restart != 2 || len(stone.Frames) != 3 {
		t.Errorf("got %s", stone.JSON())
	}
	if strings.Contains(string(stone.JSON()), "never-printed") {
		t.Error("the environment was stored")
	}
}

func TestDescribeKnowsNothingOfThisMachine(t *testing.T) {
	described, built := Describe(failedRun(nodeCrash)), Build(failedRun(nodeCrash))
	built.ID, built.Host, built.Context = "", "", nil
	if !reflect.DeepEqual(described, built) {
		t.Errorf("got %s\nwant %s", described.JSON(), built.JSON())
	}
}

func TestNoFieldKeepsASecret(t *testing.T) {
	known, custom := "kelomi"+"Z8qw7Tr4", "ACME-90210"
	token := "ghp_" + strings.Repeat("a1B2c3", 6)
	for _, secret := range []string{known, custom, token[:9] + "\x1b[1m" + token[9:], "named-by-flag"} {
		crash := fmt.Sprintf("Traceback (most recent call last):\n  File \"/app/%[1]s/a.py\", line 1, in %[1]s\nOSError: %[1]s\n\n"+
			"The above exception was the direct cause of the following exception:\n\n"+
			"Traceback (most recent call last):\n  File \"/app/%[1]s/b.py\", line 2, in run\nValueError: %[1]s\n", secret)
		newRun := func() Run {
			return Run{
				Argv: []string{"/bin/" + secret, secret}, Cwd: "/app/" + secret, Ended: ended, ExitCode: 1,
				Env:    []string{"API_TOKEN=" + known, "PLAIN=named-by-flag", "CI_JOB_URL=https://example.com/" + secret, "MISAKANET_NODE_ID=" + secret},
				Stderr: &trace.Capture{Earlier: []string{crash}, Tail: crash}, Stdout: capture(crash),
				Resources: &Resources{
					Processes: []Process{{Command: "sh " + secret}},
					OOM:       &OOM{Evidence: secret}, Exhausted: []Exhaustion{{Detail: secret}},
				},
				Redact: []*regexp.Regexp{regexp.MustCompile(`ACME-\d+`)}, RedactEnv: []string{"PLAIN"},
			}
		}
		run := newRun()
		plain := Build(run)
		if !reflect.DeepEqual(run, newRun()) {
			t.Error("Build changed the run")
		}
		run.Cause, run.Summary = CauseStart, "could not start "+secret
		for _, stone := range []*Tombstone{plain, Build(run)} {
			if text := string(stone.JSON()); strings.Contains(text, secret[len(secret)-8:]) || !strings.Contains(stone.Message, "[REDACTED:") {
				t.Errorf("%q: %s", secret, text)
			}
		}
	}
}

func TestACutNeverLeavesPartOfASecret(t *testing.T) {
	token := "ghp_" + strings.Repeat("Zq9", 12)
	for padding := range 45 {
		text := "Error: " + strings.Repeat(".", padding) + strings.Repeat(" "+token, 600) + strings.Repeat(".", padding)
		run := failedRun(text)
		run.Argv = []string{"app", text}
		if got := string(Build(run).JSON()); strings.Contains(got, "Zq9") {
			t.Fatalf("with %d dots: %s", padding, got)
		}
	}
}

func TestTheRecordersCutLeavesNoValueWithoutItsLabel(t *testing.T) {
	for padding := range 13 {
		recorder := trace.NewRecorder(100)
		fmt.Fprint(recorder, strings.Repeat("Bearer "+strings.Repeat("Zq9", 40)+" ", 3000), strings.Repeat(".", padding*10))
		run := failedRun("")
		run.Stderr = recorder.Capture()
		if got := string(Build(run).JSON()); strings.Contains(got, "Zq9") {
			t.Fatalf("with padding %d: %.2000s", padding, got)
		}
	}
}

func TestEscapesInAJSONLogLineStayOut(t *testing.T) {
	stone := Build(failedRun(`{"level":"fatal","msg":"Error: \u001b]0;title\u0007bad\u202e input"}` + "\n"))
	if strings.ContainsAny(stone.Message+stone.Snippet, "\x1b\a\u202e") || !strings.Contains(stone.StackSnippet, "bad") {
		t.Errorf("got %q and %q", stone.Message, stone.Snippet)
	}
}

func TestStdoutEntersOnlyAsAFailureReport(t *testing.T) {
	run := failedRun("")
	run.Stdout = capture("INSERT INTO people VALUES ('Ada');\n")
	if stone := Build(run); strings.Contains(string(stone.JSON()), "Ada") || stone.Output.Stdout != nil {
		t.Errorf("data was kept: %s", stone.JSON())
	}
	run.Stdout = capture("INSERT INTO people VALUES ('Ada');\n" + strings.Repeat("1\n", 20) + nodeCrash)
	stone := Build(run)
	if strings.Contains(string(stone.JSON()), "Ada") || !strings.Contains(stone.StackSnippet, "TypeError") || !stone.Output.Stdout.Truncated {
		t.Errorf("got %s", stone.JSON())
	}
}

func TestLastLines(t *testing.T) {
	for _, c := range []struct {
		text  string
		lines int
		want  string
	}{
		{"", 2, ""},
		{"a\nb\n", 2, "a\nb\n"},
		{"a\nb\nc\n", 2, "b\nc\n"},
		{"a\nb\nc", 1, "c"},
		{"\na\n\n\n", 1, "a\n\n\n"},
		{"a\nb\n", 1 << 30, "a\nb\n"},
		{strings.Repeat("日", 9000), 1, "…" + strings.Repeat("日", leastTailBytes/3-1)},
	} {
		if got := lastLines(c.text, c.lines); got.Text != c.want || got.Truncated != (c.want != c.text) {
			t.Errorf("lastLines(%.20q, %d) = %.20q, %v", c.text, c.lines, got.Text, got.Truncated)
		}
	}
}

func TestErrorFoundInBothSizes(t *testing.T) {
	killed := failedRun("")
	killed.Signal = "SIGKILL"
	for i, c := range []struct {
		run  Run
		want bool
	}{{failedRun(nodeCrash), true}, {failedRun("fatal: not a git repository\n"), true}, {killed, true}, {failedRun(""), false}} {
		full := Build(c.run)
		line, err := Decode(full.Line())
		if err != nil || full.ErrorFound() != c.want || line.ErrorFound() != c.want {
			t.Errorf("case %d: want %v of %s (%v)", i, c.want, full.Line(), err)
		}
	}
}

func TestSummaryBecomesTheMessage(t *testing.T) {
	run := failedRun("waiting\n")
	run.Cause, run.Signal, run.Summary = CauseTimeout, "SIGTERM", "timed out after 50ms"
	if stone := Build(run); stone.Headline() != run.Summary || stone.Reason != "killed_by_SIGTERM" {
		t.Errorf("got %s", stone.Line())
	}
}

func TestExitCodeFitsAByte(t *testing.T) {
	for status, want := range map[int]int{255: 255, 256: 255, -1: 255, -1073741819: 5} {
		if got := Describe(Run{ExitCode: status}).ExitCode; got != want {
			t.Errorf("status %d became %d, want %d", status, got, want)
		}
	}
}

func TestCommandIsQuoted(t *testing.T) {
	got := Describe(Run{Argv: []string{"a=b", "", "it's", "$HOME", "é", "--n=1", "--token=" + "h7" + "Kq92Lm"}}).Command
	if want := `'a=b' '' 'it'\''s' '$HOME' é --n=1 '--token=[REDACTED:token]'`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestHugeCommandLineIsBounded(t *testing.T) {
	stone := Describe(Run{Argv: slices.Repeat([]string{strings.Repeat("x", 500)}, 2000)})
	if len(stone.JSON()) > 2*maxArgvBytes || stone.Argv[len(stone.Argv)-1] != "…" {
		t.Errorf("%d bytes, %d arguments", len(stone.JSON()), len(stone.Argv))
	}
}

func TestIDsAreUniqueAndSortByTime(t *testing.T) {
	seen, previous := map[string]bool{}, ""
	for step := time.Microsecond; step < 50*365*24*time.Hour; step *= 2 {
		id := newID(ended.Add(step))
		if id <= previous || step > 10*time.Second && id[:6] == previous[:6] {
			t.Errorf("%s follows %s", id, previous)
		}
		previous = id
	}
	for range 10_000 {
		seen[newID(ended)] = true
	}
	if len(seen) != 10_000 {
		t.Errorf("%d ids for 10,000 crashes at one instant", len(seen))
	}
}

func BenchmarkBuild(b *testing.B) {
	run := failedRun(nodeCrash)
	for b.Loop() {
		stone := Build(run)
		stone.Line()
		stone.JSON()
	}
}

func TestSecretLabelledInOneStreamGoesFromTheOther(t *testing.T) {
	const secret = "q7Zp" + "4Lw9Xv2R" + "t8Mb5Kd3"
	built := Build(Run{
		Argv: []string{"deploy"}, ExitCode: 1,
		Stdout: &trace.Capture{Tail: "using token=" + secret + "\n", Lines: 100},
		Stderr: &trace.Capture{Tail: "error: " + secret + " was refused\n", Lines: 100},
	})
	if text := string(built.JSON()); strings.Contains(text, secret) || !strings.Contains(text, "was refused") {
		t.Errorf("got %s", text)
	}
}
