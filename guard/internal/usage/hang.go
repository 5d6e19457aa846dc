package usage

import (
	"cmp"
	"slices"
	"time"

	"github.com/fatal-guard/fatal-guard/tombstone"
)

const (
	// hangWindow is how long CPU use is measured before the kill.
	hangWindow = 50 * time.Millisecond
	// hangTimeout bounds the delay of the kill.
	hangTimeout = time.Second
	// maxHangProcesses bounds the record of a very large tree.
	maxHangProcesses = 200
	// spinningPercent is the use of a core from which a process counts as spinning, whatever its state.
	spinningPercent = 25
)

// candidate is a process of a tree that hangs.
type candidate struct {
	reading
	waitsIn string
	// waitsForMember says that it waits for a child, or on a pipe whose other end a member holds.
	waitsForMember bool
	// mayWaitForMember says that such a pipe may be among the things that it waits for.
	mayWaitForMember bool
}

// hangRank says how likely a process is to be the one that hung. Higher is likelier.
type hangRank int

const (
	waitsForMember hangRank = iota
	mayWaitForMember
	waitsForOutside
	growing
	stuckInKernel
	suspended
	spinning
)

// RecordHang describes the tree, and decides which process hung, before a
// timeout or a stall ends it. Finish reports this in place of the largest processes.
func (w *Watcher) RecordHang() []tombstone.Process {
	hang := within(hangTimeout, func() []tombstone.Process {
		w.reading.Lock()
		defer w.reading.Unlock()
		if !w.sampler.tree.Observable() {
			return nil
		}
		w.sampler.tree.Members() // a search that overlooks nothing
		now := w.sample()
		if now.busy {
			time.Sleep(hangWindow)
			now = w.sample()
		}
		for i := range now.processes {
			w.sampler.readCommand(&now.processes[i])
		}
		return describeHang(inspect(now.processes))
	})
	w.Stop() // what follows is our kill, and no part of the command's life
	w.mu.Lock()
	defer w.mu.Unlock()
	w.hang = hang
	return hang
}

// describeHang lists the candidates, oldest first, and marks the one that hung.
func describeHang(candidates []candidate) []tombstone.Process {
	if len(candidates) == 0 {
		return nil
	}
	hung := findHung(candidates)
	// The hung process and its ancestors stay, however many others there are.
	needed := make(map[int]bool)
	for pid := candidates[hung].PID; !needed[pid]; {
		needed[pid] = true
		if i := slices.IndexFunc(candidates, func(s candidate) bool { return s.PID == pid }); i >= 0 {
			pid = candidates[i].PPID
		}
	}
	var list []tombstone.Process
	room := maxHangProcesses - len(needed)
	for i, s := range candidates {
		if !needed[s.PID] {
			room--
			if room < 0 {
				continue
			}
		}
		p := s.describe()
		p.WaitsIn, p.Hung = s.waitsIn, i == hung
		p.GrowthMBPerS = megabytes(s.trend.bytesPerSecond())
		list = append(list, p)
	}
	return list
}

// findHung returns the position of the process that the others wait for. Of two
// that spin it is the busier. Of two that wait it is the younger: a script
// starts its servers first, and then the job that it waits for.
func findHung(candidates []candidate) int {
	parents := make(map[int]bool)
	for _, s := range candidates {
		parents[s.PPID] = true
	}
	hung, highest := 0, waitsForMember
	for i, s := range candidates {
		rank := s.rank(parents[s.PID])
		order := cmp.Compare(rank, highest)
		if order == 0 && rank == spinning {
			order = cmp.Compare(s.cpu, candidates[hung].cpu)
		}
		if order >= 0 {
			hung, highest = i, rank
		}
	}
	// If its parent ran the same sleep before, the parent is polling in a loop, and is the one that hung.
	if loop := slices.IndexFunc(candidates, func(s candidate) bool {
		return s.PID == candidates[hung].PPID && s.lastSleep != "" && s.lastSleep == candidates[hung].command
	}); loop >= 0 {
		return loop
	}
	return hung
}

func (s candidate) rank(hasChildren bool) hangRank {
	switch {
	// The helpers of an inner wrapper only wait for its command, though nothing shows that.
	case slices.Contains([]string{"fg-witness", "fg-monitor", "fg-relay", "fg-stacks", "fg-tracer", "fg-waker"}, s.Name()):
		return waitsForMember
	// On a crowded machine a process that spins gets little CPU, but always wants it.
	case s.cpu >= spinningPercent || s.runnable:
		return spinning
	case s.State == 'T' || s.State == 't':
		return suspended
	case s.waitsForMember:
		return waitsForMember
	case s.State == 'D':
		return stuckInKernel
	case s.trend.bytesPerSecond() > 0:
		return growing
	case s.mayWaitForMember || hasChildren:
		return mayWaitForMember
	}
	return waitsForOutside
}
