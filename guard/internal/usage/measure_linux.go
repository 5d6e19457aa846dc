package usage

import (
	"bytes"
	"cmp"
	"math"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/guard/internal/procfs"
)

// changesAreKnown says that a tree.Member changes whenever its process has run.
const changesAreKnown = true

// meter measures processes. Other systems use gopsutil, whose package on Linux
// reads /proc/stat twice at each start, and makes a plain build link the C library.
type meter struct{ files procfs.Reader }

// rss returns a process's resident size in bytes, or 0.
func (m *meter) rss(pid int) int64 {
	pages, _ := m.files.ReadOf(pid, "statm")
	_, resident, _ := bytes.Cut(pages, []byte(" "))
	return procfs.Number(resident) * int64(os.Getpagesize())
}

func (m *meter) argv(pid int) []string {
	text, _ := m.files.ReadOf(pid, "cmdline")
	return strings.Split(string(bytes.TrimRight(text, "\x00")), "\x00")
}

// measureRest adds what neither the tree nor the memory figures give.
func measureRest(r *reading) {
	// From Linux 6.2 on the folder's size is the count, which spares a listing
	// of a server's thousands of descriptors.
	var folder unix.Stat_t
	if unix.Stat(procfs.Path(r.PID, "fd"), &folder) == nil && folder.Size > 0 {
		r.files = int(folder.Size)
	} else {
		listed := 0
		procfs.EachNumber(procfs.Path(r.PID, "fd"), func(int) { listed++ })
		r.files = cmp.Or(listed, r.files)
	}
	var limit unix.Rlimit
	if unix.Prlimit(r.PID, unix.RLIMIT_NOFILE, nil, &limit) == nil {
		r.fileLimit = int(min(limit.Cur, math.MaxInt32))
	}
}

// commandMaxRSS returns the wait's figure, or 0 when it may be our own size: a
// child starts with the high-water mark of the process that made it.
func commandMaxRSS(maxRSS int64) int64 {
	const margin = 1 << 20 // the kernel's counts are approximate, and a helper may be the parent
	var self unix.Rusage
	if maxRSS == 0 || unix.Getrusage(unix.RUSAGE_SELF, &self) == nil && maxRSS > int64(self.Maxrss)<<10+margin { //nolint:unconvert // 32 bits on some systems
		return maxRSS
	}
	// Our own figure started in turn at our parent's size, but VmHWM did not.
	var files procfs.Reader
	status, _ := files.Read("/proc/self/status")
	if own, ok := procfs.Count(status, "VmHWM:"); ok && maxRSS > own<<10+margin {
		return maxRSS
	}
	return 0
}
