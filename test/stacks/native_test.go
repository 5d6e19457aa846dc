//go:build linux

package stacks

import (
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/fatal-guard/fatal-guard/tombstone"
)

func TestNativeCodeWithAndWithoutSymbols(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		compile []string
		places  []string
	}{
		{[]string{"gcc", "-O2", "-g", "-pthread", "deadlock.c"}, []string{"credit deadlock.c:12", "debit deadlock.c:7"}},
		{[]string{"gcc", "-O2", "-g", "-pthread", "-static", "deadlock.c"}, []string{"credit deadlock.c:12", "debit deadlock.c:7"}},
		{[]string{"gcc", "-O2", "-g", "spin.c"}, []string{"wait_until spin.c:5"}},
		{[]string{"gcc", "-O2", "-gdwarf-4", "-gz", "-no-pie", "-fno-asynchronous-unwind-tables", "spin.c"}, []string{"wait_until spin.c:5"}},
		{[]string{"rustc", "-O", "-g", "channel.rs"}, []string{"channel::next_job channel.rs:5"}},
	} {
		t.Run(strings.Join(test.compile, ""), func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			l.tool(append(test.compile, "-o", "full")...)
			l.hang(at(test.places[0], test.places[1:]...), "./full")

			l.tool("objcopy", "--only-keep-debug", "full", "full.debug")
			l.tool("objcopy", "--strip-all", "--add-gnu-debuglink=full.debug", "full", "linked")
			l.hang(at(test.places[0], test.places[1:]...), "./linked")

			function, _, _ := strings.Cut(test.places[0], " ")
			l.tool("strip", "-g", "-o", "named", "full")
			if h := l.hang(at(function), "./named"); h.places()[0] != function {
				t.Errorf("without debug information, the place is %q", h.places()[0])
			}
		})
	}
}

func TestAddr2lineResolvesAStrippedFrame(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.tool("gcc", "-O2", "-g", "-pthread", "-Wl,--build-id", "deadlock.c", "-o", "full")
	l.tool("strip", "-o", "bare", "full")
	h := l.hang(says("deadlocked at bare+0x"), "./bare")
	source := l.tool("addr2line", "-e", "full", strings.TrimPrefix(h.Location, "bare+"))
	if !regexp.MustCompile(`deadlock\.c:(7|12)\b`).MatchString(source) {
		t.Errorf("%s is %s", h.Location, source)
	}
	module := slices.IndexFunc(h.Stacks[0].Modules, func(m tombstone.Module) bool { return filepath.Base(m.Path) == "bare" })
	l.contains(l.tool("readelf", "-n", "full"), "Build ID: "+h.Stacks[0].Modules[module].BuildID+"\n")
}

func TestADeadlockIsReportedShownAndDrafted(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.tool("gcc", "-O2", "-g", "-pthread", "deadlock.c")
	h := l.hang(says(" deadlocked in credit at deadlock.c:12"), "./a.out")
	l.contains(h.stderr, " deadlocked in debit at deadlock.c:7")
	l.contains(l.ours("fatal-guard", "show"), ": waiting for others to finish", "deadlock.c:7", "deadlock.c:12", "deadlock.c:20")
	l.ours("tombstone2draft", "--last")
	l.contains(l.tool("grep", "-rh", "--include=*.md", "", "."), "> credit (deadlock.c:12)")
}

// awkward builds a program that hangs in many ways. Its frame pointers call for a pause.
func awkward(t *testing.T) lab {
	t.Helper()
	l := newLab(t)
	l.tool("gcc", "-O0", "-g", "-pthread", "awkward.c", "-o", "awkward")
	return l
}

func TestOneLoopIsOneBugAndADeadlockAnother(t *testing.T) {
	t.Parallel()
	l := awkward(t)
	l.tool("strip", "-o", "bare", "awkward")
	seen := make(map[string]string)
	for _, command := range [][]string{{"./awkward", "loop"}, {"./bare", "loop"}, {"./awkward", "rest"}, {"./awkward", "epoll"}} {
		name := strings.Join(command, " ")
		for range 3 {
			h := l.hang(func(h hang) bool { return h.Location != "" }, command...)
			if other, known := seen[h.Fingerprint]; known && other != name {
				t.Errorf("%s and %s are one bug", name, other)
			}
			seen[h.Fingerprint] = name
		}
	}
	if len(seen) != 4 {
		t.Errorf("four hangs gave these bugs: %v", seen)
	}
	l.hang(says(" spinning in retry at awkward.c:15"), "./awkward", "loop")
}

func TestALoopOfSystemCallsIsNotPlacedInItsCallee(t *testing.T) {
	t.Parallel()
	if runtime.GOARCH != "amd64" {
		t.Skip("only amd64 tells which samples are in the kernel")
	}
	awkward(t).hang(at("await_file"), "./awkward", "poll")
}

func TestAwkwardProcessesStillHaveStacks(t *testing.T) {
	t.Parallel()
	l := awkward(t)
	calls := func(function string, repeats int) func(hang) bool {
		return func(h hang) bool {
			return slices.ContainsFunc(h.Frames, func(f tombstone.Frame) bool { return f.Function == function && f.Repeats == repeats })
		}
	}
	l.hang(calls("descend", 300), "./awkward", "deep")
	l.hang(calls("interrupted", 0), "./awkward", "handler")
	l.hang(at("rest awkward.c:17"), "./awkward", "headless")
	l.hang(says(" stopped in main at awkward.c:"), "./awkward", "stopped")
	l.hang(at("rest awkward.c:17"), "sh", "-c", "cp awkward copy && exec ./copy deleted")
}

func TestThePauseDoesNotWakeAProgram(t *testing.T) {
	t.Parallel()
	if h := awkward(t).hang(at("await_event"), "./awkward", "epoll"); strings.Contains(h.stderr, "woken") || h.Signal != "SIGTERM" {
		t.Error(h.stderr)
	}
}

func TestOnlyMemoryThatGrewToTheEndIsGrowing(t *testing.T) {
	t.Parallel()
	l := awkward(t)
	l.hang(says(" growing ("), "./awkward", "growing")
	l.hang(says(" blocked in rest at "), "./awkward", "large")
}

func TestTheReaderThatStartsAheadOfTheTimeoutIsNoPartOfTheTree(t *testing.T) {
	t.Parallel()
	h := awkward(t).hang(at("rest"), "./awkward", "rest")
	if len(h.Stacks) != 1 || len(h.Resources.Processes) != 1 {
		t.Errorf("the processes are %+v", h.Resources.Processes)
	}
}

func TestAnInnerWrapperIsNotThePlace(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	h := l.hang(func(h hang) bool { return len(h.Stacks) > 1 && h.Stacks[0].Program == "sleep" }, l.bin+"/fatal-guard", "--", "sleep", "600")
	if h.Location != "" || !h.Bugs()[0].Weak {
		t.Errorf("the place is %s", h.Location)
	}
}
