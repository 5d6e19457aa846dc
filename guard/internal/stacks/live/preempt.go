//go:build linux

package live

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/guard/internal/procfs"
)

// preempt takes the CPU from a thread that runs, so that a pause finds it at a
// random moment. A request from another CPU takes microseconds to arrive, and a
// loop that enters the kernel sooner than that would never be seen outside it.
// It leaves the calling thread tied to that CPU.
func preempt(files *procfs.Reader, pid, tid int) {
	const cpu, policy = 39, 41 // as proc_pid_stat(5) numbers them
	text, _ := files.Read(threadPath(pid, tid, "stat"))
	stat, whole := procfs.ParseStat(text, policy)
	// A real-time thread would not give the CPU up.
	if !whole || stat.State() != 'R' || stat.Number(policy) != unix.SCHED_NORMAL {
		return
	}
	var only unix.CPUSet
	only.Set(int(stat.Number(cpu)))
	if unix.SchedSetaffinity(0, &only) != nil {
		return
	}
	rest := unix.NsecToTimespec(int64(50 * time.Microsecond))
	_ = unix.Nanosleep(&rest, nil) // It runs meanwhile, until our timer interrupts it.
}
