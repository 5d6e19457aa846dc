//go:build !linux

package tracer

import "runtime"

// Tracer stands in for one, where there is none. A nil Tracer does nothing.
type Tracer struct{}

// Start returns a tracer that only says why it does not work.
func Start() *Tracer { return &Tracer{} }

// Link returns zeros.
func (*Tracer) Link() (pid, socket int32) { return 0, 0 }

// AwaitRelease does nothing.
func (*Tracer) AwaitRelease(int, func() bool) {}

// Reattach does nothing.
func (*Tracer) Reattach() {}

// ReattachStopped does nothing.
func (*Tracer) ReattachStopped() {}

// Stop says that this system has no stacks.
func (t *Tracer) Stop() Result {
	if t == nil {
		return Result{}
	}
	return Result{Problem: "stacks are read only on Linux, and this is " + runtime.GOOS}
}

// Main is never called, since no helper is started.
func Main() {}
