//go:build unix

package signals

import "syscall"

// action is the kernel's struct sigaction. The zero value is the default action.
type action struct {
	handler uintptr
	_       [3]uint64
}

// ignore is SIG_IGN.
const ignore = 1

// setDefault does what signal.Reset cannot: that leaves Go's handler in place.
func setDefault(sig syscall.Signal) { sigaction(sig, &action{}, nil) }

// isIgnored also knows about the job-control signals, which signal.Ignored does not.
func isIgnored(sig syscall.Signal) bool {
	var current action
	sigaction(sig, nil, &current)
	return current.handler == ignore
}
