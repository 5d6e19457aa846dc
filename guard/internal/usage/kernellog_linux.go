package usage

import (
	"bytes"
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/guard/internal/procfs"
)

// victim is a process that the kernel's log says it killed for memory.
type victim struct {
	pid  int // in the machine's first PID namespace
	name string
	rss  int64
}

// lastVictims returns the n latest victims, or fewer where the log is closed
// to us or has lost them.
func (k *kernel) lastVictims(n int64) (victims []victim) {
	fd, err := unix.Open(k.root+"/dev/kmsg", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	buffer := make([]byte, 8192) // each read gives one record, of at most this size
	for {
		size, err := unix.Read(fd, buffer)
		if errors.Is(err, unix.EPIPE) {
			continue // records were overwritten as we read
		}
		if size <= 0 {
			return victims[max(int64(len(victims))-n, 0):]
		}
		for record := range bytes.Lines(buffer[:size]) {
			if v, ok := parseVictim(record); ok {
				victims = append(victims, v)
			}
		}
	}
}

// parseVictim reads a record such as
//
//	3,512,9120533,-;Out of memory: Killed process 87 (node) total-vm:9000kB, anon-rss:8000kB, file-rss:4kB, shmem-rss:0kB, ...
func parseVictim(record []byte) (v victim, ok bool) {
	const errorFromKernel = "3," // programs can write to the log too, but not under this facility
	_, rest, ok := bytes.Cut(record, []byte("Killed process "))
	open, end := bytes.IndexByte(rest, '('), bytes.LastIndex(rest, []byte(") total-vm:"))
	if !ok || !bytes.HasPrefix(record, []byte(errorFromKernel)) || open < 0 || end < open {
		return v, false
	}
	v = victim{pid: int(procfs.Number(rest)), name: string(rest[open+1 : end])}
	for _, kind := range [...]string{"anon-rss:", "file-rss:", "shmem-rss:"} {
		_, size, _ := bytes.Cut(rest[end:], []byte(kind))
		v.rss += procfs.Number(size) << 10
	}
	return v, true
}

// sharesPIDs reports whether the log's pids are ours: whether we are in the
// first PID namespace, which has a fixed number.
func (k *kernel) sharesPIDs() bool {
	namespace, _ := os.Readlink(k.root + "/proc/self/ns/pid")
	return namespace == "pid:[4026531836]"
}
