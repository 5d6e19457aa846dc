//go:build linux

package wrapper

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/guard"
)

func TestAChildStartedAfterFgIsTraced(t *testing.T) {
	l := newLab(t)
	s := l.shell()
	l.write("command", `echo ready.; read word; sh -c 'kill -SEGV $$'; exit 2`)
	s.enter("ulimit -c 0; fatal-guard --stacks sh command")
	s.expect(`ready\.`)
	s.press(ctrlZ)
	s.prompt()
	s.enter("fg")
	s.expect(`--stacks sh command`)
	s.enter("go")
	l.equal("status", s.prompt(), 2)
	if _, stack := l.tombstone().ExplainingStack(); stack == nil {
		t.Errorf("the stacks are %+v", l.tombstone().Stacks)
	}
}

func TestTheLibraryTracesWithoutStandingIn(t *testing.T) {
	result, err := guard.Run(t.Context(), guard.Command{Argv: []string{"sh", "-c", "ulimit -c 0; kill -SEGV $$"}, Stacks: true})
	if err != nil {
		t.Fatal(err)
	}
	if process, _ := result.Tombstone.ExplainingStack(); process == nil || process.Signal != "SIGSEGV" || process.PID != result.Tombstone.PID {
		t.Errorf("the stacks are %+v", result.Tombstone.Stacks)
	}
}

// The wrapper hears of each continuation a moment late, and asks for the command to be traced again.
func TestASuspensionRightAfterAContinuationIsAPlainOne(t *testing.T) {
	l := newLab(t)
	p := l.start(`exec fatal-guard --stacks --timeout 10m -- sh -c 'echo $$ >new; mv new pid; exec sleep 600'`)
	l.until("the command to start", func() bool { return l.read("pid") != "" })
	pid, err := strconv.Atoi(strings.TrimSpace(l.read("pid")))
	l.check(err)
	for gap := time.Duration(0); gap < 600*time.Microsecond; gap += 5 * time.Microsecond {
		l.check(unix.Kill(pid, unix.SIGCONT))
		for continued := time.Now(); time.Since(continued) < gap; {
			continue // A sleep would be too coarse.
		}
		l.check(unix.Kill(pid, unix.SIGSTOP))
		time.Sleep(2 * time.Millisecond) // for the late request to do its harm
		l.until("the command to be stopped, and not for its tracer", func() bool { return state(pid) == "T" })
	}
	l.check(unix.Kill(pid, unix.SIGKILL))
	p.wait()
}

func TestTracingLeavesTheHostsChildrenTheirLimitOnFiles(t *testing.T) {
	const inherited, insideVariable = "300\n", "TEST_INHERITED_LIMIT"
	if os.Getenv(insideVariable) == "" { // Go raises the limit at its start, so the host is a new process.
		host := exec.Command("sh", "-c", `ulimit -Sn 300; exec "$@"`, "sh", os.Args[0], "-test.run=^"+t.Name()+"$")
		host.Env = append(os.Environ(), insideVariable+"=1", "GORACE=atexit_sleep_ms=0")
		if output, err := host.CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, output)
		}
		return
	}
	traceExpecting := func(limit string) {
		t.Helper()
		result, err := guard.Run(t.Context(), guard.Command{Argv: []string{"sh", "-c", "test $(ulimit -Sn) = " + limit}, Stacks: true})
		if err != nil || result.ExitCode != 0 {
			t.Errorf("the command's limit is not %s: %v", limit, err)
		}
	}
	traceExpecting(inherited)
	if limit, _ := exec.Command("sh", "-c", "ulimit -Sn").Output(); string(limit) != inherited {
		t.Errorf("a later child of the host has the limit %s", limit)
	}
	if err := unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 400, Max: 400}); err != nil {
		t.Fatal(err)
	}
	traceExpecting("400")
}
