//go:build linux

// Package unwind walks a native stack by its call frame information, and by
// frame pointers where code has none, as a JIT's has not.
package unwind

import (
	"encoding/binary"
	"errors"

	"github.com/go-delve/delve/pkg/dwarf/frame"
	"github.com/go-delve/delve/pkg/dwarf/op"

	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/elfmod"
	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/target"
)

// maxFrames bounds the walk of a runaway recursion.
const maxFrames = 1024

// The reasons for which a walk ends early.
var (
	ErrNeedsRegisters = errors.New("the rest needs registers that could not be read")
	ErrNoTables       = errors.New("the rest is behind code that has no unwind tables")
	ErrDamaged        = errors.New("the rest of the stack is damaged or unreadable")
	ErrTooDeep        = errors.New("the stack is deeper than this")
)

// Frame is one native call.
type Frame struct {
	// PC is an address inside the instruction that runs, or that made the call.
	PC uint64
	// FP is the frame pointer, or 0 if that is not known.
	FP     uint64
	Module *elfmod.Module // nil for generated code and for a wild address
	// Entry is the link-time address of the function, or 0.
	Entry uint64
	// Signal marks the trampoline between a signal handler and the code that it interrupted.
	Signal bool
}

// Walk returns a thread's frames, innermost first, and why they end early if they do.
// It stops short of the first frame for which until is true. until may be nil.
func Walk(space *elfmod.Space, arch *target.Arch, registers target.Registers, until func(Frame) bool) ([]Frame, error) {
	w := walker{space: space, memory: space.Memory.Cached(), arch: arch, registers: registers, interrupted: true}
	if _, known := registers.Get(arch.PC); !known {
		return nil, ErrNeedsRegisters
	}
	var frames []Frame
	for len(frames) < maxFrames {
		current, rules := w.current()
		if until != nil && until(current) {
			return frames, nil
		}
		frames = append(frames, current)
		caller, err := w.caller(current, rules)
		if err != nil {
			return frames, err
		}
		if pc, _ := caller.Get(arch.PC); pc == 0 && !current.Signal {
			return frames, nil
		}
		if err := w.moveTo(caller, current.Signal); err != nil {
			return frames, err
		}
	}
	return frames, ErrTooDeep
}

type walker struct {
	space     *elfmod.Space
	memory    target.Memory
	arch      *target.Arch
	registers target.Registers
	// interrupted says that the pc is an instruction to be run, and not a return address.
	interrupted bool
}

func (w *walker) current() (Frame, *elfmod.Rules) {
	var f Frame
	f.PC, _ = w.registers.Get(w.arch.PC)
	f.FP, _ = w.registers.Get(w.arch.FP)
	if w.atARM64SignalReturn(f.PC) {
		f.Module, f.Signal = w.space.At(f.PC), true
		return f, nil
	}
	if !w.interrupted {
		f.PC-- // A call may be the last instruction of its function.
	}
	f.Module = w.space.At(f.PC)
	if f.Module == nil {
		return f, nil
	}
	rules := f.Module.RulesAt(f.PC - f.Module.Bias)
	if rules != nil {
		f.Entry, f.Signal = rules.Entry, rules.Signal
	}
	return f, rules
}

// caller returns the registers of the frame above. They have no pc at the end of the stack.
func (w *walker) caller(current Frame, rules *elfmod.Rules) (target.Registers, error) {
	switch {
	case rules != nil:
		return w.byRules(rules)
	case current.Signal:
		return w.byARM64SignalFrame(), nil
	case w.interrupted && !w.isCode(current.PC):
		return w.afterBadCall(), nil
	}
	return w.byFramePointer()
}

// moveTo checks that the caller's frame is plausible, and makes it the current one.
func (w *walker) moveTo(caller target.Registers, acrossSignal bool) error {
	pc, _ := caller.Get(w.arch.PC)
	if w.arch.LR != 0 {
		const addressBits = 48 // Pointer authentication keeps its signature above them.
		pc &= 1<<addressBits - 1
		caller.Set(w.arch.PC, pc)
	}
	sp, _ := w.registers.Get(w.arch.SP)
	callerSP, _ := caller.Get(w.arch.SP)
	// A handler may run on another stack, and the signal may be due to a wild jump.
	if !acrossSignal && (!w.isCode(pc) || callerSP == sp && !w.interrupted) {
		return ErrDamaged
	}
	w.registers, w.interrupted = caller, acrossSignal
	return nil
}

func (w *walker) isCode(address uint64) bool {
	mapping, _ := w.space.MappingAt(address)
	return mapping.Executable
}

func (w *walker) byRules(rules *elfmod.Rules) (target.Registers, error) {
	cfa, known := w.registers.Get(rules.CFA.Reg)
	cfa += uint64(rules.CFA.Offset)
	if rules.CFA.Rule == frame.RuleValExpression {
		cfa, known = w.evaluate(rules.CFA.Expression, nil)
	}
	if !known {
		return target.Registers{}, ErrNeedsRegisters
	}
	caller := w.registers
	caller.Set(w.arch.SP, cfa)
	for number, rule := range rules.Regs {
		if value, known := w.restore(number, rule, cfa); known {
			caller.Set(number, value)
		} else {
			caller.Forget(number)
		}
	}
	// An undefined return address marks the outermost frame. The parser also says that
	// of a link register that an epilogue has restored, but no call is made from there.
	rule, hasRule := rules.Regs[rules.RetAddrReg]
	if hasRule && rule.Rule == frame.RuleUndefined && (w.arch.LR == 0 || !w.interrupted) {
		return target.Registers{}, nil
	}
	pc, known := caller.Get(rules.RetAddrReg)
	if !known {
		return caller, ErrNeedsRegisters
	}
	caller.Set(w.arch.PC, pc)
	return caller, nil
}

// restore returns the value that a register had in the caller.
func (w *walker) restore(number uint64, rule frame.DWRule, cfa uint64) (uint64, bool) {
	switch rule.Rule {
	case frame.RuleOffset:
		return w.memory.Uint64(cfa + uint64(rule.Offset)), true
	case frame.RuleValOffset:
		return cfa + uint64(rule.Offset), true
	case frame.RuleRegister:
		return w.registers.Get(rule.Reg)
	case frame.RuleExpression:
		address, known := w.evaluate(rule.Expression, &cfa)
		return w.memory.Uint64(address), known
	case frame.RuleValExpression:
		return w.evaluate(rule.Expression, &cfa)
	}
	return w.registers.Get(number)
}

// evaluate runs a DWARF expression, with the CFA on its stack if one is given.
func (w *walker) evaluate(expression []byte, cfa *uint64) (value uint64, ok bool) {
	defer func() { _ = recover() }() // A damaged expression has no value.
	registers := op.NewDwarfRegisters(0, nil, binary.LittleEndian, w.arch.PC, w.arch.SP, w.arch.FP, w.arch.LR)
	for number := range uint64(len(w.registers.Values)) {
		if value, known := w.registers.Get(number); known {
			registers.AddReg(number, op.DwarfRegisterFromUint64(value))
		}
	}
	if cfa != nil {
		registers.CFA = int64(*cfa)
		expression = append([]byte{byte(op.DW_OP_call_frame_cfa)}, expression...)
	}
	result, _, err := op.ExecuteStackProgram(*registers, expression, 8, func(p []byte, address uint64) (int, error) {
		return w.memory.ReadAt(p, int64(address))
	})
	return uint64(result), err == nil
}

// afterBadCall undoes a call through a bad pointer, which has run no instruction.
func (w *walker) afterBadCall() target.Registers {
	caller := w.registers
	if w.arch.LR != 0 {
		lr, _ := caller.Get(w.arch.LR)
		caller.Set(w.arch.PC, lr)
		return caller
	}
	sp, _ := caller.Get(w.arch.SP)
	caller.Set(w.arch.PC, w.memory.Uint64(sp))
	caller.Set(w.arch.SP, sp+8)
	return caller
}

// byFramePointer follows the record of the caller's frame pointer and return address.
func (w *walker) byFramePointer() (caller target.Registers, err error) {
	fp, known := w.registers.Get(w.arch.FP)
	if !known {
		return caller, ErrNeedsRegisters
	}
	pc := w.memory.Uint64(fp + 8)
	if sp, _ := w.registers.Get(w.arch.SP); fp < sp || pc == 0 {
		return caller, ErrNoTables
	}
	caller.Set(w.arch.FP, w.memory.Uint64(fp))
	caller.Set(w.arch.PC, pc)
	caller.Set(w.arch.SP, fp+16)
	return caller, nil
}

// atARM64SignalReturn recognises the trampoline by its code, since the kernel gives it no unwind table.
func (w *walker) atARM64SignalReturn(pc uint64) bool {
	const code = 0xd4000001_d2801168 // mov x8, #__NR_rt_sigreturn; svc #0
	return w.arch == &target.ARM64 && w.memory.Uint64(pc) == code
}

func (w *walker) byARM64SignalFrame() target.Registers {
	const registersAt, size = 128 + 176 + 8, 33 * 8 // past siginfo, the head of ucontext and the fault address
	sp, _ := w.registers.Get(w.arch.SP)
	return w.arch.Registers(w.memory.Bytes(sp+registersAt, size))
}
