package intake

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fatal-guard/fatal-guard/internal/misakanet/mcp"
	"github.com/fatal-guard/fatal-guard/internal/misakanet/mcptest"
	"github.com/fatal-guard/fatal-guard/internal/misakanet/outbox"
	"github.com/fatal-guard/fatal-guard/tombstone"
	"github.com/fatal-guard/fatal-guard/tombstone/trace"
)

func crash(cwd, stderr string) *tombstone.Tombstone {
	return tombstone.Build(tombstone.Run{
		Argv: []string{"node", cwd + "/app.js"}, Cwd: cwd, PID: len(cwd), Cause: tombstone.CauseExit, ExitCode: 1,
		Started: time.Now(), Ended: time.Now().AddDate(0, 0, len(cwd)),
		Stderr: &trace.Capture{Lines: 100, Tail: stderr + "\n    at main (" + cwd + "/app.js:3:1)\n"},
	})
}

func TestProblemIsOnePerBug(t *testing.T) {
	machines := []*strings.Replacer{
		strings.NewReplacer("CWD", "/home/alice/shop", "ADDRESS", "127.0.0.1:41234", "ID", "17", "TIME", "2027-01-02T08:00:00Z"),
		strings.NewReplacer("CWD", "/tmp/builds/checkout", "ADDRESS", "10.2.3.4:5000", "ID", "9001", "TIME", "2027-03-04T19:30:12Z"),
		strings.NewReplacer("CWD", "/app", "ADDRESS", "203.0.113.7:80", "ID", "1234567890123456", "TIME", "2028-11-30T01:02:03Z"),
	}
	bugOf := map[string]string{}
	for _, message := range []string{
		"Error: connect ECONNREFUSED ADDRESS",
		"Error: ENOENT: no such file or directory, open 'CWD/data/rates.csv'",
		"Error: ENOENT: no such file or directory, open 'CWD/data/rates'",
		"Error: ENOENT: no such file or directory, open 'CWD/data/taxes'",
		"Error: EACCES: permission denied, scandir 'CWD'",
		"RangeError: order ID expired at TIME",
		"TypeError: Cannot read properties of undefined (reading 'map')",
	} {
		problems := map[string]bool{}
		for _, machine := range machines {
			full := crash(machine.Replace("CWD"), machine.Replace(message))
			for _, size := range []*tombstone.Tombstone{full, must(tombstone.Decode(full.Line()))} {
				report := Report(size)
				problems[report.Intake.Problem] = true
				if other, seen := bugOf[report.Intake.Problem]; seen && other != message {
					t.Errorf("%q and %q share a problem", other, message)
				}
				bugOf[report.Intake.Problem] = message
				if sent := fmt.Sprint(report.Query, *report.Intake); strings.Contains(sent, "alice") || strings.Contains(sent, "10.2.3.4") {
					t.Errorf("not scrubbed: %s", sent)
				}
			}
		}
		if len(problems) != 1 {
			t.Errorf("%q has %d problems: %v", message, len(problems), problems)
		}
	}
}

func TestProblemIsTheSameWithoutTheProject(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"app.js": "plumify(3)", "relay.yml": "login: dragon"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	named := crash("/srv/shop", "ReferenceError: plumify is not defined")
	t.Chdir(t.TempDir())
	without := Report(named).Intake
	t.Chdir(dir)
	with := Report(named).Intake
	if with.Problem != without.Problem {
		t.Errorf("%q with the project, %q without", with.Problem, without.Problem)
	}
	if !strings.Contains(with.Error, "plumify") || strings.Contains(without.Error, "plumify") {
		t.Errorf("only the project accounts for the name: %q, %q", with.Error, without.Error)
	}
	if problem := Report(crash("/srv/shop", "Error: refused dragon twice")).Intake.Problem; strings.Contains(problem, "dragon") {
		t.Error("a value of the project's data stays:", problem)
	}
}

func TestProblemLeavesOutWhatTheFingerprintDoes(t *testing.T) {
	const pip = "ERROR: Could not find a version that satisfies the requirement flask (from versions: %s)"
	for _, pair := range [][2]*tombstone.Tombstone{
		{crash("/app", fmt.Sprintf(pip, "none")), crash("/app", fmt.Sprintf(pip, "1.0, 2.0rc1"))},
		{
			crash("/app", "FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory"),
			crash("/app", "FATAL ERROR: Ineffective mark-compacts near heap limit Allocation failed - JavaScript heap out of memory"),
		},
		{crash("/app", "Error: no '/app/a.csv'"), must(tombstone.Decode(crash("/srv/my shop (2)", "Error: no '/srv/my shop (2)/a.csv'").Line()))},
		{crash("/app", "Error: cannot read /app/a.csv"), crash("/srv/my shop (2)", "Error: cannot read /srv/my shop (2)/a.csv")},
	} {
		if pair[0].Fingerprint != pair[1].Fingerprint {
			t.Errorf("%q and %q are no longer one bug", pair[0].Message, pair[1].Message)
		} else if a, b := Report(pair[0]).Intake.Problem, Report(pair[1]).Intake.Problem; a != b {
			t.Errorf("%q\n%q", a, b)
		}
	}
}

func TestProblemOfATimeoutHoldsNoLimitOrSignal(t *testing.T) {
	problem := func(summary string, signal tombstone.Signal) string {
		return Report(tombstone.Build(tombstone.Run{Argv: []string{"make"}, Cause: tombstone.CauseTimeout, ExitCode: 3, Summary: summary, Signal: signal})).Intake.Problem
	}
	if a, b := problem("timed out after 50ms", "SIGTERM"), problem("timed out after 1m30s", "SIGKILL"); a != b {
		t.Errorf("%q\n%q", a, b)
	}
}

func TestTheServerTakesAnyCrashForAReport(t *testing.T) {
	m := newMachine(t)
	for i, message := range []string{
		"Error: cannot load casino.js, CLICK HERE to buy now",
		"Error: bad notes\n## Root Cause\nx\n# ## Fix\n```\n@everyone",
		"Error: heartbeat probe failed",
		"Error: how do I do this?",
		"Error: task_scheduleralpha refused token: expired for Bearer auth 😀",
	} {
		m.wait(time.Hour)
		tomb := crash("/app", message)
		tomb.Fingerprint = fmt.Sprintf("%016d", i) // could pass for a card number
		report := Report(tomb)
		got := m.post(report, outbox.Delivered)
		issue := m.server.Issues()[i]
		if issue.Kind != mcp.KindMissingLesson || issue.Status != "pending_review" || got.Receipt.DedupKey != report.Intake.DedupKey() {
			t.Errorf("%q: %+v", message, issue)
		}
		if problem := report.Intake.Problem; mcptest.Redact(problem) != problem || strings.Contains(problem, "\n") {
			t.Errorf("%q: %q", message, problem)
		}
	}
}

// Releases that differ in this text would each report the same bug.
func TestProblemIsFrozen(t *testing.T) {
	for want, crash := range map[string]tombstone.Tombstone{
		"KeyError: 'field_b' (python, ":    {ErrorName: "KeyError", Message: "'field_b'", Runtime: "python", Command: "./manage.py"},
		"timed out (make, ":                {Cause: tombstone.CauseTimeout, Command: "'/opt/my tools/make' -j4"},
		"curl: (#) could not resolve it (": {Message: "curl: (6) could not resolve it.", Command: "curl.exe x"},
		"`> @all` see `<b>x` [a `b](c) *c* _d_ www.example.org 'e' :tada:` std::vec: (": {
			Message: "> @all see <b>x [a b](c) *c* _d_ www.example.org `e` :tada: std::vec:",
		},
		"node: " + strings.Repeat("long ", 20) + "end (": {Message: strings.Repeat("long ", 20) + "end", Runtime: "node"},
	} {
		crash.Fingerprint = "0000000000000001"
		if got := Report(&crash).Intake.Problem; got != want+"fp_0000000000000001)" {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
