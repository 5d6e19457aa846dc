//go:build linux

// Package live lets the helper read a running process.
//
// Yama's usual setting lets a process inspect its descendants, and the helper is
// only their sibling. So the wrapper does the few things that need the right, as
// a [Server], and the helper asks for them over a socket through a [Process].
package live

import (
	"bytes"
	"errors"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/guard/internal/fdio"
	"github.com/fatal-guard/fatal-guard/guard/internal/procfs"
	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/target"
)

type operation int32

const (
	openMemory operation = iota // answered with a descriptor
	peek                        // what is known of a thread without a pause
	pause                       // until the next request
	resume
)

// request and reply are sent as they are in memory, since both ends are one executable.
type request struct {
	Operation operation
	PID, TID  int32
}

type reply struct {
	Errno     unix.Errno
	Running   bool
	InCall    bool
	Call      target.Call
	Registers target.Registers
}

func bytesOf[T request | reply](message *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(message)), unsafe.Sizeof(*message))
}

// Server answers one helper's requests.
type Server struct {
	// Allowed reports whether the helper was asked to read a process.
	Allowed func(pid int) bool
	// Held has the registers of threads that a tracer in this process has stopped.
	Held map[int]target.Registers

	files  procfs.Reader
	tracer tracer
	// The messages are reused, so that 10,000 threads do not grow the wrapper.
	asked request
	reply reply
}

// Serve answers requests until the socket is closed or shut down. It leaves no thread paused.
func (s *Server) Serve(socket int) {
	onOwnThread(func() (reusable bool) {
		var cpus unix.CPUSet // which preempt changes
		known := unix.SchedGetaffinity(0, &cpus) == nil
		for s.answer(socket) {
		}
		s.tracer.resume()
		return !s.tracer.stuck && known && unix.SchedSetaffinity(0, &cpus) == nil
	})
}

func (s *Server) answer(socket int) (more bool) {
	asked, answer := &s.asked, &s.reply
	*answer = reply{}
	if n, _ := fdio.Retry(func() (int, error) { return unix.Read(socket, bytesOf(asked)) }); n != len(bytesOf(asked)) {
		return false
	}
	s.tracer.resume()
	pid, tid := int(asked.PID), int(asked.TID)
	var (
		rights []byte
		err    error
	)
	switch {
	case asked.Operation == resume:
		return true
	case !s.Allowed(pid):
		err = unix.EPERM
	case asked.Operation == openMemory:
		var memory int
		memory, err = unix.Open(threadPath(pid, tid, "mem"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err == nil {
			defer unix.Close(memory)
			rights = unix.UnixRights(memory)
		}
	case asked.Operation == peek:
		err = s.peek(pid, tid, answer)
		if registers, held := s.Held[tid]; held {
			answer.Registers, err = registers, nil
		}
	case asked.Operation == pause:
		preempt(&s.files, pid, tid)
		answer.Registers, err = s.tracer.pause(tid)
	}
	answer.Errno, _ = errors.AsType[unix.Errno](err)
	return unix.Sendmsg(socket, bytesOf(answer), rights, nil, unix.MSG_NOSIGNAL) == nil
}

// peek reads a thread's syscall file, which has one of these:
//
//	running
//	-1 0xSP 0xPC
//	202 0xARG 0xARG 0xARG 0xARG 0xARG 0xARG 0xSP 0xPC
func (s *Server) peek(pid, tid int, answer *reply) error {
	text, err := s.files.Read(threadPath(pid, tid, "syscall"))
	if err != nil {
		return err
	}
	var words [9]uint64
	count := 0
	for field := range bytes.FieldsSeq(text) {
		if count < len(words) {
			words[count], _ = strconv.ParseUint(string(field), 0, 64)
			count++
		}
	}
	answer.Running, answer.InCall = count < 3, count == len(words)
	if !answer.Running {
		answer.Call = target.Call{Number: int(words[0]), Args: [6]uint64(words[1:7])}
		answer.Registers.Set(target.Host().SP, words[count-2])
		answer.Registers.Set(target.Host().PC, words[count-1])
	}
	return nil
}

func threadPath(pid, tid int, name string) string {
	return procfs.Path(pid, "task/"+strconv.Itoa(tid)+"/"+name)
}
