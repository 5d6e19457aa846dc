//go:build linux

// Package elfmod reads the ELF files of a process: where they are loaded, their
// unwind tables, and the functions and lines at their addresses.
//
// A file is mapped and read only where it is needed, so its size costs little.
// A damaged one may cause a panic, or a fault if it shrinks, so this package is
// for the helper process.
package elfmod

import (
	"bytes"
	"debug/elf"
	"encoding/hex"
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// maxCompressedSection bounds a section that has to be unpacked into memory.
const maxCompressedSection = 256 << 20

// file is an ELF file and its bytes.
type file struct {
	*elf.File
	data []byte
}

// mapFile maps f for the rest of this process's life, and closes it.
func mapFile(f *os.File) ([]byte, error) {
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	return unix.Mmap(int(f.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_PRIVATE)
}

func parseFile(data []byte) (*file, error) {
	parsed, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		// The loader ignores section headers, so a program runs although they are damaged.
		parsed, err = elf.NewFile(withoutSections(data))
	}
	if err != nil {
		return nil, err
	}
	if parsed.Class != elf.ELFCLASS64 || parsed.Data != elf.ELFDATA2LSB {
		return nil, errors.New("not a 64-bit little-endian program")
	}
	return &file{parsed, data}, nil
}

// withoutSections reads as an ELF file whose header lists no sections.
type withoutSections []byte

func (data withoutSections) ReadAt(p []byte, offset int64) (int, error) {
	const tableAt, countAt, headerSize = 40, 60, 64 // e_shoff; e_shnum and e_shstrndx
	n, err := bytes.NewReader(data).ReadAt(p, offset)
	for at := offset; at < min(offset+int64(n), headerSize); at++ {
		if at >= countAt || tableAt <= at && at < tableAt+8 {
			p[at-offset] = 0
		}
	}
	return n, err
}

// slice returns a part of the file, or nil if that is not all inside it.
func (f *file) slice(offset, size uint64) []byte {
	if offset > uint64(len(f.data)) || size > uint64(len(f.data))-offset {
		return nil
	}
	return f.data[offset : offset+size]
}

// section returns the contents of a section, or nil.
func (f *file) section(name string) []byte { return f.contents(f.Section(name)) }

func (f *file) contents(s *elf.Section) []byte {
	switch {
	case s == nil || s.Type == elf.SHT_NOBITS:
		return nil
	case s.Flags&elf.SHF_COMPRESSED == 0:
		return f.slice(s.Offset, s.Size)
	case s.Size > maxCompressedSection:
		return nil
	}
	data, _ := s.Data()
	return data
}

// From returns the file's bytes from a link-time address to the end of its segment.
func (f *file) From(address uint64) []byte {
	for _, p := range f.Progs {
		if within := address - p.Vaddr; p.Type == elf.PT_LOAD && within < p.Filesz {
			return f.slice(p.Off+within, p.Filesz-within)
		}
	}
	return nil
}

// BuildID returns the GNU build id in hex, or "".
func (f *file) BuildID() string {
	const typeBuildID, maxSize = 3, 64
	for _, p := range f.Progs {
		if p.Type != elf.PT_NOTE {
			continue
		}
		for note := range Notes(f.slice(p.Off, p.Filesz)) {
			if note.Owner == "GNU" && note.Type == typeBuildID && len(note.Data) <= maxSize {
				return hex.EncodeToString(note.Data)
			}
		}
	}
	return ""
}
