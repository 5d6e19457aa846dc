package usage

import "runtime"

const (
	// measuresPerCollection make about 300 KB of garbage in gopsutil.
	measuresPerCollection = 200
	// smallestHeapGoal is the size below which Go does not collect by itself.
	smallestHeapGoal = 4 << 20
)

// garbage keeps the sampler's leavings from filling the first 4 MB of heap,
// which would be most of what the wrapper may use.
type garbage struct {
	measures int
	// largeHeap says that we are part of a program that has a real heap, where a
	// collection is costly and comes without our asking.
	largeHeap bool
}

// grow counts one measured process.
func (g *garbage) grow() {
	if g.measures++; g.largeHeap || g.measures%measuresPerCollection != 0 {
		return
	}
	var heap runtime.MemStats
	runtime.ReadMemStats(&heap)
	if g.largeHeap = heap.NextGC > 2*smallestHeapGoal; !g.largeHeap {
		runtime.GC()
	}
}
