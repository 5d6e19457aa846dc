package target

import (
	"encoding/binary"
	"runtime"
)

// Arch has the DWARF numbers of the registers that unwinding treats apart.
type Arch struct {
	PC, SP, FP uint64
	// LR is the link register, or 0 where a call pushes its return address.
	LR uint64
	// kernelOrder has the DWARF number of each word in the kernel's NT_PRSTATUS set.
	kernelOrder []uint64
}

// unused marks a word of the kernel's set that unwinding does not need.
const unused = registerCount

// The architectures.
var (
	AMD64 = Arch{PC: 16, SP: 7, FP: 6, kernelOrder: []uint64{15, 14, 13, 12, 6, 3, 11, 10, 9, 8, 0, 2, 1, 4, 5, unused, 16, unused, unused, 7}}
	ARM64 = Arch{PC: 32, SP: 31, FP: 29, LR: 30, kernelOrder: []uint64{
		0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32,
	}}
)

// Host returns this program's architecture, or nil if stacks cannot be read on it.
func Host() *Arch {
	switch runtime.GOARCH {
	case "amd64":
		return &AMD64
	case "arm64":
		return &ARM64
	}
	return nil
}

// Registers decodes the kernel's NT_PRSTATUS register set, as ptrace gives it and
// as a core file has it. A set that is too short, as of a 32-bit process, gives none.
func (a *Arch) Registers(set []byte) (r Registers) {
	if len(set) < 8*len(a.kernelOrder) {
		return r
	}
	for i, number := range a.kernelOrder {
		r.Set(number, binary.LittleEndian.Uint64(set[8*i:]))
	}
	if a == &AMD64 {
		const callAt, flagsAt, resumeFlag = 15, 18, 1 << 16 // orig_rax, eflags, and the flag that a fault sets
		r.InKernel = int64(binary.LittleEndian.Uint64(set[8*callAt:])) >= 0 || binary.LittleEndian.Uint64(set[8*flagsAt:])&resumeFlag != 0
	}
	return r
}

const registerCount = 33

// Registers holds general registers by their DWARF numbers. The zero value knows none.
type Registers struct {
	Known  uint64 // a bit for each
	Values [registerCount]uint64
	// InKernel says that the thread was stopped in a system call or a page fault. Only amd64 tells.
	InKernel bool
}

// Get returns a register's value, and whether it is known.
func (r *Registers) Get(number uint64) (uint64, bool) {
	if number >= registerCount || r.Known&(1<<number) == 0 {
		return 0, false
	}
	return r.Values[number], true
}

// Set records a value. It ignores a register that is not a general one.
func (r *Registers) Set(number, value uint64) {
	if number < registerCount {
		r.Known |= 1 << number
		r.Values[number] = value
	}
}

// Forget makes a register unknown.
func (r *Registers) Forget(number uint64) { r.Known &^= 1 << number }
