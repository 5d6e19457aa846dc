package procfs

import (
	"bytes"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// Process is the part of /proc/PID/stat that says how a process stands to others.
type Process struct {
	PID, Parent, Threads int
	Name                 string
	State                byte
	Start                int64 // in ticks since boot
	// StopSignal is what stopped it. It is 0 before Linux 5.17, and once its parent has been told.
	StopSignal unix.Signal
}

// Stat is the fields of a process's or a thread's stat file that follow its name.
type Stat [][]byte

// firstStatField is the number of the first of those in proc_pid_stat(5).
const firstStatField = 3

// ParseStat returns false unless text has the fields up to the number last.
func ParseStat(text []byte, last int) (Stat, bool) {
	fields := bytes.Fields(text[bytes.LastIndexByte(text, ')')+1:])
	return fields, len(fields) > last-firstStatField
}

// State returns the letter that ps shows.
func (s Stat) State() byte { return s[0][0] }

// Number returns a field, as proc_pid_stat(5) numbers them.
func (s Stat) Number(field int) int64 { return Number(s[field-firstStatField]) }

// Process returns false if there is no such process.
func (r *Reader) Process(pid int) (Process, bool) {
	const parent, threads, start, exitCode = 4, 20, 22, 52
	text, _ := r.ReadOf(pid, "stat")
	open, end := bytes.IndexByte(text, '('), bytes.LastIndexByte(text, ')')
	stat, whole := ParseStat(text, exitCode)
	if open < 0 || end < open || !whole {
		return Process{}, false
	}
	return Process{
		PID: pid, Name: string(text[open+1 : end]), State: stat.State(),
		Parent: int(stat.Number(parent)), Threads: int(stat.Number(threads)), Start: stat.Number(start), StopSignal: unix.Signal(stat.Number(exitCode)),
	}, true
}

// Ancestors returns our parent, its parent and so on.
func Ancestors() (line []Process) {
	var files Reader
	for pid := os.Getppid(); pid > 0; {
		process, ok := files.Process(pid)
		if !ok {
			break
		}
		line, pid = append(line, process), process.Parent
	}
	return line
}

// Target returns the path that a process has open at a descriptor, or "". Unlike
// a stat of the descriptor, it cannot hang on a file system that does not answer.
func Target(pid, fd int) string {
	var path [unix.PathMax]byte
	n, _ := unix.Readlink(Path(pid, "fd/"+strconv.Itoa(fd)), path[:])
	return string(path[:max(n, 0)])
}

// EachDescriptor visits a process's descriptors, with what Target returns for each.
func EachDescriptor(pid int, visit func(fd int, target string)) {
	EachNumber(Path(pid, "fd"), func(fd int) { visit(fd, Target(pid, fd)) })
}

// InGroup returns the members of a process group.
func InGroup(group int) (pids []int) {
	EachNumber("/proc", func(pid int) {
		if own, err := unix.Getpgid(pid); err == nil && own == group {
			pids = append(pids, pid)
		}
	})
	return pids
}

// A Throttle keeps a repeated search of /proc, whose cost depends on the
// machine, to a fiftieth of one core. The zero value is ready.
type Throttle struct{ next time.Time }

// Do calls search and returns true, unless it is too soon for another.
func (t *Throttle) Do(search func()) bool {
	const restPerWork = 50
	start := time.Now()
	if start.Before(t.next) {
		return false
	}
	before := processorTime()
	search()
	t.next = start.Add(restPerWork * min(time.Since(start), processorTime()-before))
	return true
}

// processorTime lets a Throttle leave out the time for which a busy machine kept it waiting.
func processorTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now)
	return time.Duration(now.Nano())
}
