//go:build linux

// Package core finds the core files that the kernel wrote during a run, and reads one as a process.
package core

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/elfmod"
	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/target"
	"github.com/fatal-guard/fatal-guard/internal/base/runenv"
)

// Process is a process as its core file has it. It is a [target.Process].
type Process struct {
	// PID and PPID are as the process knew them, which differs in another PID namespace.
	PID, PPID int
	Signal    syscall.Signal
	// Truncated says that a limit on its size, or a full disk, cut the file short.
	Truncated bool

	segments  []*elf.Prog // in order of address
	mappings  []target.Mapping
	threads   []target.Thread // the one that crashed first
	threadAt  map[int]int     // by id
	auxiliary []byte
	files     map[string]*os.File // for memory that the core leaves out
}

// Open reads a core's notes. The file stays open for the rest of this process's life.
func Open(path string) (*Process, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0) // The path may have become a FIFO.
	if err != nil {
		return nil, err
	}
	parsed, err := elf.NewFile(file)
	if err != nil || parsed.Type != elf.ET_CORE || parsed.Class != elf.ELFCLASS64 {
		return nil, errors.New("the core file is cut short, or is not that of a 64-bit program")
	}
	size, _ := file.Seek(0, io.SeekEnd)
	p := &Process{threadAt: make(map[int]int), files: make(map[string]*os.File)}
	var notes []byte
	for _, segment := range parsed.Progs {
		p.Truncated = p.Truncated || segment.Filesz > 0 && segment.Off+segment.Filesz > uint64(size)
		switch segment.Type {
		case elf.PT_NOTE:
			notes, _ = io.ReadAll(segment.Open())
		case elf.PT_LOAD:
			p.segments = append(p.segments, segment)
		}
	}
	slices.SortFunc(p.segments, func(a, b *elf.Prog) int { return cmp.Compare(a.Vaddr, b.Vaddr) })
	for _, s := range p.segments {
		p.mappings = append(p.mappings, target.Mapping{Start: s.Vaddr, End: s.Vaddr + s.Memsz, Executable: s.Flags&elf.PF_X != 0})
	}
	for note := range elfmod.Notes(notes) {
		if note.Owner == "CORE" {
			p.readNote(note.Type, note.Data)
		}
	}
	if len(p.threads) == 0 {
		return nil, errors.New("the core file lists no threads")
	}
	for i, thread := range p.threads {
		p.threads[i].Main, p.threadAt[thread.ID] = thread.ID == p.PID, i
	}
	return p, nil
}

// readNote knows the layouts of the kernel's elf_prstatus, elf_prpsinfo and siginfo_t on 64-bit systems.
func (p *Process) readNote(kind uint32, data []byte) {
	const status, info, auxiliary, signalInfo, files = 1, 3, 6, 0x53494749, 0x46494c45
	number := func(at int) int { return int(int32(binary.LittleEndian.Uint32(data[at:]))) }
	switch {
	case kind == status && len(data) > 112:
		id, first := number(32), len(p.threads) == 0
		p.threads = append(p.threads, target.Thread{ID: id, InnerID: id, Crashed: first, Registers: target.Host().Registers(data[112:])})
		p.Signal = syscall.Signal(binary.LittleEndian.Uint16(data[12:]))
	case kind == info && len(data) >= 32:
		p.PID, p.PPID = number(24), number(28)
	case kind == signalInfo && len(data) >= 12 && len(p.threads) > 0:
		p.threads[0].SignalSent = number(8) <= 0
	case kind == auxiliary:
		p.auxiliary = data
		if at, found := p.mappingAt(target.Auxiliary(data, target.AuxVDSO)); found {
			p.mappings[at].Path = "[vdso]"
		}
	case kind == files && len(data) >= 16:
		p.nameMappings(binary.LittleEndian.Uint64(data), binary.LittleEndian.Uint64(data[8:]), data[16:])
	}
}

// nameMappings reads a table of start, end and offset in pages, which the paths follow.
func (p *Process) nameMappings(count, pageSize uint64, table []byte) {
	const entrySize = 24
	if count > uint64(len(table)/entrySize) {
		return
	}
	paths := table[count*entrySize:]
	for entry := range slices.Chunk(table[:count*entrySize], entrySize) {
		var path []byte
		path, paths, _ = bytes.Cut(paths, []byte{0})
		if at, found := p.mappingAt(binary.LittleEndian.Uint64(entry)); found {
			p.mappings[at].Path, p.mappings[at].Offset = strings.TrimSuffix(string(path), " (deleted)"), binary.LittleEndian.Uint64(entry[16:])*pageSize
		}
	}
}

func (p *Process) mappingAt(address uint64) (int, bool) { return target.Search(p.mappings, address) }

// InRun reports whether the environment with which the process started names a run.
func (p *Process) InRun(id string) bool {
	const maxEnvironment = 6 << 20 // the kernel's limit
	end := target.Auxiliary(p.auxiliary, target.AuxExecutableName)
	at, found := p.mappingAt(end)
	if !found {
		return false
	}
	size := min(end-p.mappings[at].Start, maxEnvironment)
	for text := range bytes.SplitSeq(target.Memory{ReaderAt: p}.Bytes(end-size, int(size)), []byte{0}) {
		if bytes.HasPrefix(text, []byte(runenv.Variable)) && slices.Contains(runenv.IDs(string(text)), id) {
			return true
		}
	}
	return false
}

// ReadAt reads the process's memory. What it had not changed of a file is read from that file.
func (p *Process) ReadAt(data []byte, address int64) (n int, err error) {
	for n < len(data) && err == nil {
		next := uint64(address) + uint64(n)
		at, found := p.mappingAt(next)
		if !found {
			return n, io.EOF
		}
		mapping, segment := p.mappings[at], p.segments[at]
		within := next - mapping.Start
		source, offset, left := io.ReaderAt(segment), within, segment.Filesz-within
		if within >= segment.Filesz {
			source, offset, left = p.fileOf(mapping), mapping.Offset+within, mapping.End-next
		}
		var read int
		read, err = source.ReadAt(data[n:][:min(uint64(len(data)-n), left)], int64(offset))
		n += read
	}
	return n, err
}

// fileOf may return a nil file, whose reads fail.
func (p *Process) fileOf(mapping target.Mapping) *os.File {
	file, tried := p.files[mapping.Path]
	if !tried {
		file, _ = p.Open(mapping)
		p.files[mapping.Path] = file
	}
	return file
}

// Open opens a mapped file, unless it has been rebuilt since. The core has the
// first page of each ELF file for that purpose, with the build id in it.
func (p *Process) Open(mapping target.Mapping) (*os.File, error) {
	if info, err := os.Stat(mapping.Path); err != nil || !info.Mode().IsRegular() {
		return nil, errors.New("it was deleted")
	}
	file, err := os.Open(mapping.Path)
	if err != nil {
		return nil, err
	}
	for at, first := range p.mappings {
		if first.Path != mapping.Path || first.Offset != 0 || p.segments[at].Flags&elf.PF_W != 0 {
			continue
		}
		const compared = 1024 // Relocations may have changed the rest of the page.
		dumped, _ := io.ReadAll(io.LimitReader(p.segments[at].Open(), compared))
		now, _ := io.ReadAll(io.NewSectionReader(file, 0, compared))
		if len(dumped) == compared && !bytes.HasPrefix(dumped, now) {
			file.Close()
			return nil, errors.New("it has changed since the crash")
		}
		break
	}
	return file, nil
}

// Executable returns the path of the main program.
func (p *Process) Executable() string {
	if at, found := p.mappingAt(target.Auxiliary(p.auxiliary, target.AuxProgramHeaders)); found {
		return p.mappings[at].Path
	}
	return ""
}

// Mappings returns the mappings in order of address.
func (p *Process) Mappings() []target.Mapping { return p.mappings }

// Threads returns the ids of the threads, the one that crashed first.
func (p *Process) Threads() (ids []int) {
	for _, thread := range p.threads {
		ids = append(ids, thread.ID)
	}
	return ids
}

// Thread describes a thread.
func (p *Process) Thread(id int) (target.Thread, bool) {
	at, found := p.threadAt[id]
	return p.threads[at], found
}
