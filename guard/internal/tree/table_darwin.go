package tree

import "golang.org/x/sys/unix"

// table asks sysctl, where gopsutil would run ps.
type table struct{}

func (table) eachPID(visit func(pid int)) {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for i := range all {
		visit(int(all[i].Proc.P_pid))
	}
}

func (table) read(pid int) (Member, bool) {
	const zombie = 5 // SZOMB in sys/proc.h
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || info.Proc.P_stat == zombie {
		return Member{}, false
	}
	m := Member{PID: pid, PPID: int(info.Eproc.Ppid), Start: info.Proc.P_starttime.Nano()}
	copy(m.name[:], info.Proc.P_comm[:])
	return m, true
}

// mayAdopt is true of launchd alone: macOS has no subreapers.
func (table) mayAdopt(pid int) bool { return pid == 1 }

func (table) mark(pid int, runID string) mark {
	argumentsAndEnvironment, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil {
		return unmarked
	}
	return markIn(argumentsAndEnvironment, runID)
}
