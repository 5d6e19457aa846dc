//go:build linux

package stacks

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fatal-guard/fatal-guard/tombstone"
)

func TestPython(t *testing.T) {
	t.Parallel()
	eachRuntime(t, "python3", func(l lab, python string) {
		h := l.hang(at("flush_cache lock.py:9", "consume lock.py:7"), python, "lock.py")
		l.contains(h.stderr, "pid "+strconv.Itoa(h.PID)+" blocked in flush_cache at lock.py:9", "blocked in consume at lock.py:7")
		l.hang(at("validate regex.py:4"), python, "regex.py")
		l.hang(says("spinning in försök_igen at loop.py:7"), python, "loop.py")
	})
}

func TestAnAsyncioHangIsWhereItsTaskWaits(t *testing.T) {
	t.Parallel()
	eachRuntime(t, "python3", func(l lab, python string) {
		l.hang(at("fetch_reply task.py:4"), python, "task.py")
		l.hang(at("replies tasks.py:4"), python, "tasks.py", "wait_for")
		h := l.hang(at("flush tasks.py:9", "replies tasks.py:4", "main tasks.py:21"), python, "tasks.py", "lock")
		l.contains(h.stderr, "1 task blocked in replies at tasks.py:4")
		// Tasks that have finished or have not started are left out.
		l.hang(func(h hang) bool {
			return at("replies tasks.py:4", "main tasks.py:17")(h) && len(h.Stacks[0].Threads) == 2 && h.Stacks[0].Threads[0].Count == 200
		}, python, "tasks.py", "gather")
	})
}

func TestPythonInAnotherPIDNamespace(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	nested := []string{"unshare", "--user", "--pid", "--kill-child", "/usr/bin/python3"}
	if err := l.command(append(nested, "-V")...).Run(); err != nil {
		t.Skip(err)
	}
	// The first process of a namespace ignores TERM unless it has a handler.
	const script = "import signal, sys, runpy; signal.signal(15, lambda *_: sys.exit()); runpy.run_path('lock.py')"
	l.hang(at("flush_cache lock.py:9", "consume lock.py:7"), append(nested, "-c", script)...)
}

func TestNode(t *testing.T) {
	t.Parallel()
	eachRuntime(t, "node", func(l lab, node string) {
		l.hang(at("findFree spin.js:4"), node, "spin.js")
		l.hang(at("waitReady promises.js:3"), node, "promises.js")
		l.hang(at("waitForWorker sync.js:3"), node, "sync.js")
		l.hang(func(h hang) bool { return at("runTool sync.js:6")(h) && says(": sleep 20")(h) }, node, "sync.js", "exec")
		if h := l.hang(says("idle in the event loop, kept alive by a server on port "), node, "idle.js"); h.Location != "" {
			l.Errorf("an idle process is at %s", h.Location)
		}
		l.hang(says("kept alive by a timer and a file watcher: "), node, "handles.js")
	})
}

func TestJavaScriptHasTheLinesThatV8Gives(t *testing.T) {
	t.Parallel()
	eachRuntime(t, "node", func(l lab, node string) {
		scripts := []string{"lines.js", "optimised.js"}
		if strings.HasPrefix(l.tool(node, "--version"), "v18.") { // It does not export where inlined calls are listed.
			scripts = scripts[:1]
		}
		for _, script := range scripts {
			h := l.hang(at("block "+script+":4"), node, "--allow-natives-syntax", script)
			var lines []string
			for _, f := range h.Frames {
				if f.Own && f.Function != "block" {
					lines = append(lines, strconv.Itoa(f.Line))
				}
			}
			if got := strings.Join(lines, ",") + "\n"; got != h.stdout {
				l.Errorf("the lines of %s are %q, and V8's are %q", script, got, h.stdout)
			}
		}
	})
}

func TestTheJVMReportsItsDeadlockAndPrintsNothing(t *testing.T) {
	t.Parallel()
	eachRuntime(t, "java", func(l lab, java string) {
		l.tool(java+"c", "Deadlock.java")
		for _, option := range []string{"-Xshare:auto", "-Xrs"} {
			h := l.hang(at("Deadlock.transfer Deadlock.java:10", "Deadlock.transfer Deadlock.java:10"), java, option, "Deadlock")
			l.contains(h.Stacks[0].Deadlock, "Found one Java-level deadlock", `which is held by "main"`)
			l.contains(h.stderr, "deadlocked in Deadlock.transfer")
			if _, err := os.Stat("/tmp/.attach_pid" + strconv.Itoa(h.PID)); h.stdout != "" || err == nil {
				l.Errorf("with %s, the trigger file was left, or stdout has %q", option, h.stdout)
			}
			_ = os.Remove("/tmp/.java_pid" + strconv.Itoa(h.PID)) // With -Xrs the JVM leaves it.
		}
		h := l.hang(says("its attach mechanism is off"), "env", "JAVA_TOOL_OPTIONS=-XX:+DisableAttachMechanism", java, "Deadlock")
		if h.stdout != "" || len(h.Stacks[0].Threads) == 0 {
			l.Errorf("without attach there are no native frames, or stdout has %q", h.stdout)
		}
	})
}

func TestGo(t *testing.T) {
	t.Parallel()
	compilers := []string{"go"}
	if dir := os.Getenv("TEST_RUNTIMES"); dir != "" {
		more, _ := filepath.Glob(dir + "/*/bin/go")
		compilers = append(compilers, more...)
	}
	for _, compiler := range compilers {
		l := newLab(t)
		build := []string{"env", "-u", "GOROOT", "-u", "GOFLAGS", "CGO_ENABLED=0", compiler, "build", "-ldflags=-s -w"}
		l.tool(append(build, "chan.go")...)
		l.hang(at("main.awaitReply chan.go:10"), "./chan")

		l.tool(append(build, "signalled.go")...)
		l.hang(at("main.count signalled.go"), "./signalled")

		l.tool(append(build, "-trimpath", "-buildmode=pie", "cleanup.go")...)
		h := l.hang(func(h hang) bool {
			return at("main.poll[...] cleanup.go", "main.enter cleanup.go:30")(h) &&
				slices.ContainsFunc(h.Stacks[0].Threads, func(s tombstone.Stack) bool { return s.State == tombstone.ThreadLocking && s.Count == 500 })
		}, "./cleanup")
		if h.stdout != "cleaned up\n" || strings.Contains(h.stderr, "SIGQUIT") {
			t.Errorf("%s: stdout has %q, and stderr:\n%s", compiler, h.stdout, h.stderr)
		}
	}
}

func TestRubyHasOnlyNativeFrames(t *testing.T) {
	t.Parallel()
	eachRuntime(t, "ruby", func(l lab, ruby string) {
		h := l.hang(func(h hang) bool {
			return slices.ContainsFunc(h.Frames, func(f tombstone.Frame) bool { return f.Function == "rb_vm_exec" })
		}, ruby, "jobs.rb")
		if h.Location != "" || !h.Bugs()[0].Weak {
			l.Errorf("the interpreter is taken for the program, at %s", h.Location)
		}
	})
}
