//go:build unix

// Package migrating tests docs/migrating.md through the built programs. Each
// script covers one of the old tools: what is the same, and what differs.
package migrating

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/fatal-guard/fatal-guard/internal/base/proctest"
	"github.com/fatal-guard/fatal-guard/test/internal/binaries"
)

func TestMain(m *testing.M) {
	proctest.Supervise()
	m.Run()
}

func TestPage(t *testing.T) {
	bin := t.TempDir()
	if err := binaries.Build(bin); err != nil {
		t.Fatal(err)
	}
	// A shell cannot trap a signal that our caller ignores, unless we catch it first.
	if signal.Ignored(os.Interrupt) {
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	}
	samples, err := filepath.Abs("../../tombstone/scan/testdata")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"ends": ends, "only": only},
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", bin+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("FATAL_GUARD_DIR", filepath.Join(env.WorkDir, "store"))
			env.Setenv("SAMPLES", samples)
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
	})
}

// ends is "ends HOW PROGRAM ARG...": exec, where HOW is the status, or -N for death by signal N.
func ends(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	how := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		how, err = exit.ExitCode(), nil
		if status := exit.Sys().(syscall.WaitStatus); status.Signaled() {
			how = -int(status.Signal())
		}
	}
	ts.Check(err)
	if strconv.Itoa(how) != args[0] {
		ts.Fatalf("it ended with %d, want %s", how, args[0])
	}
}

// only is "only NAME PATTERN": it sets $NAME to the one file that matches.
func only(ts *testscript.TestScript, _ bool, args []string) {
	matches, err := filepath.Glob(ts.MkAbs(args[1]))
	ts.Check(err)
	if len(matches) != 1 {
		ts.Fatalf("%s matches %q, want one file", args[1], matches)
	}
	ts.Setenv(args[0], matches[0])
}
