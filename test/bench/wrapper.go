//go:build linux

package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	quickRounds = 501
	slowRounds  = 7
)

func startUp(*bench) {
	compare("Start to exit, `/bin/true`", "`tini -s`", "2", quickRounds,
		piped(0, "fatal-guard", "--", "/bin/true"), piped(0, "tini", "-s", "--", "/bin/true"))
}

func startOnTerminal(*bench) {
	compare("The same on a terminal", "`script -qefc`", "0.5", 101,
		terminal("fatal-guard", "--", "/bin/true"), terminal("script", "-qefc", "/bin/true", "/dev/null"))
}

const replay = "cat crash.txt >&2; exit 1"

func crash(*bench) {
	for _, each := range [][2]string{{"A Node crash replayed", ""}, {"The same after 1 MB of log", content("log", 1e6) + "\n"}} {
		name, before := each[0], each[1]
		check(os.WriteFile("crash.txt", []byte(before+nodeCrash("total")), 0o644))
		compare(name, "`tini -s`", "4", 201,
			piped(1, "fatal-guard", "--", "sh", "-c", replay), piped(1, "tini", "-s", "--", "sh", "-c", replay))
	}
}

func floodToPipe(b *bench) {
	total := b.scaled(1e9)
	for _, kind := range []struct{ name, words, target string }{
		{"data", "without newlines", "0.75"}, {"log", "of text", "1"}, {"json", "of JSON Lines", "1"},
	} {
		command := fmt.Sprint("emit ", kind.name, " ", blockSize, " ", total)
		compare(size(total)+" "+kind.words+" to a pipe", "`tee /dev/null`", kind.target, slowRounds,
			shell("fatal-guard -- %s | cat >/dev/null", command), shell("%s | tee /dev/null | cat >/dev/null", command))
	}
}

func smallWrites(b *bench) {
	writes := b.scaled(2e6)
	command := fmt.Sprint("emit lines 80 ", 80*writes, " | cat >/dev/null")
	compare(fmt.Sprintf("%.3g million 80-byte writes to a pipe", float64(writes)/1e6), "bare", "1.1", slowRounds,
		shell("fatal-guard -- %s", command), shell("%s", command))
}

// floodByDD has a writer that costs next to nothing, so the relay is all that is timed.
func floodByDD(b *bench) {
	blocks := b.scaled(8192)
	shell("emit log %d %d >lines", blockSize, blocks*blockSize)()
	for _, kind := range []struct{ words, source, target string }{{"zeros", "/dev/zero", "0.75"}, {"log lines", "lines", "1"}} {
		command := fmt.Sprintf("dd if=%s bs=64K count=%d status=none", kind.source, blocks)
		compare(size(blocks*blockSize)+" of "+kind.words+" by `dd bs=64K`", "`tee /dev/null`", kind.target, 2*slowRounds+1,
			shell("fatal-guard -- %s | cat >/dev/null", command), shell("%s | tee /dev/null | cat >/dev/null", command))
	}
}

func floodToFile(b *bench) {
	total := b.scaled(1e9)
	for _, kind := range [][2]string{{size(total) + " of stdout to a file", ">out"}, {"The same with `>>log 2>&1`", ">>out 2>&1"}} {
		command := fmt.Sprint("emit log ", blockSize, " ", total, " ", kind[1])
		compare(kind[0], "bare", "1.02", 4*slowRounds+1,
			after(removing("out"), shell("fatal-guard -- %s", command)), after(removing("out"), shell("%s", command)))
	}
}

func floodToTerminal(b *bench) {
	total := b.scaled(1e8)
	command := fmt.Sprint("emit log ", blockSize, " ", total)
	compare(size(total)+" through a pty", "`script`", "1", slowRounds,
		terminal(strings.Fields("fatal-guard -- "+command)...), terminal("script", "-qefc", command, "/dev/null"))
}

func keystroke(*bench) {
	const echo = "stty raw -echo; printf .; exec cat"
	typist := func(argv ...string) (trial, func()) {
		cmd, master, slave := onTerminal(argv...)
		check(cmd.Start())
		key := make([]byte, 1)
		must(master.Read(key))
		return func() time.Duration {
				time.Sleep(2 * time.Millisecond) // A person's keys find every thread asleep.
				start := time.Now()
				must(master.Write(key))
				must(master.Read(key))
				return time.Since(start)
			}, func() {
				_ = cmd.Process.Kill()
				_ = cmd.Wait()
				master.Close()
				slave.Close()
			}
	}
	ours, endOurs := typist("fatal-guard", "--", "sh", "-c", echo)
	defer endOurs()
	peer, endPeer := typist("script", "-qefc", echo, "/dev/null")
	defer endPeer()
	compare("A keystroke's echo", "`script`", "under 1 ms", quickRounds, ours, peer)
}

// held runs a wrapped script that prints a line on stderr when it is time to
// look at the wrapper, and then waits for its input to end.
func held(wrapper, script string, look func(pid int)) {
	cmd := exec.Command(wrapper, "--", "bash", "-c", script+"\necho >&2; read; kill $(jobs -p) 2>/dev/null; true")
	cmd.Env = append(os.Environ(), "TINI_SUBREAPER=1")
	cmd.Stdout = drained()
	input, stderr := must(cmd.StdinPipe()), must(cmd.StderrPipe())
	check(cmd.Start())
	must(bufio.NewReader(stderr).ReadString('\n'))
	look(cmd.Process.Pid)
	input.Close()
	must(io.Copy(io.Discard, stderr))
	check(cmd.Wait())
}

func peakRSS(pid int) int {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))
	return 1024 * must(strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1])))
}

// installedWrapper returns a copy of the wrapper, written as a package manager would. Most of
// its RSS is its own file, which the kernel maps in larger pieces while it is fresh from the linker.
func installedWrapper() string {
	piped(0, "install", must(exec.LookPath("fatal-guard")), "fatal-guard")()
	return "./fatal-guard"
}

func memory(b *bench) {
	wrapper := installedWrapper()
	flood := b.scaled(1e10)
	for _, load := range [][2]string{{"idle", "sleep 1"}, {"after a flood of " + size(flood), fmt.Sprint("emit log ", blockSize, " ", flood)}} {
		var ours, peer int
		held(wrapper, load[1], func(pid int) { ours = peakRSS(pid) })
		held("tini", "true", func(pid int) { peer = peakRSS(pid) })
		row("Peak RSS, "+load[0], size(ours), "`tini`: "+size(peer), "", "10 MB")
	}
}

func cpuTime(pid int) (total time.Duration) {
	for _, path := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))) {
		total += time.Duration(must(strconv.Atoi(strings.Fields(string(must(os.ReadFile(path))))[0])))
	}
	return total
}

func idleCPU(b *bench) {
	const settling, window = 10 * time.Second, 30 * time.Second
	others := min(b.scaled(2000), 10_000)
	for range others {
		bystander := exec.Command("sleep", "600")
		bystander.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		check(bystander.Start())
		defer func() {
			_ = bystander.Process.Kill()
			_ = bystander.Wait()
		}()
	}
	held("fatal-guard", "for i in {1..49}; do sleep 600 & done", func(pid int) {
		time.Sleep(settling)
		before := cpuTime(pid)
		time.Sleep(window)
		share := fmt.Sprintf("%.3f%% of a core", 100*float64(cpuTime(pid)-before)/float64(window))
		row(fmt.Sprintf("CPU, watching 50 idle processes among %d", others), share, "", "", "0.1%")
	})
}
