package tracer

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/guard/internal/fdio"
	"github.com/fatal-guard/fatal-guard/guard/internal/helper"
	"github.com/fatal-guard/fatal-guard/guard/internal/procfs"
	"github.com/fatal-guard/fatal-guard/guard/internal/spawn"
	"github.com/fatal-guard/fatal-guard/guard/internal/stacks"
)

// A message to the helper is an int32: one of these, or the pid of a command that
// waits to be attached before its exec. The helper answers finish with its Result
// as JSON, and the others with a newline.
const (
	reattach        int32 = -1
	reattachStopped int32 = -2
	finish          int32 = -3
)

// answerTimeout is how long the helper may take to answer. It reads no file to do so.
const answerTimeout = 5 * time.Second

// Tracer is the wrapper's handle on the helper. A nil Tracer does nothing.
type Tracer struct {
	pid, fd int

	mutex  sync.Mutex
	socket *os.File // nil once the helper has gone
	result Result
}

// Start starts the helper. If that fails the command runs untraced, and Stop says why.
func Start() *Tracer {
	t := &Tracer{}
	if err := t.start(); err != nil {
		t.result.Problem = "cannot trace the command: " + err.Error()
	}
	return t
}

func (t *Tracer) start() error {
	if err := stacks.Unavailable(); err != nil {
		return err
	}
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer fdio.Close(&ends[1])
	timeout := unix.NsecToTimeval(int64(answerTimeout))
	_ = unix.SetsockoptTimeval(ends[0], unix.SOL_SOCKET, unix.SO_RCVTIMEO, &timeout)
	pid, err := helper.Start(helper.Tracer, spawn.Program{Streams: [3]int{ends[1], fdio.None, fdio.None}, Dir: "/"})
	if err != nil {
		fdio.Close(&ends[0])
		return err
	}
	t.pid, t.fd, t.socket = pid, ends[0], os.NewFile(uintptr(ends[0]), "tracer")
	return nil
}

// Link returns the fields of a [spawn.Tracer]. They are 0 if there is no helper.
func (t *Tracer) Link() (pid, socket int32) {
	if t == nil {
		return 0, 0
	}
	return int32(t.pid), int32(t.fd)
}

// AwaitRelease waits until a command that has been suspended is detached and at
// rest, or until it has changed again. To be detached it runs for a moment,
// which would be taken for the end of the suspension.
func (t *Tracer) AwaitRelease(command int, changed func() bool) {
	if t == nil || t.pid == 0 {
		return
	}
	var files procfs.Reader
	for deadline := time.Now().Add(answerTimeout); !changed() && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if process, found := files.Process(command); !found || process.State == 'T' || process.State == 'Z' {
			return
		}
	}
}

// Reattach has the command traced again after a suspension, during which it is not.
func (t *Tracer) Reattach() { t.request(reattach) }

// ReattachStopped is Reattach for a command that the caller is about to continue.
func (t *Tracer) ReattachStopped() { t.request(reattachStopped) }

func (t *Tracer) request(message int32) {
	if t == nil {
		return
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.socket != nil && t.send(message) == nil {
		_, _ = t.socket.Read(make([]byte, 1))
	}
}

// Stop ends the tracing, and returns when every process is detached. It may be called again.
func (t *Tracer) Stop() Result {
	if t == nil {
		return Result{}
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.socket == nil {
		return t.result
	}
	err := t.send(finish)
	if err == nil {
		err = json.NewDecoder(t.socket).Decode(&t.result)
	}
	if errors.Is(err, unix.EAGAIN) {
		_ = unix.Kill(t.pid, unix.SIGKILL) // It still has the socket open, so the pid is still its own.
	}
	if err != nil {
		t.result.Problem = fmt.Sprintf("the process that traces the command ended early: %v", err)
	}
	spawn.Reap(t.pid) // The kernel detaches the tracees as it exits.
	t.socket.Close()
	t.socket = nil
	return t.result
}

// send raises no SIGPIPE, which the wrapper would pass on to the command.
func (t *Tracer) send(message int32) error {
	return unix.Send(t.fd, binary.NativeEndian.AppendUint32(nil, uint32(message)), unix.MSG_NOSIGNAL)
}
