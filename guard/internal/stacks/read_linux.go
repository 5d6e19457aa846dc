package stacks

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/guard/internal/fdio"
	"github.com/fatal-guard/fatal-guard/guard/internal/helper"
	"github.com/fatal-guard/fatal-guard/guard/internal/procfs"
	"github.com/fatal-guard/fatal-guard/guard/internal/spawn"
	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/live"
	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/target"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// cleanupTime is kept back from the deadline, to end the helper and resume a paused thread.
const cleanupTime = 100 * time.Millisecond

// task is the first message on the helper's socket, as JSON.
type task struct {
	Requests []Request
	Deadline int64 // in Unix nanoseconds, since a time.Time would have both ends load the time zone
}

// Reader reads stacks once, in a helper that may be started ahead of that. The zero value is ready.
type Reader struct {
	// mutex is held while the helper starts, so that IsHelper never misses it.
	mutex  sync.Mutex
	helper *helperProcess
	closed bool
}

// helperProcess takes its task and its answers from a socket, and writes its results to a pipe.
type helperProcess struct {
	pid, socket int
	results     *os.File
	serving     sync.WaitGroup
}

// Start starts the helper, unless that has been done. If it fails, the reading tries again and says why.
func (r *Reader) Start() {
	_, _ = r.started()
	prepareJSON()
}

// prepareJSON has encoding/json study the types of the messages, which takes far longer than to convert them.
func prepareJSON() { _, _ = json.Marshal([]any{task{}, tombstone.ProcessStacks{}}) }

func (r *Reader) started() (_ *helperProcess, err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.closed {
		return nil, os.ErrClosed
	}
	if r.helper == nil {
		r.helper, err = startHelper()
	}
	return r.helper, err
}

// IsHelper reports whether a process is the Reader's helper.
func (r *Reader) IsHelper(pid int) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.helper != nil && r.helper.pid == pid
}

// Close ends the helper and reaps it.
func (r *Reader) Close() {
	r.mutex.Lock()
	r.closed = true
	r.mutex.Unlock()
	r.discardHelper()
}

func (r *Reader) discardHelper() {
	r.mutex.Lock()
	h := r.helper
	r.mutex.Unlock()
	if h == nil {
		return
	}
	h.results.Close()
	awaitCleanup(func() {
		h.serving.Wait()
		fdio.Close(&h.socket) // A helper that has had no task ends at this.
		spawn.Reap(h.pid)
	})
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.helper = nil
}

// awaitCleanup bounds a wait, since a file in /proc can hold the server up, and a dead file system the helper.
func awaitCleanup(wait func()) {
	done := make(chan struct{})
	go func() {
		wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(cleanupTime):
	}
}

func (r *Reader) read(requests []Request, deadline time.Time) []tombstone.ProcessStacks {
	deadline = deadline.Add(-cleanupTime)
	work := task{requests, deadline.UnixNano()}
	h, err := r.assign(work)
	if errors.Is(err, unix.EPIPE) { // It was killed while it waited.
		r.discardHelper()
		h, err = r.assign(work)
	}
	var entries []tombstone.ProcessStacks
	if err == nil {
		entries, err = h.collect(requests, deadline)
	}
	if len(entries) == 0 {
		return []tombstone.ProcessStacks{requests[0].unread(err.Error())}
	}
	return entries
}

func (r *Reader) assign(work task) (*helperProcess, error) {
	h, err := r.started()
	if err != nil {
		return nil, err
	}
	message, _ := json.Marshal(work) // It has only numbers and strings.
	if err := unix.Send(h.socket, message, unix.MSG_NOSIGNAL); err != nil {
		return nil, fmt.Errorf("the process that reads stacks failed: %w", err)
	}
	return h, nil
}

// Unavailable returns why no stacks can be read here, or nil.
func Unavailable() error {
	switch {
	case target.Host() == nil:
		return errors.New("stacks are read only on amd64 and arm64, and this is " + runtime.GOARCH)
	case !procfs.Ours():
		return errors.New("there is no /proc for this PID namespace")
	}
	return nil
}

// collect serves the helper until it is done. It returns what the helper wrote, and what to say if that is nothing.
func (h *helperProcess) collect(requests []Request, deadline time.Time) ([]tombstone.ProcessStacks, error) {
	h.serving.Go(func() {
		server := live.Server{Allowed: func(pid int) bool {
			return slices.ContainsFunc(requests, func(r Request) bool { return r.PID == pid })
		}}
		if fault := requests[0].Fault; fault != nil {
			server.Held = fault.Held
		}
		server.Serve(h.socket)
	})
	defer awaitCleanup(h.serving.Wait) // No thread is paused after that.

	_ = h.results.SetReadDeadline(deadline)
	entries, err := readEntries(h.results)
	if os.IsTimeout(err) {
		_ = unix.Kill(h.pid, unix.SIGKILL) // It still has the pipe open, so the pid is still its own.
		return entries, errors.New("reading them took too long")
	}
	return entries, errors.New("the process that reads stacks failed")
}

// startHelper gives the helper its socket as stdin, and its pipe as stdout.
func startHelper() (_ *helperProcess, err error) {
	if err := Unavailable(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot start the process that reads stacks: %w", err)
		}
	}()
	sockets, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	read, write, err := fdio.Pipe()
	if err != nil {
		fdio.Close(&sockets[0], &sockets[1])
		return nil, err
	}
	defer fdio.Close(&sockets[1], &write)
	pid, err := helper.Start(helper.Stacks, spawn.Program{Streams: [3]int{sockets[1], write, fdio.None}})
	if err != nil {
		fdio.Close(&sockets[0], &read)
		return nil, err
	}
	_ = unix.SetNonblock(read, true) // so that it takes a deadline
	return &helperProcess{pid: pid, socket: sockets[0], results: os.NewFile(uintptr(read), "stacks")}, nil
}

// readEntries reads to the end. A second entry for a process replaces the first.
func readEntries(results *os.File) (entries []tombstone.ProcessStacks, err error) {
	for decoder := json.NewDecoder(results); ; {
		var entry tombstone.ProcessStacks
		if err := decoder.Decode(&entry); err != nil {
			return entries, err
		}
		if n := len(entries); n > 0 && entries[n-1].PID == entry.PID {
			entries = entries[:n-1]
		}
		entries = append(entries, entry)
	}
}
