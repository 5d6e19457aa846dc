// Package target is the view of a process that stacks are read from. A live
// process, a traced one and a core file can all provide it.
package target

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"slices"
)

// Process is a process's memory, mappings and threads.
type Process interface {
	// ReaderAt reads its memory. The offset is the address.
	io.ReaderAt
	// Executable returns the Path of the main program's mappings.
	Executable() string
	// Mappings returns its mappings in order of address.
	Mappings() []Mapping
	// Open opens the file behind a mapping.
	Open(Mapping) (*os.File, error)
	// Threads returns the ids of its threads, the main one first.
	Threads() []int
	// Thread describes a thread as it is now, or returns false if it has ended.
	Thread(id int) (Thread, bool)
}

// Live is a Process that still runs.
type Live interface {
	Process
	// Paused calls visit with all of a thread's registers, while the thread stands still.
	Paused(id int, visit func(Registers)) error
	// PausesInKernel counts the pauses so far whose registers had InKernel set.
	PausesInKernel() int
	// Path returns the path of one of its files in /proc.
	Path(name string) string
}

// Mapping is a range of addresses, and what is mapped there.
type Mapping struct {
	Start, End uint64
	Offset     uint64 // in the file
	Path       string // a file, a name such as "[vdso]", or ""
	Executable bool
	Writable   bool // known only for a live process
}

// Search returns the index of the mapping that holds an address, among mappings in order of address.
func Search(mappings []Mapping, address uint64) (at int, found bool) {
	return slices.BinarySearchFunc(mappings, address, func(m Mapping, address uint64) int {
		switch {
		case address >= m.End:
			return -1
		case address < m.Start:
			return 1
		}
		return 0
	})
}

// Thread is one thread at one moment.
type Thread struct {
	ID int
	// InnerID is the id by which the process knows it, which differs in another PID namespace.
	InnerID int
	Name    string
	Main    bool
	Running bool
	Crashed bool // it took the fatal signal
	// SignalSent says that a process sent that signal, as abort does, and no instruction caused it.
	SignalSent bool
	// Registers has those that are known without a pause, which may be none.
	Registers Registers
	// Call is the system call that it is blocked in, if that is known.
	Call *Call
}

// Call is a system call in progress.
type Call struct {
	Number int
	Args   [6]uint64
}

// Memory reads values from a process. What cannot be read is zero, so a walk
// along pointers ends at the first bad one.
type Memory struct{ io.ReaderAt }

// Uint64 reads a word or a pointer.
func (m Memory) Uint64(address uint64) uint64 { return binary.LittleEndian.Uint64(m.fixed(address, 8)) }

// Int32 reads a C int.
func (m Memory) Int32(address uint64) int {
	return int(int32(binary.LittleEndian.Uint32(m.fixed(address, 4))))
}

// Uint16 reads two bytes.
func (m Memory) Uint16(address uint64) uint16 { return binary.LittleEndian.Uint16(m.fixed(address, 2)) }

// Byte reads one byte.
func (m Memory) Byte(address uint64) byte { return m.fixed(address, 1)[0] }

func (m Memory) fixed(address uint64, size int) []byte {
	if data := m.Bytes(address, size); len(data) == size {
		return data
	}
	return make([]byte, size)
}

// Bytes reads up to size bytes. A size that only damaged memory would give reads nothing.
func (m Memory) Bytes(address uint64, size int) []byte {
	const maxSize = 64 << 20
	if size <= 0 || size > maxSize || int64(address) <= 0 {
		return nil
	}
	data := make([]byte, size)
	n, _ := m.ReadAt(data, int64(address))
	return data[:max(n, 0)]
}

// CString reads a string that ends in a zero byte, of at most limit bytes.
func (m Memory) CString(address uint64, limit int) string { return CString(m.Bytes(address, limit)) }

// CString returns the text before the first zero byte.
func CString(data []byte) string {
	text, _, _ := bytes.Cut(data, []byte{0})
	return string(text)
}
