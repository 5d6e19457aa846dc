//go:build !linux

package stacks

import (
	"runtime"
	"time"

	"github.com/fatal-guard/fatal-guard/tombstone"
)

// Reader stands in for one, where there is no helper to start.
type Reader struct{}

// Start does nothing.
func (*Reader) Start() {}

// IsHelper returns false.
func (*Reader) IsHelper(int) bool { return false }

// Close does nothing.
func (*Reader) Close() {}

func (*Reader) read(requests []Request, _ time.Time) []tombstone.ProcessStacks {
	return []tombstone.ProcessStacks{requests[0].unread("stacks are read only on Linux, and this is " + runtime.GOOS)}
}

// Main is never called, since no helper is started.
func Main() {}

// OfCores finds none.
func OfCores(FailedRun) []tombstone.ProcessStacks { return nil }
