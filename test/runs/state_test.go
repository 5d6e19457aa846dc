//go:build unix

package runs

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/fatal-guard/fatal-guard/internal/base/filelock"
	"github.com/fatal-guard/fatal-guard/internal/history/runlog"
)

// everyOther fails on every second run, by a count that is kept outside the project.
const everyOther = `echo >>"$HOME/count"; [ $(($(wc -l <"$HOME/count") % 2)) = 0 ] && export BREAK="OSError: port taken"; exec sh check.sh`

func TestFlaky(t *testing.T) {
	t.Run("passes and failures on the same files", func(t *testing.T) {
		l := newLab(t)
		l.write("flaky.sh", everyOther)
		out := l.onTerminal("for i in 1 2 3 4 5 6 7 8 9 10; do fatal-guard -- sh flaky.sh; done")
		l.wantIn(out, "maybe flaky: failed 1 of 2 runs with nothing changed", "  flaky: failed 5 of 10 runs with nothing changed\n", "!went away", "!regressed")
		l.write("README.md", "An edit, after which one pass proves nothing.")
		l.wantIn(l.onTerminal("fatal-guard -- sh flaky.sh"), "!went away")
		l.wantState("", runlog.Flaky)
	})
	t.Run("a restart", func(t *testing.T) {
		l := newLab(t)
		l.write("flaky.sh", everyOther)
		l.sh(`echo >"$HOME/count"; fatal-guard --restart 2 --restart-delay 1ms -- sh flaky.sh`)
		l.wantState("", runlog.Flaky)
	})
	t.Run("in fresh checkouts of one commit", func(t *testing.T) {
		l := newLab(t)
		l.write("flaky.sh", everyOther)
		l.sh("git add -A && git commit -qm flaky")
		const job = "rm -rf ../job && git clone -q . ../job && (cd ../job && CI=true GITHUB_RUN_ID=$$ fatal-guard -- sh flaky.sh)"
		l.sh(job)
		l.wantIn(l.try(job), "flaky: failed 1 of 2 runs", "!since it passed")
	})
	t.Run("not after a change that left no trace", func(t *testing.T) {
		l := newLab(t)
		l.write("lib/cart.py", broken)
		l.sh("git commit -qam break")
		l.write("lib/cart.py", working)
		l.sh(run + " && git checkout -q lib/cart.py")
		l.wantIn(l.try(run), "KeyError", "!flaky")
	})
	t.Run("not in another environment", func(t *testing.T) {
		l := newLab(t)
		l.try("BREAK='OSError: no mode' " + run)
		l.wantIn(l.onTerminal(run), "OSError: no mode went away after a change to $BREAK.")
	})
}

func TestOneTurnIsNotSurelyFlaky(t *testing.T) {
	const doubt = " with nothing changed in its files or variables; the cause may lie outside them"
	// Each letter is a run: the service is up or down.
	for runs, want := range map[string]string{
		"uuudd": "maybe flaky: failed 2 of 5 runs" + doubt,
		"dduu":  "maybe flaky: failed 2 of 3 runs" + doubt,
		"udu":   "  flaky: failed 1 of 3 runs with nothing changed\n",
		"duud":  "  flaky: failed 2 of 4 runs with nothing changed\n",
	} {
		t.Run(runs, func(t *testing.T) {
			l := newLab(t)
			for _, service := range runs {
				l.try("echo " + string(service) + " >~/service; " + needs("grep -q u ~/service"))
			}
			l.wantIn(l.sh("COLUMNS=200 fatal-guard show"), want)
		})
	}
}

func TestAPassFixesOnlyWhatItsCommandShowed(t *testing.T) {
	l := newLab(t)
	l.write("lib/cart.py", broken)
	l.try(run)
	first := l.show("").Fingerprint
	l.write("lib/cart.py", "def pay():\nraise SyntaxError: invalid syntax\n")
	l.try(run)
	l.wantState(first, runlog.Open) // that run may have stopped early
	l.write("lib/cart.py", working)
	l.sh(run + " narrower")
	l.wantState(first, runlog.Open)

	l.sh(run)
	l.wantIn(l.wantState(first, runlog.Fixed).LastFix.Diff, "-raise KeyError")
	l.wantIn(l.wantState("", runlog.Fixed).LastFix.Diff, "-raise SyntaxError")
}

func TestACommandInBetweenIsPartOfTheFix(t *testing.T) {
	l := newLab(t)
	const needsModule = `fatal-guard -- sh -c 'test -e build/yaml || export BREAK="ImportError: no yaml"; sh check.sh'`
	l.try(needsModule)
	l.sh("fatal-guard -- mkdir -p build/yaml")
	l.wantIn(l.onTerminal(needsModule), "went away after mkdir -p build/yaml.")
	l.wantState("", runlog.Fixed)
}

func TestARepeatedCommandIsListedAgainWithoutItsSecret(t *testing.T) {
	l := newLab(t)
	l.write(".env", "API_TOKEN=Xk29fLq0Zp7w\n")
	const login = "fatal-guard -- true Xk29fLq0Zp7w"
	l.try("BREAK=Boom:x " + run + "; " + login + "; BREAK=Boom:x " + run + "; " + login + "; " + run)
	if commands := l.show("").LastFix.Commands; len(commands) != 1 || !strings.HasPrefix(commands[0], "true '[REDACTED:") || !strings.HasSuffix(commands[0], "]'") {
		t.Errorf("got %q", commands)
	}
	l.wantIn(l.stored(), "!Xk29fLq0Zp7w")
}

func TestALargeChangeIsSummarised(t *testing.T) {
	l := newLab(t)
	l.write("lib/cart.py", broken)
	l.try("git commit -qam break; " + run)
	l.write("lib/cart.py", working)
	l.sh("for i in $(seq 150); do echo $i >lib/f$i.py; done; git add -A; git commit -qm 'Rewrite the shop'; " + run)
	if fix := l.show("").LastFix; fix.Diff != "" || len(fix.Files)+fix.MoreFiles != 151 || len(fix.Commits) != 1 {
		t.Errorf("got %+v", fix)
	}
}

func TestAPassRemovesOnlyItsOwnCrashFile(t *testing.T) {
	l := newLab(t)
	l.try("mkdir .misakanet; BREAK=Boom " + run + "; fatal-guard -- true")
	l.sh("test -e .misakanet/last-crash.json && " + run + " && test ! -e .misakanet/last-crash.json")
	l.try("BREAK=Boom " + run + "; fatal-guard -- false")
	l.sh(run + " && test -e .misakanet/last-crash.json")
}

func TestAPassWaitsForNoLock(t *testing.T) {
	l := newLab(t)
	l.try("BREAK=Boom " + run)
	locks, _ := filepath.Glob(l.home + "/store/runs/projects/*/locks/*")
	for _, path := range append(locks, l.home+"/store/lock") {
		release, err := filelock.Acquire(t.Context(), path, 0o600)
		if err != nil {
			t.Fatal(err)
		}
		defer release()
	}
	l.sh(run)
}

func TestOneCommandsTurnDoesNotKeepAnothersFixFromBeingNoted(t *testing.T) {
	l := newLab(t)
	l.try("fatal-guard -- false")
	held, _ := filepath.Glob(l.home + "/store/runs/projects/*/locks/*")
	command := run
	for locks := held; len(locks) < 2; locks, _ = filepath.Glob(l.home + "/store/runs/projects/*/locks/*") {
		command += " x" // until it has a lock of its own
		l.try("BREAK=Boom:x " + command)
	}
	release, err := filelock.Acquire(t.Context(), held[0], 0o600)
	if err != nil {
		t.Fatal(err)
	}
	defer release()
	l.sh(command)
	l.wantState("", runlog.Fixed)
}

func TestManyWrappersAtOnce(t *testing.T) {
	l := newLab(t)
	l.write("lib/cart.py", broken)
	l.try("for i in 1 2 3 4 5 6; do " + run + " & fatal-guard -- sleep 0.01 & done; wait")
	l.wantIn(l.sh("fatal-guard list --json"), `"count":6`, `"state":"open"`)
	l.write("lib/cart.py", working)
	l.sh("for i in 1 2 3 4 5 6; do " + run + " & done; wait; " + run)
	l.wantState("", runlog.Fixed)
}
