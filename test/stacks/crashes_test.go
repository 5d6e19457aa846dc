//go:build linux

package stacks

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/tombstone"
)

// The ways in which a crash gets its stack, as the start of a shell command.
const (
	byTracing = "ulimit -c 0; exec fatal-guard --stacks"
	byCore    = "ulimit -c unlimited; exec fatal-guard"
	unaided   = "ulimit -c 0; exec fatal-guard"
)

// crashRow is a program in testdata/crashes, and the own frame that it crashes in.
type crashRow struct {
	source, command string
	place           string // a pattern for "function file:line"
	// withoutLines is the function where there are only symbols, if that is another.
	withoutLines string
}

var crashRows = []crashRow{
	{source: "null.c", command: "./null", place: `set_total null.c:4`},
	{source: "libc.c", command: "./libc", place: `name_width libc.c:5`},
	{source: "thread.c", command: "./thread", place: `store_result thread.c:5`},
	{source: "overflow.c", command: "./overflow", place: `descend overflow.c:[2-4]`},
	{source: "nullcall.c", command: "./nullcall", place: `finish_job nullcall.c:4`},
	{source: "reraise.c", command: "./reraise", place: `lookup reraise.c:[67]`}, // On arm64, gcc gives the load the line of the brace.,
	{source: "inline.cc", command: "./inline", place: `shop::Cart(<int>)?::average inline.cc:6`, withoutLines: "shop::report"},
	{source: "poke.rs", command: "./poke", place: `poke::poke poke.rs:4`},
	{command: "/usr/bin/python3 crashes/extension.py", place: `read_header extension.py:4`},
	{source: "null.c", command: "make -f crashes/grandchild.mk", place: `set_total null.c:4`},
	{source: "abort.c", command: "./abort", place: `check_state abort.c:4`},
}

// compile builds a source in testdata with the compiler whose name has the prefix, and returns the program's name.
func (l lab) compile(prefix, source string, options ...string) string {
	l.Helper()
	extension := filepath.Ext(source)
	name := strings.TrimSuffix(filepath.Base(source), extension)
	compiler := map[string][]string{".c": {prefix + "gcc", "-O2", "-pthread"}, ".cc": {prefix + "g++", "-O2"}, ".rs": {"rustc", "-O"}}[extension]
	l.tool(slices.Concat(compiler, []string{"-g", source, "-o", name}, options)...)
	return name
}

// crashed is a run that may have failed.
type crashed struct {
	hang   // whose Tombstone is nil if it passed
	status int
}

// crash runs a shell command under the wrapper, in one of the ways.
func (l lab) crash(way, command string) crashed {
	l.Helper()
	if way == byCore {
		var limit unix.Rlimit
		pattern, _ := os.ReadFile("/proc/sys/kernel/core_pattern")
		if unix.Getrlimit(unix.RLIMIT_CORE, &limit) != nil || limit.Max != unix.RLIM_INFINITY || string(pattern) != "core\n" {
			l.Skip("this machine does not write cores to the working folder")
		}
	}
	var stdout, stderr bytes.Buffer
	out := filepath.Join(l.dir, "out.json")
	os.Remove(out)
	cmd := l.command("sh", "-c", fmt.Sprintf("PATH=%s:$PATH; %s --tombstone-out out.json -- %s", l.bin, way, command))
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	_ = cmd.Run()
	c := crashed{hang{stdout: stdout.String(), stderr: stderr.String()}, cmd.ProcessState.ExitCode()}
	if data, err := os.ReadFile(out); err == nil {
		c.Tombstone, err = tombstone.Decode(data)
		if err != nil {
			l.Fatal(err)
		}
	}
	return c
}

// crashedAt checks the place that explains a crash against a pattern.
func crashedAt(t *testing.T, h hang, place string) {
	t.Helper()
	if h.Tombstone == nil {
		t.Fatalf("there is no tombstone:\n%s", h.stderr)
	}
	if h.Location == "" || h.Bugs()[0].Weak || len(h.places()) == 0 || !regexp.MustCompile("^"+place+"$").MatchString(h.places()[0]) {
		t.Errorf("the location is %q and the places are %q, want %s\n%s", h.Location, h.places(), place, h.stderr)
	}
}

func eachWay(t *testing.T, test func(t *testing.T, way string)) {
	t.Run("traced", func(t *testing.T) { test(t, byTracing) })
	t.Run("core", func(t *testing.T) { test(t, byCore) })
}

func TestACrashHasItsPlace(t *testing.T) {
	t.Parallel()
	for _, row := range crashRows {
		t.Run(row.command, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			program := strings.Fields(row.command)[0]
			if row.source != "" {
				l.compile("", "crashes/"+row.source)
			}
			native := strings.HasPrefix(program, "./")
			if native {
				l.tool("strip", "-g", "-o", "named", program)
				l.tool("strip", "-o", "bare", program)
			} else {
				l.tool(program, "--version")
			}
			bugs := make(map[string]bool)
			eachWay(t, func(t *testing.T, way string) {
				l.T = t
				c := l.crash(way, row.command)
				crashedAt(t, c.hang, row.place)
				bugs[c.Fingerprint] = true
				if !native {
					return
				}
				function, place, _ := strings.Cut(row.place, " ")
				crashedAt(t, l.crash(way, "./named").hang, cmp.Or(row.withoutLines, function))
				// A stripped frame of a static library cannot be told from the program's, so any may be the one.
				var offsets []string
				for _, f := range l.crash(way, "./bare").Frames {
					if f.Own {
						offsets = append(offsets, f.Offset.String())
					}
				}
				if source := l.tool(append([]string{"addr2line", "-ie", program}, offsets...)...); !regexp.MustCompile(place).MatchString(source) {
					t.Errorf("%v are at\n%swant %s", offsets, source, place)
				}
			})
			if len(bugs) > 1 {
				t.Errorf("one crash is several bugs: %v", bugs)
			}
		})
	}
}

func TestACrashInAnExtensionIsAtItsLineAlsoUnderFaulthandler(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.tool("/usr/bin/python3", "--version")
	l.compile("", "crashes/traced.c", "-shared", "-fPIC", "-w")
	eachWay(t, func(t *testing.T, way string) {
		l.T = t
		c, silent := l.crash(way, "/usr/bin/python3 -X faulthandler crashes/caller.py"), l.crash(way, "/usr/bin/python3 crashes/caller.py")
		crashedAt(t, c.hang, `fault traced.c:12`)
		if !strings.HasSuffix(c.Location, "traced.c:12") || c.Fingerprint != silent.Fingerprint ||
			!slices.ContainsFunc(c.Frames, func(f tombstone.Frame) bool { return f.Function == "save" && f.Line == 4 }) {
			t.Errorf("the bug is %v at %s, and without faulthandler %v:\n%v", c.Grouping.Parts, c.Location, silent.Grouping.Parts, c.Frames)
		}
	})
}

// quirks builds a program that does what tracing could change.
func quirks(t *testing.T, options ...string) lab {
	t.Helper()
	l := newLab(t)
	l.compile("", "crashes/traced.c", append(options, "-O0", "-w")...)
	return l
}

func TestTwoCrashesAreTwoBugsAndAnOverflowIsOne(t *testing.T) {
	t.Parallel()
	l := quirks(t)
	bugs := make(map[string]bool)
	for _, mode := range []string{"fault", "abort", "overflow", "overflow", "overflow", "overflow", "overflow", "overflow"} {
		c := l.crash(byTracing, "./traced "+mode)
		bugs[c.Fingerprint] = true
		if mode == "overflow" && !slices.ContainsFunc(c.Frames, func(f tombstone.Frame) bool { return f.Repeats > 500 }) || len(c.Frames) > 10 {
			t.Errorf("%s has the frames %v", mode, c.Frames)
		}
	}
	if len(bugs) != 3 {
		t.Errorf("three crashes gave these bugs: %v", bugs)
	}
}

func TestOnlyASilentCrashSuggestsTheFlag(t *testing.T) {
	t.Parallel()
	l := quirks(t)
	for _, test := range []struct {
		way, command string
		suggests     bool
	}{
		{unaided, "./traced fault", true},
		{unaided, "sh -c './traced fault; exit 2'", true},
		{unaided, "./traced death then fail", false},
		{unaided, "sh -c 'kill -9 $$'", false},
		{byTracing, "./traced fault", false},
		{byTracing, "./traced secret", false},
	} {
		if c := l.crash(test.way, test.command); says("fatal-guard --stacks")(c.hang) != test.suggests {
			t.Errorf("%s -- %s printed:\n%s", test.way, test.command, c.stderr)
		}
	}
}

func TestAnExpectedCrashExplainsNothing(t *testing.T) {
	t.Parallel()
	l := quirks(t)
	eachWay(t, func(t *testing.T, way string) {
		l.T = t
		if c := l.crash(way, "./traced death"); c.status != 0 || c.stderr != "" {
			t.Errorf("a pass ended with %d:\n%s", c.status, c.stderr)
		}
		c := l.crash(way, "./traced death then fail")
		if c.Location != "" || c.Fingerprint != l.crash(unaided, "./traced death then fail").Fingerprint {
			t.Errorf("the death test is blamed:\n%s", c.stderr)
		}
	})
}

func TestOnlyThisRunsCoreIsReadAndItIsKept(t *testing.T) {
	t.Parallel()
	l := quirks(t)
	l.contains(l.crash(byCore, "./traced fault").stderr, "a core dump is in core")
	before := l.tool("cksum", "core")
	// The file is as new as one that a run beside this one has just written.
	if c := l.crash(unaided, "sh -c 'touch core; exec ./traced abort'"); c.Stacks != nil || c.Resources.CoreDumped {
		t.Errorf("got the stacks %+v", c.Stacks)
	}
	if after := l.tool("cksum", "core"); after != before {
		t.Errorf("the core was %s, and is %s", before, after)
	}
}

func TestCoresThatAreElsewhereOrOfNoUse(t *testing.T) {
	t.Parallel()
	l := quirks(t)
	crashedAt(t, l.crash(byCore, "sh -c 'mkdir -p a/b; cd a/b; ../../traced fault; exit 1'").hang, `fault traced.c:12`)
	crashedAt(t, l.crash(byCore, "env -i ./traced abort").hang, `give_up traced.c:13`)
	l.contains(l.crash(byCore, "sh -c 'ulimit -c 100; exec ./traced fault'").stderr, "the core was cut short", "--stacks")
	c := l.crash(byCore, "sh -c 'cp traced copy; ./copy fault; cp /bin/sh copy; exit 1'")
	if !strings.Contains(c.Stacks[0].Problem, "it has changed since the crash") || c.Frames[0].Function != "" {
		t.Errorf("a rebuilt program gave %+v", c.Stacks)
	}
	for _, junk := range []string{"echo junk >core", "head -c 3000 a/b/core >core", "mkfifo core"} {
		if c := l.crash(unaided, "sh -c 'rm core; "+junk+"; exit 139'"); c.status != 139 || c.Stacks != nil {
			t.Errorf("after %s, the status is %d and the stacks are %+v", junk, c.status, c.Stacks)
		}
	}
}

func TestAFailedTestGetsItsOwnProgramsCrash(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	list := ""
	for _, source := range []string{"libc.c", "abort.c", "thread.c", "nullcall.c", "null.c", "inline.cc"} {
		name := l.compile("", "crashes/"+source)
		list += fmt.Sprintf("add_test(%s ./%s)\n", name, name)
	}
	l.tool("ctest", "--version")
	if err := os.WriteFile(filepath.Join(l.dir, "CTestTestfile.cmake"), []byte(list), 0o644); err != nil {
		t.Fatal(err)
	}
	crashedAt(t, l.crash(byTracing, "ctest").hang, `name_width libc.c:5`)
	if runtime.GOARCH == "amd64" {
		crashedAt(t, l.crash(byTracing, "ctest -R inline").hang, `shop::Cart.*`)
	}
	// Each core replaces the one before, so the first test's is gone.
	c := l.crash(byCore, "ctest -R 'libc|abort'")
	if c.Location != "" || !says("died of SIGABRT in check_state at ")(c.hang) {
		t.Errorf("the location is %q:\n%s", c.Location, c.stderr)
	}
}
