//go:build linux

package elfmod

import (
	"debug/elf"
	"encoding/binary"
	"slices"
	"sort"
	"strings"

	"github.com/go-delve/delve/pkg/dwarf/frame"
)

// Rules say how to get from one instruction's registers to its caller's.
type Rules struct {
	*frame.FrameContext
	// Entry is the link-time address at which the function starts.
	Entry uint64
	// Signal marks the trampoline that a signal handler returns to.
	Signal bool
}

// unwindTables is a module's call frame information.
type unwindTables struct {
	rules  map[uint64]*Rules
	parsed frame.FrameDescriptionEntries // the tables that have no index
}

// RulesAt returns the rules at a link-time address, or nil.
func (m *Module) RulesAt(address uint64) *Rules {
	if m.unwind.rules == nil {
		m.unwind.rules = make(map[uint64]*Rules)
	}
	rules, known := m.unwind.rules[address]
	if !known {
		rules = m.findRules(address)
		m.unwind.rules[address] = rules
	}
	return rules
}

func (m *Module) findRules(address uint64) *Rules {
	defer m.survive("unwind tables")
	entry, indexed := m.indexedEntry(address)
	if entry == nil {
		entry, _ = m.unindexedEntries(!indexed).FDEForPC(address)
	}
	if entry == nil {
		return nil
	}
	if m.Machine == elf.EM_AARCH64 {
		entry = withoutPointerSigning(entry)
	}
	context, err := entry.EstablishFrame(address)
	if err != nil {
		return nil
	}
	return &Rules{FrameContext: context, Entry: entry.Begin(), Signal: strings.Contains(entry.CIE.Augmentation, "S")}
}

// indexedEntry finds an entry by the sorted table in .eh_frame_hdr, and reports
// whether there is such a table. That spares parsing the 100,000 entries of a large program.
func (m *Module) indexedEntry(address uint64) (entry *frame.FrameDescriptionEntry, indexed bool) {
	// Version 1, with the three encodings that every linker uses.
	const usualHeader, headerSize, rowSize = "\x01\x1b\x03\x3b", 12, 8
	at := slices.IndexFunc(m.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_GNU_EH_FRAME })
	if at < 0 {
		return nil, false
	}
	base := m.Progs[at].Vaddr
	index := m.From(base)
	if len(index) < headerSize || string(index[:len(usualHeader)]) != usualHeader {
		return nil, false
	}
	column := func(row, offset int) uint64 {
		return base + uint64(int32(binary.LittleEndian.Uint32(index[headerSize+row*rowSize+offset:])))
	}
	row := sort.Search(int(binary.LittleEndian.Uint32(index[8:])), func(row int) bool { return column(row, 0) > address }) - 1
	if row < 0 {
		return nil, true
	}
	entry, _ = m.parseEntry(column(row, 4)).FDEForPC(address)
	return entry, true
}

// parseEntry parses one FDE, as a table of two records: its CIE and itself.
func (m *Module) parseEntry(address uint64) frame.FrameDescriptionEntries {
	record := func(address uint64) []byte {
		data := m.From(address)
		return data[: 4+uint64(binary.LittleEndian.Uint32(data)) : len(data)]
	}
	fde := record(address)
	cie := record(address + 4 - uint64(binary.LittleEndian.Uint32(fde[4:])))
	table := slices.Concat(cie, fde)
	binary.LittleEndian.PutUint32(table[len(cie)+4:], uint32(len(cie)+4)) // the distance back to the CIE
	entries, _ := frame.Parse(table, binary.LittleEndian, 0, 8, address-uint64(len(cie)))
	return entries
}

// unindexedEntries parses .debug_frame, and .eh_frame if asked.
func (m *Module) unindexedEntries(withEHFrame bool) frame.FrameDescriptionEntries {
	if m.unwind.parsed != nil {
		return m.unwind.parsed
	}
	m.unwind.parsed = frame.FrameDescriptionEntries{} // A panic below is not to be repeated.
	entries, _ := frame.Parse(m.section(".debug_frame"), binary.LittleEndian, 0, 8, 0)
	if s := m.Section(".eh_frame"); s != nil && withEHFrame {
		more, _ := frame.Parse(m.contents(s), binary.LittleEndian, 0, 8, s.Addr)
		entries = append(entries, more...)
	}
	m.unwind.parsed = m.unwind.parsed.Append(entries) // Append sorts, which the lookup needs.
	return m.unwind.parsed
}

// withoutPointerSigning replaces arm64's DW_CFA_AARCH64_negate_ra_state, which
// the parser refuses, with a no-op. The same byte may be an operand, so the
// parser is asked which it is.
func withoutPointerSigning(entry *frame.FrameDescriptionEntry) *frame.FrameDescriptionEntry {
	const negateState = 0x2d
	trial, code := *entry, slices.Clone(entry.Instructions)
	refused := func(length int) bool {
		defer func() { _ = recover() }() // A cut may fall inside an instruction.
		trial.Instructions = code[:length]
		_, err := trial.EstablishFrame(entry.End())
		return err != nil
	}
	for i, b := range code {
		if b == negateState && refused(i+1) {
			code[i] = frame.DW_CFA_nop
		}
	}
	trial.Instructions = code
	return &trial
}
