package procfs

import (
	"encoding/binary"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// maxFile is where a Reader stops. Only a command line or an environment is longer.
const maxFile = 64 << 10

// Reader reads files into one buffer, so what it returns is valid until its
// next read. The zero value is ready.
type Reader struct {
	buffer []byte
}

// Read returns the start of a file: all of any counter or table.
func (r *Reader) Read(path string) ([]byte, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	r.buffer = r.buffer[:0]
	for len(r.buffer) < maxFile {
		r.buffer = slices.Grow(r.buffer, 1024)
		n, err := unix.Read(fd, r.buffer[len(r.buffer):cap(r.buffer)])
		if err != nil {
			return nil, err
		}
		if n == 0 {
			break
		}
		r.buffer = r.buffer[:len(r.buffer)+n]
	}
	return r.buffer, nil
}

// ReadOf reads one of a process's files.
func (r *Reader) ReadOf(pid int, name string) ([]byte, error) {
	return r.Read(Path(pid, name))
}

// Path returns the path of one of a process's files.
func Path(pid int, name string) string {
	return "/proc/" + strconv.Itoa(pid) + "/" + name
}

// Ours reports whether /proc is there and numbers processes as we do.
func Ours() bool {
	var files Reader
	status, _ := files.Read("/proc/self/status")
	// NSpid lists our pid in each namespace from that of /proc down to ours.
	pids, found := Value(status, "NSpid:")
	if !found {
		pids, _ = Value(status, "Pid:")
	}
	return string(pids) == strconv.Itoa(os.Getpid())
}

// EachNumber visits the entries of a folder that are numbers: its processes,
// threads or descriptors.
func EachNumber(dir string, visit func(int)) {
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	const lengthAt, nameAt = 16, 19 // in struct linux_dirent64
	var buffer [4096]byte
	for {
		n, err := unix.Getdents(fd, buffer[:])
		if err != nil || n <= 0 {
			return
		}
		for entries := buffer[:n]; len(entries) > nameAt; entries = entries[binary.NativeEndian.Uint16(entries[lengthAt:]):] {
			if name := entries[nameAt:]; name[0] >= '0' && name[0] <= '9' {
				visit(int(Number(name)))
			}
		}
	}
}
