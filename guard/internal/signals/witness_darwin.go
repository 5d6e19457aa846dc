package signals

import "syscall"

// Witness is absent on macOS, where a process cannot fork without the C
// library. Every signal then counts as sent to the wrapper alone.
type Witness struct{}

// StartWitness returns nil.
func StartWitness() *Witness { return nil }

// PID returns 0.
func (*Witness) PID() int { return 0 }

// Saw reports false.
func (*Witness) Saw(syscall.Signal) bool { return false }

// Stop does nothing.
func (*Witness) Stop() {}
