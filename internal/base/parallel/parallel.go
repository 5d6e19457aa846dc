// Package parallel spreads independent pieces of work over goroutines. A panic in
// any piece goes on in the caller, where the wrapper can recover from it.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Compute calls work with each number below n, on every core, and waits for all.
func Compute(n int, work func(i int)) { spread(n, runtime.GOMAXPROCS(0), work) }

// Write is [Compute] for work that waits for the disk. It has more workers
// than most machines have cores, which lets the disk flush several files together.
func Write(n int, work func(i int)) { spread(n, 16, work) }

func spread(n, workers int, work func(i int)) {
	var next atomic.Int64
	take := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			work(i)
		}
	}
	var others sync.WaitGroup
	var failure atomic.Pointer[any]
	for range min(n, workers) - 1 {
		others.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					failure.Store(&cause)
				}
			}()
			take()
		})
	}
	defer func() {
		others.Wait()
		if cause := failure.Load(); cause != nil {
			panic(*cause)
		}
	}()
	take()
}
