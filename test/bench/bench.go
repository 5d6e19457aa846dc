//go:build linux

package main

import (
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/creack/pty"
)

// bench is one benchmark's scratch folder and environment.
type bench struct {
	dir   string
	scale float64
}

var callersPath = os.Getenv("PATH")

func newBench(programs string, scale float64) *bench {
	b := &bench{dir: must(os.MkdirTemp("", "bench")), scale: scale}
	check(os.Chdir(b.dir))
	check(os.Symlink(must(os.Executable()), "emit"))
	os.Clearenv()
	for name, value := range map[string]string{
		"PATH": programs + ":" + b.dir + ":/usr/bin:/bin:" + callersPath, "HOME": b.dir, "TERM": "xterm", "LANG": "C.UTF-8",
		"FATAL_GUARD_DIR": filepath.Join(b.dir, "store"),
	} {
		check(os.Setenv(name, value))
	}
	return b
}

func (b *bench) scaled(n int) int { return max(1, int(float64(n)*b.scale)) }

// A trial does something once and returns how long that took.
type trial func() time.Duration

// medians runs the trials in turn, so that a noisy moment falls on all alike. The first round is a warm-up.
func medians(rounds int, trials ...trial) []time.Duration {
	times := make([][]time.Duration, len(trials))
	for range rounds + 1 {
		for i, run := range trials {
			times[i] = append(times[i], run())
		}
	}
	middle := make([]time.Duration, len(trials))
	for i := range trials {
		middle[i] = slices.Sorted(slices.Values(times[i][1:]))[rounds/2]
	}
	return middle
}

func compare(path, peerName, target string, rounds int, ours, peer trial) {
	times := medians(rounds, ours, peer)
	row(path, brief(times[0]), peerName+": "+brief(times[1]), fmt.Sprintf("%.2f", float64(times[0])/float64(times[1])), target)
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func brief(d time.Duration) string {
	if d >= time.Second {
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
	return fmt.Sprintf("%.3g ms", d.Seconds()*1000)
}

func size(bytes int) string {
	if bytes >= 999.5e6 {
		return fmt.Sprintf("%.3g GB", float64(bytes)/1e9)
	}
	return fmt.Sprintf("%.3g MB", float64(bytes)/1e6)
}

// timed runs cmd, which must end with this status.
func timed(cmd *exec.Cmd, status int) time.Duration {
	start := time.Now()
	err := cmd.Run()
	took := time.Since(start)
	if cmd.ProcessState == nil || cmd.ProcessState.ExitCode() != status {
		log.Fatalf("bench: %s: want status %d, got %v", cmd, status, err)
	}
	return took
}

// drained returns a pipe whose contents are thrown away.
func drained() *os.File {
	read, write, err := os.Pipe()
	check(err)
	go func() { _, _ = io.Copy(io.Discard, read) }()
	return write
}

// piped is a command with a pipe for each output stream.
func piped(status int, argv ...string) trial {
	stdout, stderr := drained(), drained()
	return func() time.Duration {
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Stdout, cmd.Stderr = stdout, stderr
		return timed(cmd, status)
	}
}

func shell(format string, args ...any) trial {
	return piped(0, "bash", "-o", "pipefail", "-c", fmt.Sprintf(format, args...))
}

// after runs an untimed step before each trial.
func after(step func(), run trial) trial {
	return func() time.Duration {
		step()
		return run()
	}
}

func removing(path string) func() { return func() { check(os.RemoveAll(path)) } }

// onTerminal returns a command that leads a session on a new pty, and the pty's ends.
func onTerminal(argv ...string) (cmd *exec.Cmd, master, slave *os.File) {
	master, slave, err := pty.Open()
	check(err)
	cmd = exec.Command(argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = slave, slave, slave
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	return cmd, master, slave
}

func terminal(argv ...string) trial {
	return func() time.Duration {
		cmd, master, slave := onTerminal(argv...)
		defer master.Close()
		defer slave.Close()
		go func() { _, _ = io.Copy(io.Discard, master) }()
		return timed(cmd, 0)
	}
}
