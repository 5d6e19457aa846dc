//go:build linux

package wrapper

import (
	"os"
	"os/exec"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

const (
	ctrlC         = "\x03"
	ctrlD         = "\x04"
	ctrlZ         = "\x1a"
	ctrlBackslash = "\x1c"
)

// shell is an interactive bash on a pty, with the test at its keyboard.
type shell struct {
	*screen
	master, slave *os.File
}

func (l *lab) shell() *shell {
	opened, slave, err := pty.Open()
	l.check(err)
	// Only a non-blocking file has read deadlines.
	fd, err := unix.FcntlInt(opened.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	l.check(err)
	l.check(unix.SetNonblock(fd, true))
	opened.Close()
	s := &shell{master: fileOf(l, fd), slave: slave}
	s.screen = &screen{lab: l, source: s.master}
	s.resize(31, 97)

	cmd := exec.Command("bash", "--norc", "--noprofile", "--noediting", "-i")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = slave, slave, slave
	l.env = append(l.env, "PS1=<status $?> ", "HISTFILE=")
	bash := l.launch(cmd, &syscall.SysProcAttr{Setsid: true, Setctty: true})
	l.Cleanup(func() {
		s.hangUp()
		bash.wait()
	})
	s.prompt()
	return s
}

func (s *shell) press(keys string) {
	_, err := s.master.WriteString(keys)
	s.check(err)
}

func (s *shell) enter(line string) { s.press(line + "\r") }

// prompt waits for the next prompt, and returns the status that it shows.
func (s *shell) prompt() int {
	s.Helper()
	return s.number(`<status (\d+)> `)
}

// outputOf runs a line and returns what came between its echo and the next prompt.
func (s *shell) outputOf(line string) string {
	s.Helper()
	s.enter(line)
	s.expect(`\n`)
	return s.expect(`(?s)(.*?)<status \d+> `)
}

func (s *shell) modes() unix.Termios {
	modes, err := unix.IoctlGetTermios(int(s.slave.Fd()), unix.TCGETS)
	s.check(err)
	return *modes
}

func (s *shell) resize(rows, columns uint16) {
	s.check(unix.IoctlSetWinsize(int(s.slave.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Row: rows, Col: columns}))
}

func (s *shell) hangUp() {
	s.master.Close()
	s.slave.Close()
}
