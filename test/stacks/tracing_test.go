//go:build linux

package stacks

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/creack/pty"
)

func TestTracingWorksOnATerminal(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.compile("", "crashes/null.c")
	l.tool("make", "--version")
	cmd := l.command("sh", "-c", "ulimit -c 0; FATAL_GUARD_STACKS=1 "+l.bin+"/fatal-guard -- make -f crashes/grandchild.mk")
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	screen, _ := io.ReadAll(terminal)
	_ = cmd.Wait()
	l.contains(string(screen), "crashes/null.c:4 in set_total", "null (pid ", ") died of SIGSEGV")
}

func TestTracingGoesOnAfterASuspension(t *testing.T) {
	t.Parallel()
	crashedAt(t, quirks(t).crash(byTracing+" --timeout 1m", "./traced resume").hang, `fault traced.c:12`)
}

func TestAHangHasItsStackUnderTracing(t *testing.T) {
	t.Parallel()
	l := awkward(t)
	l.variables = []string{"FATAL_GUARD_STACKS=1"}
	l.hang(says(" spinning in retry at awkward.c:15"), "./awkward", "loop")
}

func TestNestedWrappersEachHaveTheStack(t *testing.T) {
	t.Parallel()
	l := quirks(t)
	for _, inner := range []string{"", "--stacks"} {
		crashedAt(t, l.crash(byTracing, "fatal-guard "+inner+" -- ./traced fault").hang, `fault traced.c:12`)
	}
}

func TestTheFirstProcessOfANamespaceDiesOfItsFault(t *testing.T) {
	t.Parallel()
	l := quirks(t)
	if l.command("unshare", "-Urpf", "true").Run() != nil {
		t.Skip("this user cannot make a PID namespace")
	}
	crashedAt(t, l.crash(byTracing+" --timeout 1m", "unshare -Urpf ./traced fault").hang, `fault traced.c:12`)
}

func TestWhatTracingCannotSeeIsSaid(t *testing.T) {
	t.Parallel()
	l := quirks(t)
	l.contains(l.crash(byTracing, "./traced secret").stderr, "it is not dumpable")
	if c := l.crash(byTracing, "./traced handled"); c.status != 9 || c.Stacks != nil {
		t.Errorf("a handled fault gave status %d and %+v", c.status, c.Stacks)
	}
	l.contains(l.crash(byTracing, "sh -c 'exit 139'").stderr, "no traced process died of a crash")
}

func TestAnIgnoredSignalDoesNotEndAnEndlessWait(t *testing.T) {
	t.Parallel()
	if runtime.GOARCH != "amd64" {
		t.Skip("the call can be made again only on amd64")
	}
	if c := quirks(t).crash(byTracing, "./traced epoll"); c.status != 0 {
		t.Errorf("status %d:\n%s", c.status, c.stderr)
	}
}

func TestTheCommandOutlivesItsTracer(t *testing.T) {
	t.Parallel()
	const script = `'kill -9 $(awk "/TracerPid/ { print \$2 ? \$2 : \"none\" }" /proc/$$/status) && sleep 0.1 && echo alive'`
	if c := newLab(t).crash(byTracing, "sh -c "+script); c.status != 0 || c.stdout != "alive\n" {
		t.Errorf("status %d, output %q\n%s", c.status, c.stdout, c.stderr)
	}
}

func TestDebuggersWorkUnderTracing(t *testing.T) {
	t.Parallel()
	l := quirks(t)
	t.Run("gdb", func(t *testing.T) {
		l.T = t
		l.tool("gdb", "--version")
		if c := l.crash(byTracing, "sh -c 'gdb -nx -batch -ex run -ex bt --args ./traced fault; exit 1'"); !strings.HasSuffix(c.Location, "traced.c:12") {
			t.Errorf("the location is %q:\n%s%s", c.Location, c.stdout, c.stderr)
		}
	})
	t.Run("strace", func(t *testing.T) {
		l.T = t
		l.tool("strace", "-V")
		l.contains(l.crash(byTracing, "env strace -f ./traced death").stderr, "+++ killed by SIGABRT")
	})
	t.Run("valgrind", func(t *testing.T) {
		l.T = t
		l.tool("valgrind", "--version")
		for _, way := range []string{unaided, byTracing} {
			if c := l.crash(way, "valgrind -q ./traced fault"); len(c.Frames) != 2 || c.Frames[0].Function != "fault" || c.Location != "traced.c:12" {
				t.Errorf("the frames are %v:\n%s", c.Frames, c.stderr)
			}
		}
	})
}

func TestLeakSanitizerWorksUnderTracing(t *testing.T) {
	t.Parallel()
	for _, options := range []string{"-fsanitize=address", "-fsanitize=leak", "-fsanitize=address -static-libasan"} {
		l := quirks(t, strings.Fields(options)...)
		if l.crash(unaided, "./traced nothing").status != 0 {
			t.Skip("sanitizers do not work on this machine")
		}
		if c := l.crash(byTracing, "./traced nothing"); c.status != 0 {
			t.Errorf("%s:\n%s", options, c.stderr)
		}
	}
	l := quirks(t)
	library := strings.TrimSpace(l.tool("gcc", "-print-file-name=liblsan.so"))
	if c := l.crash(byTracing, "env LD_PRELOAD="+library+" ./traced nothing"); c.status != 0 {
		t.Errorf("preloaded:\n%s", c.stderr)
	}
}

func TestDoctestFinishesUnderTracing(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat("/usr/include/doctest/doctest.h"); err != nil {
		t.Skip(err)
	}
	l := newLab(t)
	l.compile("", "crashes/checks.cc", "-O0", "-g0")
	if bare, traced := l.crash(unaided, "./checks"), l.crash(byTracing, "./checks"); traced.status != 1 || traced.stdout != bare.stdout {
		t.Errorf("status %d:\n%s", traced.status, traced.stdout)
	}
}

func TestASetuidProgramKeepsItsPrivilegesUnderTracing(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("only root can give a file to another user")
	}
	l := quirks(t)
	l.tool("chown", "65533:65533", "traced")
	l.tool("chmod", "6755", "traced")
	l.tool("ln", "-s", "traced", "link")
	if err := os.WriteFile(filepath.Join(l.dir, "script"), []byte("#!./traced who\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	for _, command := range []string{"env GREETING=hello ./link who 'a b'", "sh -c '$PWD/traced who x; true'", "./script"} {
		bare, traced := l.crash(unaided, command), l.crash(byTracing, command)
		if !strings.HasPrefix(bare.stdout, "65533 65533 ") {
			t.Skip("this file system ignores setuid")
		}
		if traced.stdout != bare.stdout || traced.stderr != "" {
			t.Errorf("%s printed %q, want %q\n%s", command, traced.stdout, bare.stdout, traced.stderr)
		}
	}
	l.tool("chmod", "4711", "traced")
	l.contains(l.crash(byTracing, "./traced who x").stderr, "if that is setuid, it ran without its privileges")
}
