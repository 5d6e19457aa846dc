//go:build unix

package terminal

import (
	"errors"
	"sync"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/guard/internal/fdio"
)

// The size of a pty that stands for no terminal.
const (
	defaultRows    = 24
	defaultColumns = 80
)

// PTY is a pseudo-terminal for the command.
type PTY struct {
	Master   int // non-blocking
	Slave    int
	name     string
	terminal int // what it stands for, or fdio.None

	mutex sync.Mutex
	size  unix.Winsize
}

// Open returns a pty with the modes and size of the terminal. Given fdio.None,
// it returns one that passes output unchanged.
func Open(terminal int) (*PTY, error) {
	master, slave, err := pty.Open()
	if err != nil {
		return nil, err
	}
	defer master.Close()
	defer slave.Close()
	p := &PTY{name: slave.Name(), terminal: terminal}
	var masterErr, slaveErr error
	p.Master, masterErr = fdio.Dup(int(master.Fd()))
	p.Slave, slaveErr = fdio.Dup(int(slave.Fd()))
	if err := errors.Join(masterErr, slaveErr, unix.SetNonblock(p.Master, true)); err != nil {
		p.Close()
		return nil, err
	}
	if terminal == fdio.None {
		modesOf(p.Slave).verbatim().apply(p.Slave)
		_ = unix.IoctlSetWinsize(p.Master, unix.TIOCSWINSZ, &unix.Winsize{Row: defaultRows, Col: defaultColumns})
	} else {
		usersModes(terminal).apply(p.Slave)
		p.Resize()
	}
	return p, nil
}

// Resize gives the pty its terminal's size, and reports whether that changed.
func (p *PTY) Resize() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	size, err := unix.IoctlGetWinsize(p.terminal, unix.TIOCGWINSZ)
	if err != nil || *size == p.size {
		return false
	}
	p.size = *size
	return unix.IoctlSetWinsize(p.Master, unix.TIOCSWINSZ, size) == nil
}

// resizeTerminal passes on a size that the command set, as `stty cols` does.
func (p *PTY) resizeTerminal() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if size, err := unix.IoctlGetWinsize(p.Master, unix.TIOCGWINSZ); err == nil && *size != p.size {
		p.size = *size
		_ = unix.IoctlSetWinsize(p.terminal, unix.TIOCSWINSZ, size)
	}
}

// Foreground returns the pty's foreground process group, or 0.
func (p *PTY) Foreground() int {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	group, _ := ForegroundOf(p.Master)
	return group
}

// Close closes the ends that are still open.
func (p *PTY) Close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	fdio.Close(&p.Master, &p.Slave)
}

// CloseSlave gives up our copy of the command's end.
func (p *PTY) CloseSlave() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	fdio.Close(&p.Slave)
}
