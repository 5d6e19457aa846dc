package stacks

import (
	"cmp"
	"encoding/json"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/guard/internal/fdio"
	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/inspect"
	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/live"
	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/target"
	"github.com/fatal-guard/fatal-guard/internal/base/failsafe"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// The frames that are kept bound the tombstone, and so the wrapper's memory.
const (
	framesOfFirst = 600
	framesOfOther = 150
	framesInAll   = 1000
)

// Main is the helper's main function. It waits for its task, and writes each process's entry to stdout as JSON.
func Main() {
	limitSelf()
	prepareJSON()
	if work, err := receiveTask(); err == nil {
		work.do()
	}
	// The wrapper goes on at this, and need not wait for our memory to be freed.
	os.Stdin.Close()
	os.Stdout.Close()
}

func receiveTask() (work task, err error) {
	size, err := fdio.Retry(func() (int, error) {
		size, _, err := unix.Recvfrom(unix.Stdin, nil, unix.MSG_PEEK|unix.MSG_TRUNC)
		return size, err
	})
	if err != nil {
		return work, err
	}
	message := make([]byte, size)
	if _, err := fdio.Read(unix.Stdin, message); err != nil {
		return work, err
	}
	err = json.Unmarshal(message, &work)
	return work, err
}

func (work task) do() {
	deadline := time.Unix(0, work.Deadline)
	time.AfterFunc(time.Until(deadline)+time.Second, func() { os.Exit(1) }) // in case the wrapper is gone
	results := json.NewEncoder(os.Stdout)
	// Stopping early leaves time to write what there is.
	options := inspect.Options{Deadline: deadline.Add(-time.Until(deadline) / 5), MaxFrames: framesOfFirst}
	framesLeft := framesInAll
	for _, request := range work.Requests {
		frames := 0
		request.read(options, func(entry tombstone.ProcessStacks) {
			frames = 0
			for _, stack := range entry.Threads {
				frames += len(stack.Frames)
			}
			_ = results.Encode(entry) // Only a wrapper that has given up does not read.
		})
		framesLeft -= frames
		options.MaxFrames = min(framesOfOther, framesLeft)
		if framesLeft <= 0 || time.Now().After(options.Deadline) {
			return
		}
	}
}

// limitSelf keeps a damaged or huge file from harming anything but this process.
func limitSelf() {
	const collectAt, maxMemory = 64 << 20, 2 << 30
	_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{})
	_ = unix.Setrlimit(unix.RLIMIT_DATA, &unix.Rlimit{Cur: maxMemory, Max: maxMemory})
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	debug.SetPanicOnFault(true)               // A mapped file may shrink.
	debug.SetGCPercent(100 * collectAt >> 22) // The default first collection is at 4 MB.
	debug.SetMemoryLimit(maxMemory / 8)
}

// read calls emit at least once, each time with a better entry.
func (r Request) read(options inspect.Options, emit func(tombstone.ProcessStacks)) {
	known, emitted := r.unread(""), false
	options.Sample, options.Busy = r.Hung, r.Busy
	var err error
	failure := failsafe.Do(func() {
		var process target.Process
		process, err = r.open(&known)
		if err != nil {
			return
		}
		inspect.Process(process, options, func(entry tombstone.ProcessStacks) {
			entry.PID, entry.PPID, entry.Hung, entry.Signal, entry.Core = known.PID, known.PPID, known.Hung, known.Signal, known.Core
			emitted = true
			emit(entry)
		})
	})
	if err := cmp.Or(err, failure); err != nil && !emitted {
		known.Problem = err.Error()
		emit(known)
	}
}

func (r Request) open(known *tombstone.ProcessStacks) (target.Process, error) {
	if r.Core != nil {
		return r.Core.open(known)
	}
	process, err := live.Open(unix.Stdin, r.PID)
	switch {
	case err != nil:
		return nil, err
	case r.Fault != nil:
		return faulted{process, r.Fault}, nil
	}
	return process, nil
}

// faulted is a traced process at a fatal signal. It is no [target.Live], since only its tracer could pause it.
type faulted struct {
	target.Process
	fault *Fault
}

// Threads puts the one that crashed first, since time may not last for them all.
func (f faulted) Threads() []int {
	others := slices.DeleteFunc(slices.Clone(f.Process.Threads()), func(id int) bool { return id == f.fault.TID })
	return append([]int{f.fault.TID}, others...)
}

func (f faulted) Thread(id int) (target.Thread, bool) {
	thread, alive := f.Process.Thread(id)
	if id == f.fault.TID {
		thread.Crashed, thread.SignalSent, thread.Running, thread.Call = true, f.fault.Sent, false, nil
	}
	return thread, alive
}
