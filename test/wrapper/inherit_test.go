//go:build linux

package wrapper

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/test/internal/binaries"
)

const (
	showSignals = "grep -hE '^Sig(Blk|Ign)|open files' /proc/self/status /proc/self/limits"
	showStreams = `sh -c 'for fd in 0 1 2; do [ -e /proc/$$/fd/$fd ] && open="$open $fd"; done; echo "open:$open" >&7'`
	goVariables = "GOMEMLIMIT=2G GOGC=1 GODEBUG=gctrace=1,inittrace=1,schedtrace=1 GOMAXPROCS=77 GOTRACEBACK=crash GOROOT=/none"
	showOwnPID  = `sh -c 'echo $((LISTEN_PID - $$)) $((WATCHDOG_PID - $$)) $((SYSTEMD_EXEC_PID - $$))'`
)

// In these scripts X is the wrapper, or nothing for a bare run.
var (
	// inheritedInAnyBuild does not need the entry point.
	inheritedInAnyBuild = []string{
		"X " + showSignals,
		"ulimit -Sn 200; env --ignore-signal=HUP,INT,TSTP,TTIN,TTOU,CONT --block-signal=USR1,ALRM X " + showSignals,
		`sh -c 'LISTEN_PID=$$ WATCHDOG_PID=$$ SYSTEMD_EXEC_PID=$$ exec "$@"' - X ` + showOwnPID,
		"LISTEN_PID=1 WATCHDOG_PID=2 LISTEN_PIDFDID=3 X printenv LISTEN_PID WATCHDOG_PID LISTEN_PIDFDID",
		"echo 'echo no first line' >script; chmod +x script; env --ignore-signal=HUP X ./script",
		"env --ignore-signal=HUP X sh -c 'ls /proc/$$/fd' 5</dev/null",
	}
	inheritedAtEntry = []string{
		"env --ignore-signal=PIPE,QUIT X " + showSignals,
		"env --block-signal=TERM,INT,CHLD X " + showSignals,
		"env --ignore-signal=ILL,PROF,URG,CHLD,50 --block-signal=ILL,PROF,URG,50 X " + showSignals,
		"X " + showStreams + " 7>&1 <&-",
		"X " + showStreams + " 7>&1 >&-",
		"X " + showStreams + " 7>&1 2>&-",
		"X " + showStreams + " 7>&1 >&- 2>/dev/null",
		"env --ignore-signal=PIPE X " + showStreams + " 7>&1 <&- >&- 2>&-",
		goVariables + " X sh -c 'sleep 0.05; env | grep ^GO | sort' 2>&1",
	}
)

func (l *lab) needEntryPoint() {
	if !binaries.HasEntryPoint {
		l.Skip("this architecture has no entry point")
	}
	if exec.Command("env", "--block-signal", "true").Run() != nil {
		l.Skip("env cannot set the signal state")
	}
}

// sameAsBare runs each script with and without the wrapper.
func (l *lab) sameAsBare(output func(script string) string, wrapper string, scripts ...string) {
	l.Helper()
	for _, script := range scripts {
		bare := output(strings.Replace(script, "X ", "", 1))
		if bare == "" {
			l.Fatalf("%s prints nothing", script)
		}
		l.equal(script, output(strings.Replace(script, "X ", wrapper+" ", 1)), bare)
	}
}

func (l *lab) stdout(script string) string { return l.run(script).stdout }

func TestCommandInheritsTheCallersState(t *testing.T) {
	l := newLab(t)
	l.needEntryPoint()
	for _, wrapper := range []string{"fatal-guard", "fatal-guard fatal-guard"} {
		l.sameAsBare(l.stdout, wrapper, inheritedInAnyBuild...)
		l.sameAsBare(l.stdout, wrapper, inheritedAtEntry...)
	}
}

func TestCommandOnATerminalInheritsTheCallersState(t *testing.T) {
	l := newLab(t)
	l.needEntryPoint()
	s := l.shell()
	l.sameAsBare(s.outputOf, "fatal-guard", inheritedInAnyBuild...)
	l.sameAsBare(s.outputOf, "fatal-guard", inheritedAtEntry...)

	s.enter(`env --ignore-signal=PIPE fatal-guard sh -c 'echo ready; read line; echo "got $line"; exec sleep 600'`)
	s.expect(`ready\r`)
	s.enter("keys")
	s.expect("got keys")
	s.press(ctrlC)
	l.equal("status", s.prompt(), 130)
}

func TestRestartedCommandInheritsTheCallersState(t *testing.T) {
	l := newLab(t)
	l.needEntryPoint()
	// This is every signal. An emulator keeps SEGV and BUS to itself, so it is not in the lists above.
	const setUp, fail = "ulimit -Sn 200; env --ignore-signal --block-signal ", showSignals + " /no/file"
	want := l.stdout(setUp + fail)
	l.equal("state", l.stdout(setUp+"fatal-guard --restart 1 --restart-delay 50ms "+fail), want+want)
}

func TestFailedStartIsKnownWhateverIsInherited(t *testing.T) {
	l := newLab(t)
	l.write("broken", "#!/no/such/interpreter\n")
	l.equal("no interpreter", l.run("trap '' HUP; fatal-guard ./broken").status, 127)
	l.equal("a folder", l.run("trap '' HUP; fatal-guard /").status, 126)
}

func TestKilledWrapperKillsACommandThatIgnoresSignals(t *testing.T) {
	l := newLab(t)
	p := l.start("trap '' HUP; exec fatal-guard sh -c 'echo $$; exec sleep 600'")
	pid := p.stdout.number(`(\d+)\n`)
	p.signal(unix.SIGKILL)
	l.until("the command's end", func() bool { return gone(pid) })
}

func TestIgnoredTermIsForwardedAndIsNoRequestToStop(t *testing.T) {
	l := newLab(t)
	l.needEntryPoint()
	p := l.start("trap '' TERM; exec fatal-guard --restart 1 --restart-delay 0 listen parent")
	pid := p.stdout.number(`parent is (\d+)\.`)
	p.signal(unix.SIGTERM)
	p.stdout.expect(`parent got 15\.`)
	l.check(unix.Kill(pid, unix.SIGKILL))
	p.stdout.expect("parent is")
}

func TestEnvironmentKeepsItsOrderAndReachesTheHandler(t *testing.T) {
	l := newLab(t)
	l.needEntryPoint()
	variables := "A=1 " + goVariables + " Z=2"
	got := strings.Fields(l.stdout("env -i " + variables + " " + bin + "/fatal-guard /usr/bin/env"))
	l.equal("variables", strings.Join(got[:len(got)-1], " "), variables)

	l.write("handler", "#!/bin/sh\necho \"$GOMEMLIMIT ${GOMAXPROCS-unset}\" >handled")
	l.run("GOMEMLIMIT=2G fatal-guard --handler ./handler false")
	l.equal("the handler's variables", l.read("handled"), "2G unset\n")
}

// buildWrapper builds another kind of wrapper, and returns its path.
func (l *lab) buildWrapper(env []string, flags ...string) string {
	path := filepath.Join(l.dir, "other-build")
	build := exec.Command("go", slices.Concat([]string{"build", "-buildvcs=false", "-o", path}, flags, []string{binaries.Wrapper})...)
	build.Env = append(os.Environ(), env...)
	if output, err := build.CombinedOutput(); err != nil {
		l.Fatalf("%v\n%s", err, output)
	}
	return path
}

func TestPlainBuildKeepsWhatTheRuntimeLeaves(t *testing.T) {
	l := newLab(t)
	l.needEntryPoint()
	l.sameAsBare(l.stdout, l.buildWrapper(nil), inheritedInAnyBuild...)
}

func TestEntryPointOfTheOtherArchitecture(t *testing.T) {
	l := newLab(t)
	l.needEntryPoint()
	arch, emulator := "arm64", "qemu-aarch64"
	if runtime.GOARCH == arch {
		arch, emulator = "amd64", "qemu-x86_64"
	}
	l.need(emulator)
	// These are the flags of make cross, whose build cache is then used.
	wrapper := l.buildWrapper([]string{"GOARCH=" + arch, "CGO_ENABLED=0"}, "-trimpath", "-tags=urfave_cli_no_docs", binaries.EntryFlag)
	// Before version 2.76, glib's own allocator can stay locked in a child that QEMU forks.
	l.env = append(l.env, "G_SLICE=always-malloc")
	l.sameAsBare(l.stdout, emulator+" "+wrapper, slices.Concat(inheritedInAnyBuild, inheritedAtEntry)...)
}
