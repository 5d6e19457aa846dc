//go:build linux

package stacks

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/fatal-guard/fatal-guard/tombstone"
)

func TestNoPermissionIsSaid(t *testing.T) {
	t.Parallel()
	if h := awkward(t).hang(says("no permission to read its memory"), "./awkward", "private"); !h.Bugs()[0].Weak {
		t.Error("a hang without a stack is not weak")
	}
}

func TestAnUninterruptibleWaitIsSaid(t *testing.T) {
	t.Parallel()
	awkward(t).hang(func(h hang) bool {
		return slices.ContainsFunc(h.Stacks, func(p tombstone.ProcessStacks) bool {
			return p.PID == h.PID && len(p.Threads) == 1 && strings.Contains(p.Threads[0].Problem, "uninterruptible wait")
		})
	}, "./awkward", "uninterruptible")
}

func TestTenThousandThreadsAreFoldedOrCounted(t *testing.T) {
	l := awkward(t)
	h := l.hang(func(h hang) bool {
		total := h.Stacks[0].ThreadsLeftOut
		for _, stack := range h.Stacks[0].Threads {
			total += stack.Count
		}
		return total == 10001 && at("rest")(h)
	}, "./awkward", "crowd")
	if size := len(h.JSON()); size > 50<<10 {
		t.Errorf("the tombstone has %d bytes", size)
	}
	l.contains(l.ours("fatal-guard", "show"), " threads (")
}

func TestAnUnknownPythonGivesNativeFrames(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.tool("gcc", "-g", "-rdynamic", "future_python.c")
	h := l.hang(at("main future_python.c:6"), "./a.out")
	l.contains(h.Stacks[0].Problem, "Python 3.99 cannot be read")
}

// program is an ELF file to damage.
type program struct {
	lab
	data []byte
	file *elf.File
}

func newProgram(t *testing.T) program {
	t.Helper()
	l := awkward(t)
	data, err := os.ReadFile(filepath.Join(l.dir, "awkward"))
	if err != nil {
		t.Fatal(err)
	}
	file, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return program{l, data, file}
}

// save writes a changed copy as ./damaged, with a hole up to the given size.
func (p program) save(size int64, change func(data []byte)) {
	p.Helper()
	data, path := slices.Clone(p.data), filepath.Join(p.dir, "damaged")
	change(data)
	syscall.ForkLock.RLock() // Another test's child would hold it open, and then it could not be run.
	err := os.WriteFile(path, data, 0o755)
	syscall.ForkLock.RUnlock()
	if err != nil {
		p.Fatal(err)
	}
	if err := os.Truncate(path, max(size, int64(len(data)))); err != nil {
		p.Skip(err)
	}
}

const sectionTableAt = 40 // e_shoff

func TestADamagedFileCostsOnlyWhatIsDamaged(t *testing.T) {
	t.Parallel()
	p, random := newProgram(t), rand.New(rand.NewPCG(1, 2))
	hasFrames := func(h hang) bool { return len(h.Frames) > 1 }
	for name, arrived := range map[string]func(hang) bool{
		".debug_info": at("rest"), ".debug_abbrev": at("rest"), ".debug_line": at("rest"), ".symtab": hasFrames, ".eh_frame": hasFrames, ".eh_frame_hdr": hasFrames,
	} {
		section := p.file.Section(name)
		p.save(0, func(data []byte) {
			for i := section.Offset + 4; i < section.Offset+section.Size; i++ {
				data[i] = byte(random.Uint32())
			}
		})
		p.hang(arrived, "./damaged", "rest")
	}
	p.save(0, func(data []byte) { binary.LittleEndian.PutUint64(data[sectionTableAt:], 1<<40) })
	p.hang(says("blocked at damaged+0x"), "./damaged", "rest")
}

func TestHugeDebugInformationLeavesTheNames(t *testing.T) {
	t.Parallel()
	const huge, headerSize, offsetAt, sizeAt = 64 << 30, 64, 24, 32
	p := newProgram(t)
	p.save(2*huge, func(data []byte) {
		index := slices.Index(p.file.Sections, p.file.Section(".debug_info"))
		header := data[binary.LittleEndian.Uint64(data[sectionTableAt:])+uint64(index*headerSize):]
		binary.LittleEndian.PutUint64(header[offsetAt:], p.file.Sections[index].Offset)
		binary.LittleEndian.PutUint64(header[sizeAt:], huge)
	})
	h := p.hang(at("rest"), "./damaged", "rest")
	p.contains(h.Stacks[0].Problem, "debug information")
}
