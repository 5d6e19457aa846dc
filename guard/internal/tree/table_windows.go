package tree

import (
	"strings"
	"unsafe"

	"github.com/shirou/gopsutil/v3/process"
	"golang.org/x/sys/windows"
)

// table takes one snapshot for all parents, where gopsutil takes one for each.
type table struct {
	parents map[int]int
}

func (t *table) eachPID(visit func(pid int)) {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return
	}
	defer func() { _ = windows.CloseHandle(snapshot) }()
	t.parents = make(map[int]int, len(t.parents))
	var entry windows.ProcessEntry32
	entry.Size = uint32(unsafe.Sizeof(entry))
	for err = windows.Process32First(snapshot, &entry); err == nil; err = windows.Process32Next(snapshot, &entry) {
		t.parents[int(entry.ProcessID)] = int(entry.ParentProcessID)
		visit(int(entry.ProcessID))
	}
}

func (t *table) read(pid int) (Member, bool) {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION|windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return Member{}, false
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	if event, _ := windows.WaitForSingleObject(handle, 0); event == windows.WAIT_OBJECT_0 {
		return Member{}, false
	}
	var created, unused windows.Filetime
	err = windows.GetProcessTimes(handle, &created, &unused, &unused, &unused)
	return Member{PID: pid, PPID: t.parents[pid], Start: created.Nanoseconds()}, err == nil
}

// mayAdopt is true of a parent that is gone: on Windows an orphan keeps its pid.
func (t *table) mayAdopt(pid int) bool {
	_, living := t.parents[pid]
	return !living
}

func (*table) mark(pid int, runID string) mark {
	variables, err := (&process.Process{Pid: int32(pid)}).Environ()
	if err != nil {
		return unmarked
	}
	return markIn([]byte(strings.Join(variables, "\x00")), runID)
}
