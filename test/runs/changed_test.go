//go:build unix

package runs

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fatal-guard/fatal-guard/internal/history/runlog"
)

func TestFromPassToCrashToFixToRegression(t *testing.T) {
	l := newLab(t)
	if out := l.onTerminal(run); out != "" {
		t.Errorf("a pass printed %q", out)
	}
	l.write("lib/cart.py", broken)
	l.wantIn(l.onTerminal("APP_MODE=fast "+run), "  changed    since it passed ", " ago: lib/cart.py, and $APP_MODE\n")
	if s := l.wantState("", runlog.Open); !*s.Context.GitDirty || s.SincePass.Commit != s.Context.GitCommit {
		t.Errorf("context %+v, since the pass %+v", s.Context, s.SincePass)
	}

	l.write("lib/cart.py", "def pay():\nreturn order.get('total')\n")
	want := "fatal-guard: KeyError: 'total' went away after a change to lib/cart.py (+1 -1). To keep the lesson: fatal-guard fix -m \"…\"\n"
	if out := l.onTerminal("APP_MODE=fast " + run + "; APP_MODE=fast " + run); out != want {
		t.Errorf("two passes printed %q", out)
	}
	l.wantIn(l.wantState("", runlog.Fixed).LastFix.Diff, "-raise KeyError: 'total'\n+return order.get('total')\n")

	l.write("lib/cart.py", broken)
	l.wantIn(l.try(run), "regressed; last time it went away after a change to lib/cart.py (+1 -1)", "!order.get")
	l.wantIn(l.sh("fatal-guard show"), "│ +return order.get('total')")
	l.wantIn(l.sh("fatal-guard list --json"), `"state":"regressed"`, `"last_fix":{`, "!order.get")
	l.wantIn(l.stored(), "!fast")
}

func TestWhatCountsAsChanged(t *testing.T) {
	t.Run("frames first, and nothing that the pass had too", func(t *testing.T) {
		l := newLab(t)
		l.write("notes.txt", "mine")
		l.write("README.md", "edited before the pass")
		l.sh(run)
		l.write("lib/cart.py", broken)
		l.write("CHANGES.md", "new")
		l.write("app.py", "new")
		l.write("build/cache", "ignored")
		l.sh("touch check.sh")
		l.wantChanged("lib/cart.py", "app.py", "CHANGES.md")
	})
	for name, c := range map[string]struct{ test, first string }{
		"code before a test that changed elsewhere": {"check(1)\ncheck(2)\n", "lib/tax.py"},
		"a test that changed where it failed":       {"check(2)\n", "test_tax.py"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.write("check.sh", strings.ReplaceAll(check, `"lib/cart.py", line 2`, `"test_tax.py", line 1`))
			l.write("test_tax.py", "check(1)\n")
			l.sh("git add -A && git commit -qm test && " + run)
			l.write("lib/tax.py", "new")
			l.write("lib/zone.py", "new")
			l.write("test_tax.py", c.test)
			l.try("BREAK=AssertionError " + run)
			if files := l.show("").SincePass.Files; len(files) != 3 || files[0] != c.first {
				t.Errorf("got %q", files)
			}
		})
	}
	t.Run("edited code before added code", func(t *testing.T) {
		l := newLab(t)
		l.sh("echo one >a.py; echo one >b.py; git add -A; git commit -qm more; " + run + "; echo two >a.py; echo two >>b.py")
		l.try("BREAK=Boom " + run)
		if files := l.show("").SincePass.Files; !slices.Equal(files, []string{"a.py", "b.py"}) {
			t.Errorf("got %q", files)
		}
	})
	t.Run("commits, a deletion and a mode", func(t *testing.T) {
		l := newLab(t)
		l.sh(run)
		l.write("lib/cart.py", broken)
		l.sh("git commit -qam 'Charge the total' && rm README.md && chmod +x check.sh")
		l.wantChanged("lib/cart.py", "check.sh", "README.md")
		l.wantIn(strings.Join(l.show("").SincePass.Commits, "\n"), " Charge the total")
	})
	t.Run("a fix that was never committed is undone", func(t *testing.T) {
		l := newLab(t)
		l.write("lib/cart.py", broken)
		l.try("git commit -qam break; " + run)
		l.write("lib/cart.py", working)
		l.sh(run + " && " + run + " && git checkout -q lib/cart.py")
		l.wantChanged("lib/cart.py")
	})
	t.Run("not what the wrapper and the shell write", func(t *testing.T) {
		l := newLab(t)
		l.sh("mkdir .misakanet && " + run)
		l.write("lib/cart.py", broken)
		l.try("fatal-guard --to-draft --tombstone-out out.json -- sh check.sh >log 2>&1; fatal-guard --tombstone-out out.json -- sh check.sh >log 2>&1")
		if since := l.show("").SincePass; !slices.Equal(since.Files, []string{"lib/cart.py"}) || since.Env != nil {
			t.Errorf("got %+v", since)
		}
	})
	t.Run("the executable, and no variable of the shell's", func(t *testing.T) {
		l := newLab(t)
		l.write("build/tool", "#!/bin/sh\nsleep 0.01\n")
		l.try("chmod +x build/tool; OLDPWD=/a TMUX_PANE=%1 GONE=1 fatal-guard -- build/tool")
		l.write("build/tool", "#!/bin/sh\nexit 3\n")
		l.try("OLDPWD=/b TMUX_PANE=%2 SSH_TTY=/dev/pts/9 fatal-guard -- build/tool")
		if since := l.show("").SincePass; !since.Program || since.Files != nil || !slices.Equal(since.Env, []string{"GONE"}) {
			t.Errorf("got %+v", since)
		}
	})
}

func TestOtherKindsOfCheckout(t *testing.T) {
	for name, script := range map[string]string{
		"a linked work tree": "git worktree add -q ../other",
		"a shallow clone":    "git commit -q --allow-empty -m two && git clone -q --depth 1 file://$PWD ../other",
		"no commit yet":      "mkdir ../other && cp -r check.sh lib ../other && cd ../other && git init -q && git add check.sh",
		"a submodule":        "git init -q ../outer && git -C ../outer -c protocol.file.allow=always submodule add -q $PWD shop && ln -s outer/shop ../other",
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.sh(script)
			l.dir = filepath.Join(l.dir, "../other")
			l.sh(run)
			l.write("lib/cart.py", broken)
			l.wantChanged("lib/cart.py")
			l.write("lib/cart.py", working)
			l.sh("git add -A && git commit -q --allow-empty -m mend && " + run)
			l.wantIn(l.wantState("", runlog.Fixed).LastFix.Diff, "-raise", "+return 1")
		})
	}
	t.Run("an edit inside a submodule", func(t *testing.T) {
		l := newLab(t)
		l.sh("git init -q ../outer && git -C ../outer -c protocol.file.allow=always submodule add -q $PWD shop && git -C ../outer commit -qm add")
		l.dir = filepath.Join(l.dir, "../outer")
		const inside = "fatal-guard -- sh -c 'cd shop && sh check.sh'"
		l.sh(inside)
		l.write("shop/lib/cart.py", broken)
		l.wantIn(l.try(inside), " ago: shop", "!flaky")
	})
	t.Run("no git", func(t *testing.T) {
		l := newLab(t)
		l.sh("rm -rf .git && " + run)
		l.write("lib/cart.py", broken)
		l.wantIn(l.try(run), "KeyError", "!flaky", "!changed")
		l.write("lib/cart.py", working)
		l.wantIn(l.onTerminal(run), "KeyError: 'total' went away. To keep")
	})
	t.Run("no store", func(t *testing.T) {
		l := newLab(t)
		if out := l.sh("FATAL_GUARD_DIR=/dev/null/store " + run); out != "" {
			t.Errorf("a pass printed %q", out)
		}
	})
}

func TestAnErrorThatTheLastPassPrintedIsNotTheCause(t *testing.T) {
	l := newLab(t)
	l.write("job.sh", "sleep 0.01\ncat said\necho \"$(date +%N) ERROR: cannot reach the metrics server\"\n! test -s said\n")
	l.write("said", "")
	l.sh("fatal-guard -- sh job.sh")
	l.write("said", "schema is out of date: migration 12 is missing\n")
	l.try("fatal-guard -- sh job.sh")
	l.wantIn(l.show("").Message, "migration 12 is missing")
}

func TestTheRepositoryIsLeftAlone(t *testing.T) {
	l := newLab(t)
	l.write("build/spy", "#!/bin/sh\necho \"$@\" >>\"$HOME/spied\"\ncat\n")
	l.sh(`chmod +x build/spy && echo '*.py filter=spy diff=spy' >.gitattributes && git add -A && git commit -qm attributes
		for key in filter.spy.clean filter.spy.smudge diff.spy.textconv diff.external core.fsmonitor core.pager; do git config $key "$PWD/build/spy"; done
		cp build/spy .git/hooks/post-index-change; cp build/spy .git/hooks/reference-transaction`)
	const state = "find .git -type f -exec cksum {} + | sort; ls -li .git/index"
	before := l.sh(state)
	l.sh(run)
	l.write("lib/cart.py", broken)
	l.wantChanged("lib/cart.py")
	l.write("lib/cart.py", working)
	l.sh(run)
	if spied := l.try("cat $HOME/spied 2>/dev/null"); spied != "" || l.sh(state) != before {
		t.Errorf("ran %q, or wrote to .git", spied)
	}
}

func TestSecretsAndBinariesAreNotKept(t *testing.T) {
	l := newLab(t)
	token := "ghp_" + strings.Repeat("aB3dE6gH9", 4)
	for _, version := range []string{broken, working} {
		for _, name := range []string{".env.local", "deploy/server.pem", "config/credentials.yml", "build/ignored.txt"} {
			l.write(name, "kept out "+version)
		}
		l.write("logo.png", "\x00kept out "+version)
		l.write("lib/cart.py", version+"# "+token+"\nurl = 'postgres://shop:hunter2pw@db/x'\n")
		l.try(run)
	}
	fix := l.wantState("", runlog.Fixed).LastFix
	l.wantIn(strings.Join(fix.Files, " "), ".env.local", "logo.png", "!ignored")
	l.wantIn(fix.Diff, "+return 1", "[REDACTED:")
	l.wantIn(l.sh("fatal-guard show"), "went away", "!(+") // lines are not counted for only some files
	l.write("lib/cart.py", broken+"# "+token+"\n")
	l.try(run)
	l.wantIn(l.stored(), "!kept out", "!"+token, "!hunter2pw")
	if loose := l.sh(`find "$FATAL_GUARD_DIR" -perm -004`); loose != "" {
		t.Errorf("others can read %s", loose)
	}
	l.sh("fatal-guard prune --all --forget")
	l.wantIn(l.stored(), "!return 1", "!KeyError")
}
