//go:build linux

package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	hangTimeout = 300 * time.Millisecond
	hangRounds  = 15

	hungC = `#include <pthread.h>
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
void *take(void *unused) { pthread_mutex_lock(&lock); return unused; }
int main(void) { pthread_t t; take(0); pthread_create(&t, 0, take, 0); return pthread_join(t, 0) + 1; }
`
	hungPython = `import threading
lock = threading.Lock()
def take(): lock.acquire()
take()
threading.Thread(target=take, daemon=True).start()
take()
`
)

// hangs compares the time that naming a hang adds to a timeout with a whole run
// of a tool that is pointed at the same program.
func hangs(*bench) {
	check(os.WriteFile("hung.c", []byte(hungC), 0o644))
	check(os.WriteFile("hung.py", []byte(hungPython), 0o644))
	for _, each := range []struct {
		name, target  string
		prepare, hung []string
		peer          []string
	}{
		{"Naming a C hang", "0.5", []string{"gcc", "-O2", "-g", "-pthread", "hung.c"}, []string{"./a.out"}, []string{"eu-stack", "-i", "-s", "-p"}},
		{"Naming a Python hang", "1", []string{"true"}, []string{"python3", "hung.py"}, []string{"py-spy", "dump", "-p"}},
	} {
		if _, err := exec.LookPath(each.peer[0]); err != nil {
			log.Printf("bench: %s is missing, so %q is left out", each.peer[0], each.name)
			continue
		}
		piped(0, each.prepare...)()
		hung := exec.Command(each.hung[0], each.hung[1:]...)
		hung.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		check(hung.Start())
		times := medians(hangRounds, untilTerm(each.hung), piped(0, append(each.peer, strconv.Itoa(hung.Process.Pid))...))
		_ = hung.Process.Kill()
		_ = hung.Wait()
		row(each.name, brief(times[0]), "`"+each.peer[0]+"`: "+brief(times[1]), fmt.Sprintf("%.2f", float64(times[0])/float64(times[1])), each.target)
	}
	row("Peak RSS, with a Python hang's stacks", size(peakAtHang("python3", "hung.py")), "", "", "10 MB")
}

// untilTerm is the time by which a run outlasts its timeout. That covers the start of
// the command, the search of the tree, the stacks and the kill, but not what the wrapper
// prepares before the timeout. The tombstone rounds it down to a millisecond, so a
// trial is the mean of several runs, plus the half that is lost on average.
func untilTerm(hung []string) trial {
	const runs = 4
	run := piped(3, append([]string{"fatal-guard", "--timeout", hangTimeout.String(), "--tombstone-out", "hang.json", "--"}, hung...)...)
	return func() (total time.Duration) {
		for range runs {
			run()
			const query = `select(.frames | any(.function == "take")) | .elapsed_s`
			elapsed := must(exec.Command("jq", query, "hang.json").Output())
			total += must(time.ParseDuration(strings.TrimSpace(string(elapsed)) + "s"))
		}
		return total/runs - hangTimeout + time.Millisecond/2
	}
}

// peakAtHang has the wrapper's handler read the wrapper's own peak, which leaves out its helper's.
func peakAtHang(hung ...string) int {
	check(os.WriteFile("peak", []byte("#!/bin/sh\nawk '/VmHWM/ { print $2 }' /proc/$PPID/status >peak.txt\n"), 0o755))
	piped(3, append([]string{"env", "FATAL_HANDLER=./peak", installedWrapper(), "--timeout", hangTimeout.String(), "--"}, hung...)...)()
	return 1024 * must(strconv.Atoi(strings.TrimSpace(string(must(os.ReadFile("peak.txt"))))))
}
