package tree

import (
	"bytes"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/guard/internal/procfs"
)

// tick is the unit of the times in /proc, on every architecture that Go supports.
const tick = 10 * time.Millisecond

// system reads the kernel's process table. It parses /proc itself because
// gopsutil rounds start times to seconds, too coarse to tell a reused pid.
type system struct {
	self, session, root int
	noProc              bool  // /proc is missing, or belongs to another PID namespace
	clocks              bool  // other processes' CPU clocks can be read
	created             int64 // the time of New, since boot
	ancestors           []int
	files               procfs.Reader
}

func openSystem(root int, created time.Time) *system {
	s := &system{self: os.Getpid(), root: root, noProc: !procfs.Ours()}
	s.session, _ = unix.Getsid(0)
	_, s.clocks = cpuClock(s.self)
	elapsed := time.Since(created)
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &now)
	s.created = now.Nano() - int64(elapsed)
	return s
}

// cpuClock returns a process's CPU time to the nanosecond, as
// clock_getcpuclockid(3) would, for a fiftieth of the cost of a file in /proc.
// It fails for a pid that is free or names a thread.
func cpuClock(pid int) (time.Duration, bool) {
	const schedulerClock = 2
	var used unix.Timespec
	err := unix.ClockGettime(int32(^pid<<3|schedulerClock), &used)
	return time.Duration(used.Nano()), err == nil
}

// idle reports whether m has certainly not run since it was read.
func (s *system) idle(m Member) bool {
	used, ok := cpuClock(m.PID)
	// The clock of a process that is on a CPU lags by up to a timer tick.
	return ok && used == m.CPU && m.State != 'R' && !s.noProc
}

// newestPID returns the pid that the kernel handed out last, or 0.
func (s *system) newestPID() int {
	if s.noProc || !s.clocks {
		return 0
	}
	text, _ := s.files.Read("/proc/sys/kernel/ns_last_pid")
	if len(text) == 0 {
		text, _ = s.files.Read("/proc/loadavg")
	}
	return int(procfs.Number(text[bytes.LastIndexByte(text, ' ')+1:]))
}

func (s *system) eachPID(visit func(pid int)) {
	if s.noProc {
		s.probePIDs(visit)
		return
	}
	procfs.EachNumber("/proc", visit)
}

// read describes a process, unless it has ended.
func (s *system) read(pid int) (Member, bool) {
	used, ok := cpuClock(pid)
	if !ok && s.clocks {
		return Member{}, false
	}
	if s.noProc {
		return s.readWithoutProc(pid)
	}
	text, _ := s.files.ReadOf(pid, "stat")
	m, living := parseStat(text)
	m.PID = pid
	if ok {
		m.CPU = used
	}
	return m, living
}

// parseStat reads /proc/PID/stat, whose fields proc_pid_stat(5) numbers.
func parseStat(text []byte) (m Member, living bool) {
	open, end := bytes.IndexByte(text, '('), bytes.LastIndexByte(text, ')')
	if open < 0 || end < open {
		return m, false
	}
	copy(m.name[:], text[open+1:end])
	var times [4]time.Duration // user and system, its own and then its children's
	number := 2
	for field := range bytes.FieldsSeq(text[end+1:]) {
		number++
		switch number {
		case 3:
			m.State = field[0]
		case 4:
			m.PPID = int(procfs.Number(field))
		case 6:
			m.session = int(procfs.Number(field))
		case 14, 15, 16, 17:
			times[number-14] = time.Duration(procfs.Number(field)) * tick
		case 20:
			m.Threads = int(procfs.Number(field))
		case 22:
			m.Start = procfs.Number(field) * int64(tick)
		case 38:
			m.CPU, m.ChildCPU, m.SystemCPU = times[0]+times[1], times[2]+times[3], times[1]+times[3]
			isThread := field[0] == '-' // it has no exit signal
			// A process whose first thread has ended shows as a zombie.
			ended := m.State == 'X' || m.State == 'Z' && m.Threads <= 1
			return m, !isThread && !ended
		}
	}
	return m, false
}

func (s *system) age(m Member) age {
	if s.noProc {
		return aroundStart
	}
	return ageOf(m.Start, s.created)
}

// mayAdopt reports whether pid can have inherited the run's orphans: they go to
// init or to a subreaper, which is one of our ancestors.
func (s *system) mayAdopt(pid int) bool {
	if s.ancestors == nil {
		s.ancestors = []int{1}
		for parent := os.Getppid(); parent > 1 && !slices.Contains(s.ancestors, parent); {
			s.ancestors = append(s.ancestors, parent)
			m, _ := s.read(parent)
			parent = m.PPID
		}
	}
	return slices.Contains(s.ancestors, pid)
}

// mark reads a process's environment for the run's id.
func (s *system) mark(pid int, runID string) mark {
	if s.noProc {
		return unmarked
	}
	// In the midst of an exec a process shows neither variables nor arguments.
	const tries = 20
	for range tries {
		settled := s.hasArguments(pid)
		environment, err := os.ReadFile(procfs.Path(pid, "environ"))
		if err != nil {
			break
		}
		if len(environment) > 0 {
			return markIn(environment, runID)
		}
		if settled && s.hasArguments(pid) {
			return cleared
		}
		if m, ok := s.read(pid); !ok || m.State != 'R' && m.State != 'D' {
			break
		}
		time.Sleep(time.Millisecond)
	}
	return unmarked
}

func (s *system) hasArguments(pid int) bool {
	arguments, _ := s.files.ReadOf(pid, "cmdline")
	return len(arguments) > 0
}
