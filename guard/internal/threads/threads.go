// Package threads creates this process's threads before it needs them.
//
// The Go runtime dies when it wants a thread and cannot have one, and the
// command can bring that about by using up its user's or its cgroup's tasks. The
// runtime never ends an idle thread, so it does not ask while it has one spare.
package threads

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fatal-guard/fatal-guard/guard/internal/resident"
)

// maxProcs bounds the threads that run Go code at one time.
const maxProcs = 2

// reserved says that Reserve has been called.
var reserved atomic.Bool

// Reserve brings this process up to total threads. They must cover the
// runtime's own, maxProcs, and every goroutine that is in a system call at once.
// Only the first call acts, because by a later one there may be no tasks left.
func Reserve(total int) {
	if reserved.Swap(true) {
		return
	}
	if runtime.GOMAXPROCS(0) > maxProcs {
		runtime.GOMAXPROCS(maxProcs)
	}
	// A goroutine that waits while it is locked to a thread makes the runtime find another.
	var holders sync.WaitGroup
	locked, release := make(chan struct{}), make(chan struct{})
	for count() < total {
		holders.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked <- struct{}{}
			<-release
		})
		<-locked
	}
	close(release)
	holders.Wait()
	// This stops the world, which waits for the threads that are counted but have yet to start.
	runtime.ReadMemStats(new(runtime.MemStats))
}

// ReserveSoon is Reserve after a delay, which spares a short command the cost. The
// threads take memory, so it first lets go of what only the program's start needed.
// Call cancel when the command has ended.
func ReserveSoon(total int) (cancel func() bool) {
	const delay = 8 * time.Millisecond
	return time.AfterFunc(delay, func() {
		if !reserved.Load() {
			resident.Trim()
		}
		Reserve(total)
	}).Stop
}

// ReserveIfScarce is Reserve where a command that is about to start could use
// up the tasks before ReserveSoon acts. It leaves the command half of those that
// remain. Elsewhere it does nothing, and so delays nothing.
func ReserveIfScarce(total int) {
	if atMost, scarce := tasksLeft(); scarce {
		Reserve(min(total, count()+atMost/2))
	}
}

// Scarce reports whether so few tasks are left that the command could miss those of another program.
func Scarce() bool {
	const few = 256
	atMost, limited := tasksLeft()
	return limited && atMost < few
}

func count() int {
	n, _ := runtime.ThreadCreateProfile(nil)
	return n
}
