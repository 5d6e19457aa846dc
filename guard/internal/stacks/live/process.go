//go:build linux

package live

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/guard/internal/fdio"
	"github.com/fatal-guard/fatal-guard/guard/internal/procfs"
	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/target"
)

// deletedSuffix is what /proc adds to the path of a file that has been removed or replaced.
const deletedSuffix = " (deleted)"

// Process is a running process as the helper sees it. It is a [target.Live].
type Process struct {
	*os.File // its memory

	socket int
	pid    int
	// proxy is a thread that lives. Once the main one has ended, the process's own files in /proc are empty.
	proxy      int
	nested     bool // in a PID namespace below ours
	threads    []int
	executable string
	mappings   []target.Mapping
	deleted    map[string]bool
	files      procfs.Reader

	pausesInKernel int
}

// Open begins to read a process, with the help of the Server at socket.
func Open(socket, pid int) (*Process, error) {
	p := &Process{socket: socket, pid: pid, deleted: make(map[string]bool)}
	procfs.EachNumber(procfs.Path(pid, "task"), func(tid int) { p.threads = append(p.threads, tid) })
	at := slices.IndexFunc(p.threads, func(tid int) bool {
		_, _, alive := p.stat(tid)
		return alive
	})
	if at < 0 {
		return nil, errors.New("it had ended")
	}
	p.proxy = p.threads[at]
	_, memory, err := p.ask(openMemory, p.proxy)
	if errors.Is(err, os.ErrPermission) {
		return nil, errors.New("no permission to read its memory: it is another user's, it is not dumpable, or the system forbids ptrace")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read its memory: %w", err)
	}
	p.File = os.NewFile(uintptr(memory), "memory")
	executable, _ := os.Readlink(p.Path("exe"))
	p.executable = strings.TrimSuffix(executable, deletedSuffix)
	p.nested = p.innerID(p.proxy) != p.proxy
	return p, p.readMappings()
}

// readMappings reads lines such as this:
//
//	7f2c1c828000-7f2c1c97d000 r-xp 00026000 fe:01 1835  /usr/lib/libc.so.6
func (p *Process) readMappings() error {
	text, err := os.ReadFile(p.Path("maps"))
	if err != nil {
		return err
	}
	hex := func(digits string) uint64 {
		n, _ := strconv.ParseUint(digits, 16, 64)
		return n
	}
	for line := range strings.Lines(string(text)) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 6)
		if len(fields) < 6 {
			continue
		}
		start, end, _ := strings.Cut(fields[0], "-")
		path, deleted := strings.CutSuffix(strings.TrimLeft(fields[5], " "), deletedSuffix)
		if deleted {
			p.deleted[path] = true
		}
		p.mappings = append(p.mappings, target.Mapping{
			Start: hex(start), End: hex(end), Offset: hex(fields[2]), Path: path,
			Executable: strings.Contains(fields[1], "x"), Writable: strings.Contains(fields[1], "w"),
		})
	}
	return nil
}

// Path returns the path of one of the process's files in /proc.
func (p *Process) Path(name string) string { return procfs.Path(p.proxy, name) }

// Executable returns the path of the main program.
func (p *Process) Executable() string { return p.executable }

// Mappings returns the mappings as they were at Open.
func (p *Process) Mappings() []target.Mapping { return p.mappings }

// Threads returns the threads as they were at Open.
func (p *Process) Threads() []int { return p.threads }

// Open opens a mapped file, also in another mount namespace.
func (p *Process) Open(mapping target.Mapping) (*os.File, error) {
	const flags = os.O_RDONLY | unix.O_NONBLOCK // The path may have become a FIFO.
	switch {
	case mapping.Path == p.executable:
		return os.OpenFile(p.Path("exe"), flags, 0)
	case p.deleted[mapping.Path]:
		file, err := os.OpenFile(p.Path(fmt.Sprintf("map_files/%x-%x", mapping.Start, mapping.End)), flags, 0)
		if err != nil { // Only root may.
			return nil, errors.New("it was deleted or replaced")
		}
		return file, nil
	}
	file, err := os.OpenFile(p.Path("root")+mapping.Path, flags, 0)
	if err != nil { // After a chroot, the path is from our root.
		return os.OpenFile(mapping.Path, flags, 0)
	}
	return file, nil
}

// Thread describes a thread without disturbing it.
func (p *Process) Thread(id int) (target.Thread, bool) {
	name, state, alive := p.stat(id)
	if !alive {
		return target.Thread{}, false
	}
	thread := target.Thread{ID: id, InnerID: id, Name: name, Main: id == p.pid, Running: state == 'R'}
	if p.nested {
		thread.InnerID = p.innerID(id)
	}
	if answer, _, err := p.ask(peek, id); err == nil {
		thread.Running, thread.Registers = answer.Running, answer.Registers
		if answer.InCall {
			call := answer.Call
			thread.Call = &call
		}
	}
	return thread, true
}

// Paused calls visit while a thread is stopped.
func (p *Process) Paused(id int, visit func(target.Registers)) error {
	if _, state, _ := p.stat(id); state == 'D' {
		return errors.New("it is in an uninterruptible wait")
	}
	answer, _, err := p.ask(pause, id)
	switch {
	case errors.Is(err, unix.EPERM):
		return errors.New("a debugger is attached, or the system forbids ptrace")
	case err != nil:
		return err
	}
	defer unix.Write(p.socket, bytesOf(&request{Operation: resume})) //nolint:errcheck // A server that has gone has resumed it.
	if answer.Registers.InKernel {
		p.pausesInKernel++
	}
	visit(answer.Registers)
	return nil
}

// PausesInKernel counts the pauses that found a thread in a system call or a page fault.
func (p *Process) PausesInKernel() int { return p.pausesInKernel }

func (p *Process) stat(tid int) (name string, state byte, alive bool) {
	text, _ := p.files.Read(threadPath(p.pid, tid, "stat"))
	open, end := bytes.IndexByte(text, '('), bytes.LastIndexByte(text, ')')
	if open < 0 || end < open || end+2 >= len(text) {
		return "", 0, false
	}
	state = text[end+2]
	return string(text[open+1 : end]), state, state != 'Z' && state != 'X'
}

func (p *Process) innerID(tid int) int {
	status, _ := p.files.Read(threadPath(p.pid, tid, "status"))
	ids, found := procfs.Value(status, "NSpid:")
	if !found {
		return tid
	}
	return int(procfs.Number(ids[bytes.LastIndexByte(ids, '\t')+1:]))
}

// ask sends a request, and returns the reply with any descriptor that came with it.
func (p *Process) ask(operation operation, tid int) (answer reply, fd int, err error) {
	if _, err := unix.Write(p.socket, bytesOf(&request{operation, int32(p.pid), int32(tid)})); err != nil {
		return answer, 0, err
	}
	control := make([]byte, unix.CmsgSpace(4))
	n, err := fdio.Retry(func() (int, error) {
		n, controlSize, _, _, err := unix.Recvmsg(p.socket, bytesOf(&answer), control, unix.MSG_CMSG_CLOEXEC)
		if err == nil {
			control = control[:controlSize]
		}
		return n, err
	})
	switch {
	case err != nil:
		return answer, 0, err
	case n == 0:
		return answer, 0, io.EOF
	case answer.Errno != 0:
		return answer, 0, answer.Errno
	}
	fd = fdio.None
	if messages, _ := unix.ParseSocketControlMessage(control); len(messages) > 0 {
		if fds, _ := unix.ParseUnixRights(&messages[0]); len(fds) > 0 {
			fd = fds[0]
		}
	}
	return answer, fd, nil
}
