//go:build unix

package signals

import (
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/guard/internal/fdio"
	"github.com/fatal-guard/fatal-guard/guard/internal/helper"
	"github.com/fatal-guard/fatal-guard/guard/internal/spawn"
)

// The waker polls often at first, for a debugger's short stop, then seldom.
const (
	firstPoll   = 10 * time.Millisecond
	slowestPoll = 500 * time.Millisecond
)

// StartWaker starts a helper that continues this process when the command is no
// longer stopped. Without it, a wrapper that stopped with its command would
// sleep through a CONT or KILL sent to the command alone.
func StartWaker(command int) (stop func()) {
	pid, err := helper.Start(helper.Waker, spawn.Program{
		Argv:    []string{strconv.Itoa(os.Getpid()), strconv.Itoa(command)},
		Dir:     "/",
		Streams: [3]int{fdio.None, fdio.None, fdio.None},
	})
	if err != nil {
		return func() {}
	}
	return func() {
		_ = unix.Kill(pid, unix.SIGKILL)
		spawn.Reap(pid)
	}
}

// WakerMain is the waker's main function.
func WakerMain(args []string) {
	if len(args) != 2 {
		return
	}
	fdio.CloseInherited()
	wrapper, _ := strconv.Atoi(args[0])
	command, _ := strconv.Atoi(args[1])
	for pause := firstPoll; os.Getppid() == wrapper; pause = min(2*pause, slowestPoll) {
		time.Sleep(pause)
		if !IsRunning(wrapper) && (IsRunning(command) || unix.Kill(command, 0) != nil) {
			_ = unix.Kill(wrapper, unix.SIGCONT)
		}
	}
}
