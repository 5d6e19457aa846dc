//go:build amd64 || arm64

package signals

import (
	"sync"
	"sync/atomic"
	"syscall"
)

// latch stands in for Go's handler on some signals, and only notes that they came.
// It costs one system call for each, where os/signal starts two threads and makes
// a round trip to one of them. Handlers belong to the process, so there is one latch.
var latch struct {
	sync.Mutex
	replaced map[syscall.Signal]action
}

// latched has a word for each signal, which latchHandler sets to 1.
var latched [last + 1]uint32

// latchHandler is called by the kernel, never from Go.
func latchHandler() //nolint:unused // The assembly takes its address.

func latchHandlerAddress() uintptr

// startLatch reports whether this system has a latch. Go must be handling the signals.
func startLatch(signals []syscall.Signal) bool {
	latch.Lock()
	defer latch.Unlock()
	latch.replaced = make(map[syscall.Signal]action, len(signals))
	for _, sig := range signals {
		var current action
		sigaction(sig, nil, &current)
		latch.replaced[sig] = current
		current.handler = latchHandlerAddress() // with Go's flags, stack and way back
		sigaction(sig, &current, nil)
	}
	return true
}

// stopLatch gives the signals back to Go's handler.
func stopLatch() {
	latch.Lock()
	defer latch.Unlock()
	for sig, previous := range latch.replaced {
		sigaction(sig, &previous, nil)
	}
	latch.replaced = nil
}

// takeLatched reports whether sig has come since it was last taken.
func takeLatched(sig syscall.Signal) bool { return atomic.SwapUint32(&latched[sig], 0) != 0 }
