//go:build linux

// Package golang reads the goroutines of a Go program from its memory, also if
// it is stripped. QUIT would print them too, but would skip the program's clean-up.
package golang

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/fatal-guard/fatal-guard/guard/internal/procfs"
	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/elfmod"
	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/target"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// oldestRelease is the first with today's table of functions.
const oldestRelease = 20

// Program is the Go runtime in a process.
type Program struct {
	process target.Live
	memory  target.Memory
	table   table
	layout  layout
	// list is the address of runtime.allgs, the slice of all goroutines.
	list    uint64
	threads map[int]int // our id for each id that the program knows
	named   map[uint64][]tombstone.Frame
}

// layout has the offsets in the runtime's g and m that differ between releases.
type layout struct{ savedLR, syscallSP, status, id, threadID uint64 }

// The offsets in g that do not.
const stackLow, stackHigh, threadAt, savedSP, savedPC, savedSelf = 0, 8, 48, 56, 64, 72

func layoutOf(release int) layout {
	switch {
	case release < 23:
		return layout{savedLR: 96, syscallSP: 112, status: 144, id: 152, threadID: 72}
	case release < 25:
		return layout{savedLR: 96, syscallSP: 112, status: 152, id: 160, threadID: 72}
	}
	return layout{savedLR: 88, syscallSP: 104, status: 144, id: 152, threadID: 64}
}

// Find returns nil if the process is no Go program, and an error if it is one
// that cannot be read. A later release is read as the latest known one, if that fits.
func Find(process target.Live, space *elfmod.Space) (*Program, error) {
	module := space.Executable()
	if module == nil || module.Section(".go.buildinfo") == nil {
		return nil, nil
	}
	release := releaseOf(module.Contents(".go.buildinfo"))
	p := &Program{process: process, memory: space.Memory, layout: layoutOf(release), named: make(map[uint64][]tombstone.Frame)}
	switch {
	case release < oldestRelease:
		return nil, fmt.Errorf("the goroutines of a Go before 1.%d cannot be read, so there are only native frames", oldestRelease)
	case !p.readModuleData(module):
		return nil, fmt.Errorf("the goroutines of this Go 1.%d program were not found, so there are only native frames", release)
	}
	return p, nil
}

// releaseOf returns the 26 of go1.26.8 from the build information, or 0.
func releaseOf(info []byte) int {
	const headerSize = 32
	rest := info[min(len(info), headerSize):]
	length, n := binary.Uvarint(rest)
	if n <= 0 || length > uint64(len(rest)-n) {
		return 0
	}
	_, minor, _ := strings.Cut(string(rest[n:][:length]), "go1.")
	return int(procfs.Number([]byte(minor)))
}

// readModuleData finds runtime.firstmoduledata, which starts with pointers to the
// table of functions and to the names that follow its header.
func (p *Program) readModuleData(module *elfmod.Module) bool {
	// The words of moduledata.
	const names, unitFiles, files, values, functions, text, bss, bssEnd, funcData = 1, 4, 7, 10, 13, 22, 28, 29, 40
	const magic, maxHeader = 0xfffffff1, 256
	for _, name := range []string{".go.module", ".noptrdata"} {
		section := module.Section(name)
		if section == nil {
			continue
		}
		for data := p.memory.Bytes(section.Addr+module.Bias, int(section.Size)); len(data) > 8*(funcData+1); data = data[8:] {
			word := func(i int) uint64 { return binary.LittleEndian.Uint64(data[8*i:]) }
			if header := word(0); word(names)-header > maxHeader || word(names+1) != word(names+2) || uint32(p.memory.Int32(header)) != magic {
				continue
			}
			at := func(i int) []byte { return module.From(word(i) - module.Bias) }
			p.table = table{
				names: at(names), unitFiles: at(unitFiles), files: at(files), values: at(values), functions: at(functions), funcData: at(funcData),
				text: word(text), count: p.memory.Int32(word(0) + 8), quantum: uint64(p.memory.Byte(word(0) + 6)),
			}
			return p.findGoroutines(word(bss), word(bssEnd))
		}
	}
	return false
}

// findGoroutines searches the global variables for the slice that starts with goroutine 1.
func (p *Program) findGoroutines(start, end uint64) bool {
	const maxSearched, maxGoroutines = 64 << 20, 1 << 26
	data := p.memory.Bytes(start, int(min(end-start, maxSearched)))
	for at := 0; at+24 <= len(data); at += 8 {
		array, length, capacity := binary.LittleEndian.Uint64(data[at:]), binary.LittleEndian.Uint64(data[at+8:]), binary.LittleEndian.Uint64(data[at+16:])
		if array == 0 || length == 0 || length > capacity || capacity > maxGoroutines {
			continue
		}
		if g := p.memory.Uint64(array); g != 0 && p.memory.Uint64(g+savedSelf) == g && p.memory.Uint64(g+p.layout.id) == 1 {
			p.list = start + uint64(at)
			return true
		}
	}
	return false
}
