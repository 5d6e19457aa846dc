//go:build unix

package runs

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/fatal-guard/fatal-guard/internal/history/runlog"
)

// needs is a command that fails unless a shell test holds.
func needs(test string) string {
	return `fatal-guard -- sh -c '` + test + ` || export BREAK="OSError: not ready"; sh check.sh'`
}

// later lets the clock of files move on, which it does only once a tick.
const later = "; sleep 0.03; "

func TestAChangeOutsideGitsViewIsNotFlaky(t *testing.T) {
	for name, c := range map[string]struct{ setup, command, mend, named string }{
		"an ignored file":          {"echo .env >>.gitignore; : >.env", needs("test -s .env"), "echo 1 >.env", ".env"},
		"an installed package":     {"mkdir -p build/lib/site", needs("test -e build/lib/site/yaml"), "mkdir build/lib/site/yaml", "build"},
		"a virtual environment":    {"mkdir -p ~/env/lib", "VIRTUAL_ENV=~/env " + needs("test -e ~/env/lib/yaml"), "mkdir ~/env/lib/yaml", ""},
		"a file that is named":     {": >~/input", needs(`test -s "$0"`) + " ~/input", "echo 1 >~/input", ""},
		"another stdin":            {": >~/input", needs("read line") + " <~/input", "echo 1 >~/input", ""},
		"a file that the run made": {":", needs("sleep 0.02; test -s conf || ! : >conf"), "echo 1 >conf", "conf"},
		"a variable named as CI's": {":", needs(`test "$BUILD_TYPE"`), "export BUILD_TYPE=debug", "$BUILD_TYPE"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			want := "OSError: not ready went away. "
			if c.named != "" {
				want = "OSError: not ready went away after a change to " + c.named + ". "
			}
			l.wantIn(l.onTerminal(strings.Join([]string{c.setup, c.command, c.mend, c.command}, later)), want)
		})
	}
	t.Run("an ignored file, from a pass to a crash", func(t *testing.T) {
		l := newLab(t)
		l.write("build/settings", "1")
		command := needs("test -s build/settings")
		l.wantIn(l.try(command+later+": >build/settings"+later+command), " ago: build", "!flaky")
	})
	t.Run("a shorter timeout", func(t *testing.T) {
		l := newLab(t)
		l.wantIn(l.try("fatal-guard --timeout 1h -- sleep 0.5; fatal-guard --timeout 1ms -- sleep 0.5"), "timed out", "!flaky")
	})
	t.Run("an untracked file that is gone", func(t *testing.T) {
		l := newLab(t)
		l.write("extra.py", "1")
		command := needs("sleep 0.02; touch tmp; rm tmp; test -e extra.py")
		l.wantIn(l.try(command+later+"rm extra.py"+later+command), "not ready", "!flaky")
	})
	t.Run("an edit while the command ran", func(t *testing.T) {
		l := newLab(t)
		l.write("lib/cart.py", broken)
		l.write("slow.sh", "sh check.sh; status=$?; [ $status = 0 ] || { echo >~/failed; read line <~/edited; }; exit $status\n")
		l.sh("git add -A && git commit -qm slow && mkfifo ~/failed ~/edited")
		l.sh("fatal-guard -- sh slow.sh & read line <~/failed; echo 'return 2' >lib/cart.py; echo >~/edited; wait")
		l.wantIn(l.onTerminal("fatal-guard -- sh slow.sh"), "went away after a change to lib/cart.py")
	})
}

func TestPipedInputIsNotFlaky(t *testing.T) {
	const runs = "for word in yes no yes no; do echo $word >~/word; %s; done"
	for name, c := range map[string]struct {
		script string
		flaky  bool
	}{
		"written at once": {script: fmt.Sprintf(runs, "echo $word | "+needs("grep -q yes"))},
		"written late":    {script: "mkfifo ~/go; " + fmt.Sprintf(runs, "{ read x <~/go; echo $word; } | "+needs("echo >~/go; grep -q yes"))},
		"an empty pipe":   {script: ": | { cat; " + fmt.Sprintf(runs, needs("grep -q yes ~/word")) + "; }", flaky: true},
		"an idle pipe":    {script: "mkfifo ~/go; cat ~/go | { " + fmt.Sprintf(runs, needs("grep -q yes ~/word")) + "; : >~/go; }", flaky: true},
	} {
		t.Run(name, func(t *testing.T) {
			if c.flaky && runtime.GOOS != "linux" {
				t.Skip("only there is an empty pipe told from others")
			}
			l := newLab(t)
			if out := l.try(c.script); !strings.Contains(out, "not ready") || strings.Contains(out, "flaky") != c.flaky {
				t.Error(out)
			}
		})
	}
}

func TestWhatRunsAndEditorsLeaveIsStillFlaky(t *testing.T) {
	l := newLab(t)
	l.write(".gitignore", "build/\n.idea/\n*.log\n")
	l.write("flaky.sh", "echo >>build/first; sleep 0.02; touch tmp; rm tmp; "+everyOther)
	out := l.try("mkdir build .idea; for i in 1 2 3 4 5 6; do echo $i >.idea/state; echo $i >>build/dev.log" + later + "GIT_AUTHOR_DATE=$i fatal-guard -- sh flaky.sh; done")
	l.wantIn(out, "flaky: failed 1 of 2 runs", "flaky: failed 3 of 6 runs", "!since it passed")
}

func TestABugThatAnotherCommandStillShowsHasNotRegressed(t *testing.T) {
	l := newLab(t)
	l.try("BREAK=Boom:x " + run + "; BREAK=Boom:x " + run + " other; " + run)
	l.wantState("", runlog.Fixed)
	l.wantIn(l.try("BREAK=Boom:x "+run+" other"), "!regressed")
	l.wantState("", runlog.Open)
}

func TestAProjectIsOneByAnyPath(t *testing.T) {
	l := newLab(t)
	const inLib = "fatal-guard -- sh -c 'cd -P ..; sh check.sh'"
	l.sh("ln -s $PWD ~/top && ln -s $PWD/lib ~/lib && cd ~/top/lib && " + inLib)
	l.write("lib/cart.py", broken)
	l.wantIn(l.try("cd ~/lib && "+inLib), " ago: lib/cart.py")
	l.write("lib/cart.py", working)
	l.wantIn(l.onTerminal("cd lib && "+inLib), "went away after a change to lib/cart.py (+1 -1)")
	for _, dir := range []string{".", "~/top", "~/lib"} {
		l.wantIn(l.sh("cd "+dir+" && fatal-guard list"), " fixed ")
	}
}

func TestFilesThatDidNotChangeAreNotListed(t *testing.T) {
	l := newLab(t)
	// Beyond 300, untracked files are not hashed, and a new one moves that line.
	l.sh(`mkdir data; for i in $(seq 310); do echo $i >data/$i; done; echo 1 >"$(printf 'a\377')" || true`)
	l.write("lib/cart.py", broken)
	l.try("sleep 0.03; " + run)
	l.write("lib/cart.py", working)
	l.write("app.py", "new\n")
	l.wantIn(l.onTerminal(run), "went away after a change to app.py, lib/cart.py (+2 -1).")
}

func TestAFileThatIsNowIgnoredIsNotInTheDiff(t *testing.T) {
	l := newLab(t)
	l.write("tracked.py", "a = 1\n")
	l.sh("git add -A && git commit -qm settings")
	l.write("untracked.py", "a = 1\n")
	l.write("lib/cart.py", broken)
	l.try(run)
	l.write("lib/cart.py", working)
	l.sh("git rm -q --cached tracked.py; for f in tracked.py untracked.py; do echo $f >>.gitignore; echo 'kept out' >$f; done; " + run)
	l.wantIn(l.stored(), "+return 1", "!kept out")
}

func TestAForgottenBugDoesNotGoAway(t *testing.T) {
	l := newLab(t)
	l.write("lib/cart.py", broken)
	l.try(run)
	l.wantIn(l.try("fatal-guard prune --bug ''"), "--bug needs a bug")
	l.sh("fatal-guard prune --bug " + l.show("").Fingerprint)
	l.wantIn(l.stored(), "!KeyError")
	l.write("lib/cart.py", working)
	l.wantIn(l.onTerminal(run), "!went away")
}

func TestAPassThatCannotBeNotedSaysNothing(t *testing.T) {
	l := newLab(t)
	l.try("BREAK=Boom:x " + run)
	l.sh(`cd "$FATAL_GUARD_DIR"/runs/projects/* && touch passing`)
	l.wantIn(l.onTerminal(run), "!went away")
}
