//go:build linux

package wrapper

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestCrashOnATerminalIsCapturedAndReported(t *testing.T) {
	l := newLab(t)
	l.write("trace", "Traceback (most recent call last):\n  File \"app.py\", line 3, in rate\n\x1b[31mKeyError\x1b[0m: 'EUR'\n")
	shown := l.shell().outputOf("fatal-guard sh -c '[ -t 0 ] && [ -t 1 ] && [ -t 2 ] && cat trace >&2; exit 1'")
	record := l.tombstone()
	l.equal("error", record.Headline(), "KeyError: 'EUR'")
	l.contains("the output tail", record.Output.Combined.Text, "in rate\nKeyError")
	l.contains("the report", shown, "app.py:3")
	l.equal("JSON on the terminal", strings.Contains(shown, "schemaVersion"), false)
}

func TestScreenIsAsBare(t *testing.T) {
	l := newLab(t)
	s := l.shell()
	l.write("lines", strings.Repeat("one\ntwo\r\n10%\r20%\t\x1b[1mbold\x1b[0m\r\r\n", 3000))
	for _, line := range []string{
		"X cat lines",
		"sh -c 'X cat lines; :'",
		"X sh -c 'cat lines >&2' >/dev/null",
		"X sh -c 'stty -opost; cat lines; stty opost'",
		"X X cat lines",
		"X stty -a",
		`X sh -c 'env | grep ^GO; echo $HOME'`,
		"X bash -c 'read -a s </proc/$$/stat; echo leads $((s[0] == s[4])) foreground $((s[4] == s[7]))'",
		`sh -c 'X bash -c "read -a s </proc/\$\$/stat; echo leads \$((s[0] == s[4])) foreground \$((s[4] == s[7]))"; :'`,
		"X ls /proc/self/fd 3<lines 9<lines",
	} {
		if s.outputOf(strings.ReplaceAll(line, "X", "fatal-guard")) != s.outputOf(strings.ReplaceAll(line, "X", "env")) {
			t.Errorf("%s shows something else than it does bare", line)
		}
	}
}

func TestModesAndSizeThatTheCommandSetsRemain(t *testing.T) {
	l := newLab(t)
	s := l.shell()
	s.outputOf("fatal-guard stty -echoctl cols 55")
	l.equal("echoctl", s.modes().Lflag&unix.ECHOCTL, uint32(0))
	l.equal("size", s.outputOf("stty size"), "31 55\r\n")
}

func TestKilledWrapperLeavesUsableModes(t *testing.T) {
	l := newLab(t)
	s := l.shell()
	before := s.modes()
	// A script, unlike the prompt, does not mend the modes after a death by signal.
	l.write("script", `sh -c 'echo wrapper $$.; exec fatal-guard listen parent'; `+await("go"))
	s.enter("sh script")
	wrapper, command := s.number(`wrapper (\d+)\.`), s.number(`parent is (\d+)\.`)
	l.check(unix.Kill(wrapper, unix.SIGKILL))
	l.until("the modes and the command's end", func() bool { return s.modes() == before && gone(command) })
	l.write("go", "")
	s.prompt()
}

func TestWrappersThatShareATerminalLeaveItsModes(t *testing.T) {
	l := newLab(t)
	s := l.shell()
	before := s.modes()
	l.write("first", "touch first-up; "+await("second-up"))
	l.write("second", "stty -g >seen; touch second-up; "+await("first-done")+"; read line; echo read $line.")
	l.write("script", "exec 3<&0; { fatal-guard sh first <&3; touch first-done; } &\n"+await("first-up")+"; fatal-guard sh second; wait")
	want := strings.TrimSpace(s.outputOf("stty -g"))
	s.enter("sh script")
	l.until("the first to end", func() bool { _, err := os.Stat(l.dir + "/first-done"); return err == nil })
	s.enter("hello")
	s.expect(`read hello\.`)
	s.prompt()
	l.equal("modes that the second saw", strings.TrimSpace(l.read("seen")), want)
	l.equal("modes afterwards", s.modes(), before)
}

func TestServerInAScriptLeavesTheKeysToTheScript(t *testing.T) {
	l := newLab(t)
	s := l.shell()
	before := s.modes()
	l.write("script", "fatal-guard sh -c 'echo serving; "+await("go")+"' &\nread name; echo hello $name.; touch go; wait")
	s.enter("sh script")
	s.expect("serving")
	l.equal("modes", s.modes(), before)
	s.enter("you")
	s.expect(`hello you\.`)
	l.equal("status", s.prompt(), 0)
}

func TestCommandFedByAPipeCanStillAskTheTerminal(t *testing.T) {
	for name, ask := range map[string]string{
		"reading": "echo asking; read answer",
		"polling": "echo asking; until read -t 0; do sleep 0.01; done; read answer",
		"one key": "read -n 3 -p asking answer",
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			if name == "polling" {
				l.needTIOCSTI()
			}
			s := l.shell()
			l.write("script", "exec </dev/tty; "+ask+"; echo heard $answer.")
			s.enter("echo data | fatal-guard bash script")
			s.expect("asking")
			s.enter("yes")
			s.expect(`heard yes\.`)
			s.prompt()
		})
	}
}

func TestKeysTypedBeforeTheStartReachTheCommandOnce(t *testing.T) {
	l := newLab(t)
	s := l.shell()
	s.enter(await("go") + "; fatal-guard wc -l")
	s.press("early\rearly\r" + ctrlD)
	s.expect(`early\r\nearly\r\n`)
	l.write("go", "")
	l.equal("after the echo", s.expect(`(?s)(.*)<status 0> `), "2\r\n")
}

func TestUnreadKeysGoBackToTheShell(t *testing.T) {
	l := newLab(t)
	s := l.shell()
	s.enter("fatal-guard sh -c 'echo run$((1)); " + await("go") + "'")
	s.expect("run1")
	s.press("(exit 7)\r(exit")
	s.expect(`\n\(exit$`)
	l.write("go", "")
	s.expect(`<status 7>`)
	s.enter(" 8)")
	s.expect(`<status 8>`)
}

func TestClosedTerminalEndsAWrappedShellAndItsJob(t *testing.T) {
	l := newLab(t)
	s := l.shell()
	s.enter("fatal-guard bash --norc --noediting")
	s.prompt()
	s.enter("sh -c 'echo job $$.; exec sleep 600'")
	job := s.number(`job (\d+)\.`)
	s.hangUp()
	l.until("the job to end", func() bool { return gone(job) })
}

func TestBackgroundChildKeepsTheTerminal(t *testing.T) {
	l := newLab(t)
	s := l.shell()
	s.outputOf("fatal-guard sh -c '(" + await("go") + "; echo late $((6*7))) &'")
	l.write("go", "")
	s.expect("late 42\r\n")
}

func TestResizeReachesAPTYForStderrAlone(t *testing.T) {
	l := newLab(t)
	s := l.shell()
	l.write("script", "trap 'stty size <&2 >&2' WINCH; echo ready >&2; "+await("go"))
	s.enter("fatal-guard sh script >/dev/null")
	s.expect("ready")
	s.resize(12, 40)
	s.expect("12 40")
	l.write("go", "")
	s.prompt()
}

func TestPTYNeverPassesTheTerminalThrough(t *testing.T) {
	l := newLab(t)
	s := l.shell()
	l.equal("terminal", s.outputOf("fatal-guard --pty never tty"), s.outputOf("tty"))
	l.contains("the refusal", s.outputOf("fatal-guard --pty never --stall 1s true"), "cannot use --stall")
}

func TestCommandThatDoesNotReadLeavesTheKeysToItsJob(t *testing.T) {
	const idle = "sh -c 'echo idle; until [ -e go ]; do sleep 0.01; done'"
	for name, script := range map[string]string{
		"its caller":      "fatal-guard " + idle + " <&0 &\nread word; echo heard $word.",
		"another wrapper": "fatal-guard " + idle + " <&0 &\nfatal-guard sh -c 'read word; echo heard $word.'",
		"an agent":        "export GPG_TTY=$(tty); exec fatal-guard sh -c 'echo idle; read word <$GPG_TTY; echo heard $word.'",
		"descriptor 3":    "exec fatal-guard sh -c 'echo idle; read word <&3; echo heard $word.' 3<&0",
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			s := l.shell()
			l.write("script", script+"\ntouch go; wait")
			s.enter("bash script")
			s.expect("idle")
			s.enter("this")
			s.expect(`heard this\.`)
			s.prompt()
			l.equal("echoes", strings.Count(string(s.all), "this\r\n"), 1)
		})
	}
}

func TestTerminalThatIsNotOurControllingOne(t *testing.T) {
	l := newLab(t)
	l.need("setsid")
	s := l.shell()
	s.enter("setsid -w fatal-guard sh -c 'stty -icanon <&1; echo ask$((1)); head -c1; stty icanon <&1; exit 0'")
	s.expect("ask1")
	s.press("q")
	l.equal("status", s.prompt(), 0)
}

func TestClosedTerminalIsNoCrash(t *testing.T) {
	l := newLab(t)
	s := l.shell()
	s.enter("echo shell $$.; exec fatal-guard sh -c 'echo read$((1)); exec cat'")
	wrapper := s.number(`shell (\d+)\.`)
	s.expect("read1")
	s.hangUp()
	l.until("the wrapper to end", func() bool { return gone(wrapper) })
	l.noTombstone()
}

func TestCtrlSIsNoStall(t *testing.T) {
	l := newLab(t)
	s := l.shell()
	s.enter("(sleep 3; touch go) & fatal-guard --stall 1s sh -c 'until [ -e go ]; do echo tick$((1)); sleep 0.05; done'")
	s.expect("tick1")
	s.press("\x13")
	l.until("the pause to outlast the limit", func() bool { _, err := os.Stat(l.dir + "/go"); return err == nil })
	s.press("\x11")
	l.equal("status", s.prompt(), 0)
}

func TestTimeoutAndStallRestoreTheModes(t *testing.T) {
	for name, line := range map[string]string{
		"timeout":    "fatal-guard --timeout 2s sh job",
		"stall":      "fatal-guard --stall 2s sh job",
		"no TIOCSTI": "fatal-guard --timeout 2s sh job",
		"in a job":   "sh -c 'fatal-guard --timeout 2s sh job; exit'",
		"redirected": "fatal-guard --timeout 2s sh job >out",
		"piped":      "set -o pipefail; fatal-guard --timeout 2s sh job 2>&1 | cat",
		"no pty":     "fatal-guard --timeout 2s --pty never sh job",
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			if name == "no TIOCSTI" {
				l.refuseTIOCSTI()
			}
			s := l.shell()
			before := s.modes()
			l.write("job", "stty raw -echo && touch raw; sleep 600")
			s.enter(line)
			l.equal("status", s.prompt(), 3)
			l.equal("the command changed the modes", l.run("test -e raw").status, 0)
			l.equal("modes", s.modes(), before)
		})
	}
}

func TestTimeoutLeavesAPagersModes(t *testing.T) {
	l := newLab(t)
	s := l.shell()
	l.write("pager", "exec 3</dev/tty; read first; stty -icanon <&3; cat; stty -a <&3; stty icanon <&3")
	l.contains("the pager's modes", s.outputOf("fatal-guard --timeout 2s sh -c 'echo; sleep 600' | sh pager"), "-icanon")
}

func TestAFloodIsShownExactlyAndThenOthersLinesEndRightAgain(t *testing.T) {
	l := newLab(t)
	s := l.shell()
	const line, lines = "a line of a flood", 5000
	l.write("flood", strings.Repeat(line+"\n", lines))
	s.enter("fatal-guard sh -c 'echo start $$; cat flood; echo end $$; " + await("go") + "'")
	s.expect(`start \d+\r\n`)
	l.equal("the flood is whole", s.expect(`(?s)(.*?)end \d+\r\n`) == strings.Repeat(line+"\r\n", lines), true)
	l.until("output processing to be on", func() bool { return s.modes().Oflag&unix.OPOST != 0 })
	l.write("go", "")
	l.equal("status", s.prompt(), 0)
}
