//go:build linux

package elfmod

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"iter"
	"slices"
	"sort"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/target"
)

// symbol is an entry of a symbol table. Its name stays in the mapped file until
// it is wanted, where debug/elf would copy every one.
type symbol struct {
	address, size uint64
	name          []byte // up to the end of the string table
	info          byte
}

// definedSymbols visits the symbols of the file's table of one kind.
func (f *file) definedSymbols(kind elf.SectionType) iter.Seq[symbol] {
	return func(yield func(symbol) bool) {
		section := f.SectionByType(kind)
		if section == nil || int(section.Link) >= len(f.Sections) {
			return
		}
		names := f.contents(f.Sections[section.Link])
		for table := f.contents(section); len(table) >= elf.Sym64Size; table = table[elf.Sym64Size:] {
			nameAt, defined := binary.LittleEndian.Uint32(table), elf.SectionIndex(binary.LittleEndian.Uint16(table[6:])) != elf.SHN_UNDEF
			address, size := binary.LittleEndian.Uint64(table[8:]), binary.LittleEndian.Uint64(table[16:])
			if defined && uint64(nameAt) < uint64(len(names)) && !yield(symbol{address, size, names[nameAt:], table[4]}) {
				return
			}
		}
	}
}

// Exports returns the run-time addresses of the exported symbols whose names start with prefix.
func (m *Module) Exports(prefix string) map[string]uint64 {
	found := make(map[string]uint64)
	for s := range m.definedSymbols(elf.SHT_DYNSYM) {
		if len(s.name) >= len(prefix) && string(s.name[:len(prefix)]) == prefix {
			found[target.CString(s.name)] = s.address + m.Bias
		}
	}
	return found
}

// Export returns the run-time address of an exported symbol, or 0.
func (m *Module) Export(name string) uint64 {
	for s := range m.definedSymbols(elf.SHT_DYNSYM) {
		if len(s.name) > len(name) && s.name[len(name)] == 0 && string(s.name[:len(name)]) == name {
			return s.address + m.Bias
		}
	}
	return 0
}

// symbolIndex names the functions of a file.
type symbolIndex struct {
	file   *file
	names  map[uint64]string
	sorted []symbol // by address, once there have been many lookups
}

func newSymbolIndex(f *file) *symbolIndex {
	return &symbolIndex{file: f, names: make(map[uint64]string)}
}

func (x *symbolIndex) all() iter.Seq[symbol] {
	if x.file.SectionByType(elf.SHT_SYMTAB) != nil { // which includes the exported ones
		return x.file.definedSymbols(elf.SHT_SYMTAB)
	}
	return x.file.definedSymbols(elf.SHT_DYNSYM)
}

func (s symbol) isFunction() bool { return elf.ST_TYPE(s.info) == elf.STT_FUNC && s.size > 0 }

// near returns symbols that include those of the function at an address.
func (x *symbolIndex) near(address uint64) iter.Seq[symbol] {
	const scansPerSort = 48 // Most stacks need fewer names than that.
	if len(x.names) < scansPerSort {
		return x.all()
	}
	if x.sorted == nil {
		x.sorted = slices.DeleteFunc(slices.AppendSeq([]symbol{}, x.all()), func(s symbol) bool { return !s.isFunction() })
		slices.SortFunc(x.sorted, func(a, b symbol) int { return cmp.Compare(a.address, b.address) })
	}
	end := sort.Search(len(x.sorted), func(i int) bool { return x.sorted[i].address > address })
	start := end
	for start > 0 && x.sorted[start-1].address == x.sorted[end-1].address {
		start--
	}
	return slices.Values(x.sorted[start:end])
}

// nameAt returns the name of the function at an address, or "". Of several names
// it takes the shortest, which is the public one: read, not __libc_read.
func (x *symbolIndex) nameAt(address uint64) string {
	name, known := x.names[address]
	if known {
		return name
	}
	for s := range x.near(address) {
		if address-s.address < s.size && s.isFunction() {
			alias, _, _ := strings.Cut(target.CString(s.name), "@")
			if name == "" || cmp.Or(cmp.Compare(len(alias), len(name)), cmp.Compare(alias, name)) < 0 {
				name = alias
			}
		}
	}
	x.names[address] = readable(name)
	return x.names[address]
}

// readable demangles a name, and drops what varies between builds of one
// function: parameters, template arguments, and suffixes such as .cold.
func readable(name string) string {
	const maxLengthBits = 10
	if strings.HasPrefix(name, "_Z") || strings.HasPrefix(name, "_R") {
		name, _, _ = strings.Cut(name, ".llvm.")
		name = demangle.Filter(name, demangle.NoParams, demangle.NoClones, demangle.NoTemplateParams, demangle.MaxLength(maxLengthBits))
		return strings.ReplaceAll(name, "::<>", "") // what is left of Rust's type arguments
	}
	for _, suffix := range []string{".cold", ".constprop.", ".isra.", ".part.", ".lto_priv.", ".llvm.", ".localalias"} {
		name, _, _ = strings.Cut(name, suffix)
	}
	return name
}
