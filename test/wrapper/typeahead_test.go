//go:build linux

package wrapper

import (
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// refuseTIOCSTI does for every process that the test starts from now on what
// dev.tty.legacy_tiocsti=0 does for ordinary users.
func (l *lab) refuseTIOCSTI() {
	runtime.LockOSThread() // For good: the filter is on this thread, which ends with the test.
	const load, jumpIfEqual = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ
	const callAt, secondArgumentAt = 0, 24 // in struct seccomp_data
	steps := []unix.SockFilter{
		{Code: load, K: callAt},
		{Code: jumpIfEqual, K: unix.SYS_IOCTL, Jf: 3},
		{Code: load, K: secondArgumentAt},
		{Code: jumpIfEqual, K: unix.TIOCSTI, Jf: 1},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EIO)},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW},
	}
	filter := unix.SockFprog{Len: uint16(len(steps)), Filter: &steps[0]}
	l.check(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&filter))); errno != 0 {
		l.Skipf("cannot install a seccomp filter: %v", errno)
	}
}

func (l *lab) needTIOCSTI() {
	if l.run("grep -qsx 0 /proc/sys/dev/tty/legacy_tiocsti && ! grep -q 'CapEff:.*fffff$' /proc/self/status").status == 0 {
		l.Skip("this kernel lets no program put input back")
	}
}

// withoutTIOCSTI runs a test in each place that a wrapper can have on its terminal.
// start runs the bash script in the file "job".
func withoutTIOCSTI(t *testing.T, test func(l *lab, s *shell, start func(job string))) {
	for name, line := range map[string]string{
		"at the prompt": "fatal-guard bash job",
		"in a script":   "sh -c 'fatal-guard bash job; exit'",
		"nested":        "fatal-guard fatal-guard bash job",
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.refuseTIOCSTI()
			s := l.shell()
			test(l, s, func(job string) {
				l.write("job", job)
				s.enter(line)
			})
		})
	}
}

// lingers is shell text that, once told to go on, gives the wrapper time to take what it should not.
var lingers = await("go") + "; sleep 1"

func TestKeysTypedAheadStayForTheShell(t *testing.T) {
	for name, test := range map[string]struct{ job, answer string }{
		"never reads":  {"echo asking", ""},
		"has no echo":  {"stty -echo; trap 'stty echo' EXIT; echo asking", ""},
		"reads a line": {"read -p asking", "yes\r"},
		"polls":        {"read -t 600 -p asking", "yes\r"},
		"a password":   {"read -s -p asking", "secret\r"},
	} {
		t.Run(name, func(t *testing.T) {
			withoutTIOCSTI(t, func(l *lab, s *shell, start func(string)) {
				start(test.job + "; echo heard $REPLY.; " + lingers)
				s.expect("asking")
				s.press(test.answer + "(exit 7)\r(exit")
				l.equal("the answer", s.expect(`heard (\w*)\.`), strings.TrimSpace(test.answer))
				l.write("go", "")
				s.expect(`<status 7>`)
				s.enter(" 8)")
				s.expect(`<status 8>`)
				l.equal("showings of the password", strings.Count(string(s.all), "secret"), strings.Count(test.answer, "secret"))
			})
		})
	}
}

func TestKeysTypedAfterRawModeStayForTheShell(t *testing.T) {
	withoutTIOCSTI(t, func(l *lab, s *shell, start func(string)) {
		start("read -n 1 -p asking; echo heard $REPLY.; " + lingers)
		s.expect("asking")
		s.press("y")
		s.expect(`heard y\.`)
		s.enter("(exit 7)")
		l.write("go", "")
		s.expect(`<status 7>`)
	})
}

func TestLinesAreEditedAndEchoedOnceWithoutTIOCSTI(t *testing.T) {
	withoutTIOCSTI(t, func(l *lab, s *shell, start func(string)) {
		start("echo asking; cat >input")
		s.expect("asking\r\n")
		s.press("onx\x7fe\rtwo \x16\x03\rthree\rfour" + ctrlD + ctrlD)
		shown := s.expect(`(?s)(.*)<status 0> `)
		l.equal("input", l.read("input"), "one\ntwo \x03\nthree\nfour")
		l.equal("the screen", shown, "onx\b \be\r\ntwo ^\b^C\r\nthree\r\nfour")
	})
}

func TestCommandThatPollsGetsItsLineWithoutTIOCSTI(t *testing.T) {
	const python = "python3 -c 'import select; print(\"asking\"); p = select.%s(); p.register(0, 1); p.poll(); print(\"heard\", input() + \".\")'"
	for name, test := range map[string]struct{ needs, job, answer string }{
		"poll":        {"python3", strings.Replace(python, "%s", "poll", 1), "yes"},
		"epoll":       {"python3", strings.Replace(python, "%s", "epoll", 1), "yes"},
		"node":        {"node", `node -e 'console.log("asking"); process.stdin.once("data", d => { console.log("heard " + String(d).trim() + "."); process.exit() })'`, "yes"},
		"never waits": {"bash", "echo asking; until read -t 0; do sleep 0.01; done; read; echo heard $REPLY.", ""},
	} {
		t.Run(name, func(t *testing.T) {
			withoutTIOCSTI(t, func(l *lab, s *shell, start func(string)) {
				l.need(test.needs)
				start(test.job)
				s.expect("asking")
				s.enter(test.answer)
				s.expect(`heard ` + test.answer + `\.`)
				s.prompt()
			})
		})
	}
}

func TestPromptDiscardsWhatWasTypedAhead(t *testing.T) {
	withoutTIOCSTI(t, func(l *lab, s *shell, start func(string)) {
		l.need("python3")
		start("echo busy; " + await("go") + `; python3 -c 'import getpass; print("heard", getpass.getpass() + ".")'`)
		s.expect("busy")
		s.enter("too early")
		s.expect("too early")
		l.write("go", "")
		s.expect("Password: ")
		s.enter("sesame")
		l.equal("the password", s.expect(`heard (.*)\.`), "sesame")
	})
}

func TestCtrlCReachesTheJobOfAWrappedShellWithoutTIOCSTI(t *testing.T) {
	l := newLab(t)
	l.refuseTIOCSTI()
	s := l.shell()
	s.enter("fatal-guard bash --norc --noediting")
	s.prompt()
	s.enter(sleeper)
	s.expect(`pid \d+\.`)
	s.press(ctrlC)
	l.equal("status of the inner job", s.prompt(), 130)
	s.enter("exit 5")
	l.equal("status", s.prompt(), 5)
}
