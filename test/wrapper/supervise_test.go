//go:build linux

package wrapper

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/tombstone"
)

// contained runs a script in a PID namespace, where killing a tree can harm nothing else.
func (l *lab) contained(script string) result {
	l.Helper()
	l.write("contained", script+"\nexit\n")
	return l.run(l.inNamespace() + "bash contained")
}

// sleepers prints the argument of each sleep that is still running.
const sleepers = `for p in /proc/[0-9]*; do tr '\0' ' ' <$p/cmdline; echo; done 2>/dev/null | grep '^sleep [0-9]* $' | sort`

func TestTimeoutEndsTheWholeTreeAndNothingElse(t *testing.T) {
	l := newLab(t)
	l.write("tree", `sleep 601 & setsid sleep 602 & (setsid env -i sleep 603 &); (trap '' TERM; exec sleep 604) & sleep 605`)
	got := l.contained("sleep 900 & fatal-guard --timeout 1500 --grace 100ms bash tree; echo status $?; " + sleepers)
	l.equal("what is left", got.stdout, "status 3\nsleep 900 \n")
	l.contains("stderr", got.stderr, "timed out after 1500ms")
	record := l.tombstone()
	l.equal("record", fmt.Sprint(record.Cause, " ", record.Reason, " ", record.ExitCode), "timeout killed_by_SIGTERM 3")
	l.equal("the hung tree is recorded", slices.ContainsFunc(record.Resources.Processes, func(p tombstone.Process) bool { return p.Hung }), true)
}

func TestTimeoutSparesChildrenThatTheWrapperInherited(t *testing.T) {
	l := newLab(t)
	got := l.contained("(sleep 900 & (sleep 0.2; (sleep 901 &)) & exec fatal-guard --timeout 1s sleep 600); " + sleepers)
	l.equal("what is left", got.stdout, "sleep 900 \nsleep 901 \n")
}

func TestTimeoutNamesTheSignalThatEndedIt(t *testing.T) {
	for script, want := range map[string]string{
		`trap "" TERM; sleep 600`:              "SIGKILL",
		`trap "exit 0" TERM; sleep 600 & wait`: "SIGTERM",
		`kill -STOP $$`:                        "SIGTERM",
	} {
		t.Run(script, func(t *testing.T) {
			l := newLab(t)
			got := l.contained("fatal-guard --quiet --timeout 1s --grace 2s sh -c '" + script + "'")
			l.equal("result", got, result{3, "", "fatal-guard: command timed out after 1000ms\n"})
			l.equal("signal", string(l.tombstone().Signal), want)
		})
	}
}

func TestRefusedKillIsReported(t *testing.T) {
	l := newLab(t)
	l.need("setpriv")
	if os.Geteuid() != 0 {
		t.Skip("only root can start another user's process")
	}
	got := l.contained("setpriv --bounding-set -kill fatal-guard --timeout 1s setpriv --reuid 65534 sleep 600")
	l.equal("status", got.status, 3)
	l.contains("stderr", got.stderr, "cannot kill the processes")
}

func TestTimeoutReturnsThoughNobodyReads(t *testing.T) {
	l := newLab(t)
	l.equal("status", l.start(l.inNamespace()+"fatal-guard --timeout 200ms yes 2>&1").wait(), 3)
}

func TestStall(t *testing.T) {
	const talk = "sh -c 'for i in $(seq 30); do echo $i; sleep 0.1; done'"
	for name, test := range map[string]struct {
		script string
		status int
	}{
		"silent":             {"fatal-guard --stall 100ms sh -c 'echo hello; sleep 600'", 3},
		"silent into a file": {"fatal-guard --stall 100ms sleep 600 >file", 3},
		"talking":            {"fatal-guard --stall 2s " + talk, 0},
		"growing a file":     {"fatal-guard --stall 2s " + talk + " >file", 0},
		"held up by reader":  {"set -o pipefail; fatal-guard --stall 1s head -c 9000000 /dev/zero | { sleep 2; cat >/dev/null; }", 0},
		"suspended":          {"fatal-guard --stall 1s sh -c '(sleep 2; kill -CONT $$) & kill -STOP $$'", 0},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.equal("status", l.contained(test.script).status, test.status)
			if test.status != 0 {
				l.equal("cause", l.tombstone().Cause, tombstone.CauseStall)
			}
		})
	}
}

func TestRestartsRecordEveryCrashAndEndTheOldTree(t *testing.T) {
	l := newLab(t)
	l.write("server", sleepers+"\n(setsid sleep 600 &); echo >>runs; exit $(wc -l <runs)")
	got := l.contained("fatal-guard --restart 2 --restart-delay 1ms bash server >file; echo $?; cat file")
	l.equal("last status, and survivors that a run saw", got.stdout, "3\n")
	l.equal("tombstones", len(l.tombstones()), 3)
	for _, record := range l.tombstones() {
		l.equal("restart number", record.Context.Restart, record.ExitCode-1)
	}
}

func TestRestartsEndWithASuccess(t *testing.T) {
	l := newLab(t)
	got := l.contained("fatal-guard --restart always --restart-delay 0 sh -c 'echo >>runs; [ $(wc -l <runs) = 4 ]'")
	l.equal("status", got.status, 0)
	l.equal("tombstones", len(l.tombstones()), 3)
}

func TestStopEndsRestarts(t *testing.T) {
	l := newLab(t)
	p := l.start("exec fatal-guard --restart always --restart-delay 1h sh -c 'exit 6'")
	p.stderr.expect("schemaVersion")
	p.signal(unix.SIGTERM)
	l.equal("status after a stop in the delay", p.wait(), 6)

	p = l.start(`exec fatal-guard --restart always --restart-delay 0 sh -c 'trap "exit 7" TERM; echo ready; ` + await("never") + `'`)
	p.stdout.expect("ready")
	p.signal(unix.SIGTERM)
	l.equal("status after a failure in stopping", p.wait(), 7)
}

func TestLimitsInVariablesApplyToTheOutermostOnly(t *testing.T) {
	l := newLab(t)
	l.contained("FATAL_GUARD_RESTART=1 FATAL_GUARD_RESTART_DELAY=0 fatal-guard fatal-guard sh -c 'echo >>runs; false'")
	l.equal("runs", l.read("runs"), "\n\n")
}

// startInit starts a container's first process, and returns its pid outside.
func (l *lab) startInit(unshare, command string) (*process, int) {
	p := l.start("exec " + unshare + command)
	p.stdout.expect("ready")
	pid, err := strconv.Atoi(strings.TrimSpace(l.run(fmt.Sprint("pgrep -P ", p.pid())).stdout))
	l.check(err)
	return p, pid
}

func TestInitReapsOrphansAndReportsSignalsAsStatuses(t *testing.T) {
	l := newLab(t)
	l.write("script", `for i in 1 2 3; do (true & echo $! >>orphans); done
for pid in $(cat orphans); do while [ -e /proc/$pid ]; do sleep 0.01; done; done; kill -SEGV $$`)
	l.equal("status", l.run("ulimit -c 0; "+l.inNamespace()+"fatal-guard sh script").status, 139)
	l.equal("reason", l.tombstone().Reason, "killed_by_SIGSEGV")
}

func TestInitGivesTheTreeItsGraceOnAStop(t *testing.T) {
	for _, proc := range []string{"--mount-proc ", ""} {
		t.Run(proc, func(t *testing.T) {
			l := newLab(t)
			l.need("pgrep")
			l.write("worker", "trap 'sleep 0.2; echo cleaned up; exit' TERM; echo ready; "+await("never"))
			unshare := strings.Replace(l.inNamespace(), "--mount-proc ", proc, 1)
			p, pid := l.startInit(unshare, "fatal-guard --grace 1m sh -c 'setsid sh worker & exec sleep 600'")
			l.check(unix.Kill(pid, unix.SIGTERM))
			l.contains("stdout", p.stdout.rest(), "cleaned up")
			l.equal("status", p.wait(), 143)
			l.noTombstone()
		})
	}
}

func TestInitNeedsNoShellHomeOrWritableDirectory(t *testing.T) {
	l := newLab(t)
	l.write("script", "mkdir ro; mount -t tmpfs -o ro none ro; cd ro; exec env -i "+bin+"/fatal-guard /bin/ls /no/file")
	got := l.run(l.inNamespace() + "sh script")
	l.equal("status", got.status, 2)
	l.contains("stderr", got.stderr, `{"schemaVersion":1,`)
}

func TestSecretsOfChildrenStayOutOfTheTree(t *testing.T) {
	l := newLab(t)
	l.write("tool", "sleep 600")
	l.write("script", `sh tool --password "correct horse9 battery" --verbose; :`)
	l.contained("fatal-guard --timeout 1s sh script")
	record := string(l.tombstone().JSON())
	l.contains("the tombstone", record, "--verbose")
	l.equal("a word of the password is in it", strings.Contains(record, "battery"), false)
}

func TestTimeoutReachesANestedCommandOnce(t *testing.T) {
	l := newLab(t)
	got := l.contained("fatal-guard --timeout 2s --grace 500ms fatal-guard listen parent")
	l.equal("signals", strings.Count(got.stdout, "got 15."), 1)
}
