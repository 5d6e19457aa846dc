//go:build linux

package wrapper

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fatal-guard/fatal-guard/tombstone"
)

const nodeApp = "function total(cart) { return cart.items.length; }\ntotal();\n"

func TestNodeCrashBecomesADraft(t *testing.T) {
	for name, script := range map[string]string{
		"file":     "fatal-guard --tombstone-out tombstone.json -- node app.js; tombstone2draft --from-file tombstone.json",
		"pipe":     "fatal-guard -- node app.js 2>&1 | tombstone2draft --stdin",
		"last":     "fatal-guard node app.js; tombstone2draft --last",
		"handler":  "FATAL_HANDLER=tombstone2draft fatal-guard node app.js; true",
		"to-draft": "fatal-guard --to-draft node app.js; true",
		"nested":   "fatal-guard fatal-guard node app.js 2>&1 | tombstone2draft --stdin",
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.need("node")
			l.write("app.js", nodeApp)
			l.equal("status", l.run(script).status, 0)

			record := l.tombstone()
			l.equal("error", record.Headline(), "TypeError: Cannot read properties of undefined (reading 'items')")
			l.equal("location", filepath.Base(record.Location), "app.js:1")
			drafts, _ := filepath.Glob(filepath.Join(l.dir, "lessons", "drafts", "*.md"))
			l.equal("drafts", len(drafts), 1)
			draft := l.read(strings.TrimPrefix(drafts[0], l.dir))
			l.contains("the draft", draft, `"title": "TypeError: Cannot read properties`)
			l.contains("the draft", draft, `"occurrences": 1,`)
		})
	}
}

func TestBadUsageIsOneLine(t *testing.T) {
	l := newLab(t)
	for args, want := range map[string]string{
		"":                           "missing command",
		"--quiet --":                 "missing command",
		"--nope true":                "unknown option --nope",
		"--timeout soon true":        `--timeout: invalid duration "soon"`,
		"--timeout -5 true":          `--timeout: invalid duration "-5"`,
		"--stall 5 true":             `--stall: invalid duration "5"`,
		"--pty maybe true":           "want auto, always or never",
		"--restart -1 true":          "want a whole number or always",
		"--capture-lines 0 true":     "from 1 to 10000",
		"--redact '(' true":          "--redact: error parsing regexp",
		"--stall 1s true >/dev/zero": "cannot use --stall",
	} {
		got := l.run("fatal-guard " + args)
		l.equal("status for "+args, got.status, 2)
		l.contains("stderr", got.stderr, want)
		l.equal("lines for "+args, strings.Count(got.stdout+got.stderr, "\n"), 1)
	}
	l.noTombstone()
}

func TestWordsOfOursAreTheCommandsAfterDashes(t *testing.T) {
	l := newLab(t)
	for _, name := range []string{"list", "help", "show"} {
		l.write("tools/"+name, "echo ran $*")
		l.equal(name, l.run("PATH=tools:$PATH fatal-guard -- "+name+" --help").stdout, "ran --help\n")
	}
	l.equal("flags end at the command", l.run("fatal-guard echo --quiet -- list").stdout, "--quiet -- list\n")
	l.equal("a variable of ours", l.run("FATAL_GUARD_QUIET=yes FATAL_GUARD_TIMEOUT= fatal-guard false").stderr, "")
}

func TestCommandIsFoundAsExecvpFindsIt(t *testing.T) {
	l := newLab(t)
	l.write("second/tool", "echo second")
	l.write("first/tool/file", "")
	l.write("here", "echo here")
	l.write("broken", "#!/no/such/interpreter\n")
	for _, words := range []string{"PATH=first:second X tool", "PATH=first X tool", "PATH=:second X here", "X ./here/x", "X ./broken", "X ''"} {
		bare := l.run(strings.Replace(words, "X", "/usr/bin/env", 1))
		wrapped := l.run(strings.Replace(words, "X", bin+"/fatal-guard --", 1))
		l.equal(words, fmt.Sprint(wrapped.status, wrapped.stdout), fmt.Sprint(bare.status, bare.stdout))
	}
}

func TestFailedStartIsSaidEvenWhenQuiet(t *testing.T) {
	l := newLab(t)
	got := l.run("fatal-guard --quiet --restart always no-such-command")
	l.equal("result", got, result{127, "", "fatal-guard: could not start command: no-such-command: command not found\n"})
	l.equal("cause", l.tombstone().Cause, tombstone.CauseStart)
}

func TestEveryInheritedDescriptorSurvives(t *testing.T) {
	l := newLab(t)
	// One of these is the number that the runtime would take as scratch space.
	for fd := 3; fd <= 24; fd++ {
		script := fmt.Sprintf("fatal-guard --quiet --restart 1 --restart-delay 0 bash -c 'echo %d >&%[1]d; false' %[1]d>file; cat file", fd)
		l.equal("written", l.run(script).stdout, fmt.Sprintf("%d\n%[1]d\n", fd))
	}
}

func TestTroubleInRecordingChangesNothing(t *testing.T) {
	l := newLab(t)
	for _, setting := range []string{"FATAL_GUARD_DIR=/dev/null/store", "FATAL_HANDLER=/no/handler", "FATAL_GUARD_TOMBSTONE_OUT=/dev/full"} {
		got := l.run(setting + " fatal-guard --quiet sh -c 'echo out; exit 9'")
		l.equal(setting, fmt.Sprint(got.status, got.stdout), "9out\n")
		l.contains("the warning", got.stderr, "fatal-guard: ")
	}
	l.equal("with nobody reading stderr", l.run("exec 2> >(:); wait $!; fatal-guard sh -c 'exit 9'").status, 9)
}
