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
	replaced [last + 1]action
}

// latched has a word for each signal, which latchHandler sets to 1.
var latched [last + 1]uint32

// latchHandler is called by the kernel, never from Go.
func latchHandler() //nolint:unused // The assembly takes its address.

func latchHandlerAddress() uintptr

// isAlsoLatched recognises the rare signals that Go's handler would drop until os/signal takes
// over. Those of faults, of a broken pipe and of job control need Go's handler or the default action.
func isAlsoLatched(sig syscall.Signal) bool {
	switch sig {
	case syscall.SIGALRM, syscall.SIGVTALRM, syscall.SIGXCPU, syscall.SIGXFSZ, syscall.SIGIO, syscall.SIGPWR, syscall.SIGWINCH:
		return true
	}
	return false
}

// startLatch reports whether this system has a latch.
func startLatch(signals []syscall.Signal) bool {
	latch.Lock()
	defer latch.Unlock()
	// Go always handles TERM, and its action has the flags and the way back that a handler needs.
	var noting action
	sigaction(syscall.SIGTERM, nil, &noting)
	noting.handler = latchHandlerAddress()
	for _, sig := range signals {
		sigaction(sig, &noting, &latch.replaced[sig])
	}
	return true
}

// stopLatch gives the signals back to Go's handler.
func stopLatch(signals ...syscall.Signal) {
	latch.Lock()
	defer latch.Unlock()
	for _, sig := range signals {
		// Go does not handle TSTP until it is asked to, and has then taken it back itself.
		var current action
		sigaction(sig, nil, &current)
		if current.handler == latchHandlerAddress() {
			sigaction(sig, &latch.replaced[sig], nil)
		}
	}
}

// takeLatched reports whether sig has come since it was last taken.
func takeLatched(sig syscall.Signal) bool { return atomic.SwapUint32(&latched[sig], 0) != 0 }
