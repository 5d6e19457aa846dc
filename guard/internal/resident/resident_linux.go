// Package resident keeps down the memory that this process is seen to hold.
package resident

import (
	"debug/elf"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Trim unmaps the pages of our executable's code and constants, which the kernel
// maps again when they are next used. Starting the program touches most of them,
// and waiting for a command needs few.
func Trim() {
	page := uint64(os.Getpagesize())
	for _, segment := range readOnlySegments() {
		// Only whole pages, since a writable segment may share the first or the last.
		start, end := (segment.Vaddr+page-1)&^(page-1), (segment.Vaddr+segment.Memsz)&^(page-1)
		if start < end {
			_, _, _ = unix.RawSyscall(unix.SYS_MADVISE, uintptr(start), uintptr(end-start), unix.MADV_DONTNEED)
		}
	}
}

// readOnlySegments returns the parts of the executable that nothing writes to. It
// returns none for a program that may be loaded at another address than they give.
//
//go:nocheckptr
func readOnlySegments() (segments []elf.Prog64) {
	const programHeaders, entrySize, entryCount = 3, 4, 5 // AT_PHDR, AT_PHENT and AT_PHNUM
	var given [entryCount + 1]uintptr
	vector, _ := unix.Auxv()
	for _, pair := range vector {
		if pair[0] <= entryCount {
			given[pair[0]] = pair[1]
		}
	}
	if given[entrySize] != unsafe.Sizeof(elf.Prog64{}) {
		return nil
	}
	atOwnAddress := false
	for _, p := range unsafe.Slice((*elf.Prog64)(unsafe.Add(nil, given[programHeaders])), given[entryCount]) {
		switch kind := elf.ProgType(p.Type); {
		case kind == elf.PT_PHDR:
			atOwnAddress = p.Vaddr == uint64(given[programHeaders])
		case kind == elf.PT_LOAD && elf.ProgFlag(p.Flags)&elf.PF_W == 0 && atOwnAddress:
			segments = append(segments, p)
		}
	}
	return segments
}
