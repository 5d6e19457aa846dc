//go:build linux

package wrapper

import (
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// eachWay runs a test with the command on a controlling pty, in our own group, under two
// wrappers, with the keyboard taken only on demand, and traced.
func eachWay(t *testing.T, test func(l *lab, s *shell, wrap func(command string) string)) {
	for name, form := range map[string]string{
		"console":               "fatal-guard X",
		"redirected":            "fatal-guard X >/dev/null",
		"no stdin":              "fatal-guard X </dev/null",
		"nested":                "fatal-guard fatal-guard X",
		"no TIOCSTI":            "fatal-guard X",
		"traced":                "fatal-guard --stacks X",
		"traced and redirected": "fatal-guard --stacks X >/dev/null",
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			if name == "no TIOCSTI" {
				l.refuseTIOCSTI()
			}
			test(l, l.shell(), func(command string) string { return strings.Replace(form, "X", command, 1) })
		})
	}
}

const sleeper = `sh -c 'echo pid $$. >&2; exec sleep 600'`

func TestCtrlCStopsACallingScript(t *testing.T) {
	eachWay(t, func(l *lab, s *shell, wrap func(string) string) {
		l.write("script", wrap(sleeper)+"\ntouch went-on\n")
		s.enter("bash script")
		s.expect(`pid \d+\.`)
		s.press(ctrlC)
		l.equal("status", s.prompt(), 130)
		l.noTombstone()
	})
}

func TestCtrlBackslashIsACrash(t *testing.T) {
	eachWay(t, func(l *lab, s *shell, wrap func(string) string) {
		s.enter("ulimit -c 0; " + wrap(sleeper))
		s.expect(`pid \d+\.`)
		s.press(ctrlBackslash)
		l.equal("status", s.prompt(), 131)
		l.equal("reason", l.tombstone().Reason, "killed_by_SIGQUIT")
	})
}

func TestCtrlZSuspendsACallingScript(t *testing.T) {
	eachWay(t, func(l *lab, s *shell, wrap func(string) string) {
		before := s.modes()
		l.write("command", "echo pid $$. >&2; read word </dev/tty; echo heard $word. >&2; exit 5")
		l.write("script", wrap("sh command")+"\nexit\n")
		s.enter("bash script")
		pid := s.number(`pid (\d+)\.`)
		s.press(ctrlZ)
		l.equal("status", s.prompt(), 148)
		l.until("the command to stop", func() bool { return state(pid) == "T" })
		s.enter("fg")
		l.until("the command to go on", func() bool { return state(pid) != "T" })
		s.enter("this")
		s.expect(`heard this\.`)
		l.equal("status", s.prompt(), 5)
		l.equal("modes", s.modes(), before)
	})
}

func TestKillEndsASuspendedJob(t *testing.T) {
	eachWay(t, func(l *lab, s *shell, wrap func(string) string) {
		s.enter(wrap(sleeper))
		s.expect(`pid \d+\.`)
		s.press(ctrlZ)
		s.prompt()
		s.enter("echo job $(jobs -p).; kill %1")
		wrapper := s.number(`job (\d+)\.`)
		l.until("the wrapper to end", func() bool { return gone(wrapper) })
		l.noTombstone()
	})
}

func TestSuspendedWrapperWakesWithItsCommand(t *testing.T) {
	eachWay(t, func(l *lab, s *shell, wrap func(string) string) {
		s.enter(wrap(`sh -c 'echo pid $$. >&2; kill -STOP $$; echo again $((6*7)) >&2'`))
		pid := s.number(`pid (\d+)\.`)
		l.equal("status", s.prompt(), 147)
		l.check(unix.Kill(pid, unix.SIGCONT))
		s.expect("again 42")
	})
}

func TestBackgroundJobStopsForInputUntilBroughtForward(t *testing.T) {
	eachWay(t, func(l *lab, s *shell, wrap func(string) string) {
		l.write("command", "read word </dev/tty; echo heard $word. >&2")
		s.enter(wrap("sh command") + " & echo job $!.; wait $!")
		wrapper := s.number(`job (\d+)\.`)
		l.equal("status of the stop", s.prompt(), 149)
		s.enter("fg")
		l.until("the job to go on", func() bool { return state(wrapper) != "T" })
		s.enter("this")
		s.expect(`heard this\.`)
		l.equal("status", s.prompt(), 0)
	})
}

func TestRunningJobBroughtForwardGetsTheKeys(t *testing.T) {
	l := newLab(t)
	l.needTIOCSTI()
	s := l.shell()
	l.write("command", "echo polling; until read -t 0; do sleep 0.01; done; read word; echo heard $word.")
	s.enter("fatal-guard bash command &")
	s.expect("polling")
	s.enter("fg")
	s.expect(`bash command\r\n`)
	s.enter("this")
	s.expect(`heard this\.`)
	l.equal("status", s.prompt(), 0)
}

func TestSignalsOnAConsole(t *testing.T) {
	l := newLab(t)
	s := l.shell()
	s.enter("sh -c 'echo wrapper $$.; exec fatal-guard \"$@\"' sh " + family)
	wrapper := s.number(`wrapper (\d+)\.`)
	hear(s.screen)
	sendEach(s.screen, -wrapper, "parent", "child")
	s.all, s.seen = nil, 0
	sendEach(s.screen, wrapper, "parent")
	l.check(unix.Kill(-wrapper, unix.SIGPWR))
	l.equal("status", s.prompt(), 0)
	l.equal("signals to the wrapper alone", strings.Count(string(s.all), " got "), len(forwarded))
}

func TestCtrlCInAWrappedShellSparesItsCaller(t *testing.T) {
	l := newLab(t)
	s := l.shell()
	l.write("script", "trap 'echo caller interrupted' INT; PS1='<status $?> ' fatal-guard bash --norc --noediting; exit")
	s.enter("bash script")
	s.prompt()
	s.enter("echo shell $$.")
	inner := s.number(`shell (\d+)\.`)
	s.prompt()
	l.until("the shell to read", func() bool { return state(inner) == "S" }) // Until then it may miss an INT.
	s.press(ctrlC)
	s.prompt()
	s.enter(sleeper)
	s.expect(`pid \d+\.`)
	s.press(ctrlZ)
	l.equal("status of the inner job", s.prompt(), 148)
	s.enter("kill -9 %1; disown -a; exit 0")
	l.equal("status", s.prompt(), 0)
	l.equal("the caller was interrupted", strings.Contains(string(s.all), "caller interrupted"), false)
}

func TestCtrlCReadAsInputReachesTheCallerOnlyThroughTheGroup(t *testing.T) {
	for target, want := range map[string]bool{"$$": false, "0": true} {
		t.Run(target, func(t *testing.T) {
			l := newLab(t)
			s := l.shell()
			l.write("command", "stty -isig -icanon; echo raw$((1)); head -c1; stty sane; kill -INT "+target)
			l.write("script", "trap 'echo caller interrupted' INT; fatal-guard sh command; exit")
			s.enter("sh script")
			s.expect("raw1")
			s.press(ctrlC)
			s.prompt()
			l.equal("the caller was interrupted", strings.Contains(string(s.all), "caller interrupted"), want)
			l.noTombstone()
		})
	}
}

func TestCtrlCReadAsInputDoesNotEndRestarts(t *testing.T) {
	l := newLab(t)
	s := l.shell()
	l.write("command", "[ -e ran ] && exit; touch ran; stty -isig -icanon; echo raw$((1)); head -c1; stty sane; false")
	s.enter("fatal-guard --restart 1 --restart-delay 0 sh command")
	s.expect("raw1")
	s.press(ctrlC)
	l.equal("status", s.prompt(), 0)
}

func TestKillOfTheJobEndsItsChildren(t *testing.T) {
	l := newLab(t)
	s := l.shell()
	s.enter("fatal-guard sh -c 'sleep 600 & echo child $!.; wait' &")
	child := s.number(`child (\d+)\.`)
	s.enter("kill -9 %1")
	l.until("the child to end", func() bool { return gone(child) })
}

func TestCommandInAGroupOfItsOwnCanReadTheTerminal(t *testing.T) {
	for name, line := range map[string]string{
		"its child": "fatal-guard timeout 600 head -1 | cat",
		"itself":    `fatal-guard perl -e 'setpgrp; print scalar <STDIN>' | cat`,
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.need(strings.Fields(line)[1])
			s := l.shell()
			s.enter(line + " | tr a-z A-Z")
			s.enter("this")
			s.expect("THIS")
			l.equal("status", s.prompt(), 0)
		})
	}
}

func TestKeysSignalTheWholeJobWhileTheTerminalIsLent(t *testing.T) {
	l := newLab(t)
	s := l.shell()
	s.enter(`fatal-guard timeout 600 sh -c 'while read a; do echo heard $a. >&2; done' | sleep 600`)
	s.enter("one")
	s.expect(`heard one\.`)
	s.press(ctrlZ)
	l.equal("status after Ctrl-Z", s.prompt(), 148)
	s.enter("fg")
	s.expect(`sleep 600\r\n`)
	s.enter("two")
	s.expect(`heard two\.`)
	s.press(ctrlC)
	l.equal("status after Ctrl-C", s.prompt(), 130)
	l.noTombstone()
}

func TestPagerGetsTheTerminalBack(t *testing.T) {
	l := newLab(t)
	s := l.shell()
	l.write("pager", "read first; stty -echo </dev/tty; echo paging $first.; read key </dev/tty; stty echo </dev/tty; echo key $key.; touch go")
	s.enter("fatal-guard timeout 600 sh -c 'head -1; " + await("go") + "' | sh pager")
	s.enter("one")
	s.expect(`paging one\.`)
	s.enter("q")
	s.expect(`key q\.`)
	l.equal("status", s.prompt(), 0)
}
