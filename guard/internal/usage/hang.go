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
	// hangPatience bounds the delay of the kill.
	hangPatience = 2 * time.Second
	// maxHangProcesses bounds the record of a very large tree.
	maxHangProcesses = 200
	// spinningPercent of a core is spinning, even when caught between two bursts.
	spinningPercent = 25
)

// suspect is a process of a tree that hangs.
type suspect struct {
	reading
	waitsIn string
	// waitsForMember says that it waits for a child, or on a pipe whose other end a member holds.
	waitsForMember bool
	// mayWaitForMember says that such a pipe may be among the things that it waits for.
	mayWaitForMember bool
}

// guilt ranks the reasons to lay a hang to a process.
type guilt int

const (
	waitsForMember guilt = iota
	mayWaitForMember
	waitsForOutside
	stuckInKernel
	suspended
	spinning
)

// RecordHang describes the tree, and decides which process hung, before a
// timeout or a stall ends it. Finish reports this in place of the largest processes.
func (w *Watcher) RecordHang() {
	hang := within(hangPatience, func() []tombstone.Process {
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
}

// describeHang lists the suspects, oldest first, and marks the one that hung.
func describeHang(suspects []suspect) []tombstone.Process {
	if len(suspects) == 0 {
		return nil
	}
	hung := blame(suspects)
	// The culprit and its ancestors stay, however many others there are.
	needed := make(map[int]bool)
	for pid := suspects[hung].PID; !needed[pid]; {
		needed[pid] = true
		if i := slices.IndexFunc(suspects, func(s suspect) bool { return s.PID == pid }); i >= 0 {
			pid = suspects[i].PPID
		}
	}
	var list []tombstone.Process
	room := maxHangProcesses - len(needed)
	for i, s := range suspects {
		if !needed[s.PID] {
			if room--; room < 0 {
				continue
			}
		}
		p := s.describe()
		p.WaitsIn, p.Hung = s.waitsIn, i == hung
		list = append(list, p)
	}
	return list
}

// blame returns the position of the process that the others wait for. Of two
// that spin it is the busier. Of two that wait it is the younger: a script
// starts its servers first, and then the job that it waits for.
func blame(suspects []suspect) int {
	parents := make(map[int]bool)
	for _, s := range suspects {
		parents[s.PPID] = true
	}
	hung, worst := 0, waitsForMember
	for i, s := range suspects {
		g := s.guilt(parents[s.PID])
		order := cmp.Compare(g, worst)
		if order == 0 && g == spinning {
			order = cmp.Compare(s.cpu, suspects[hung].cpu)
		}
		if order >= 0 {
			hung, worst = i, g
		}
	}
	// One more of the same sleep is a turn of its parent's loop.
	if loop := slices.IndexFunc(suspects, func(s suspect) bool {
		return s.PID == suspects[hung].PPID && s.lastNap != "" && s.lastNap == suspects[hung].command
	}); loop >= 0 {
		return loop
	}
	return hung
}

func (s suspect) guilt(hasChildren bool) guilt {
	switch {
	// On a crowded machine a process that spins gets little CPU, but always wants it.
	case s.cpu >= spinningPercent || s.runnable:
		return spinning
	case s.State == 'T' || s.State == 't':
		return suspended
	case s.waitsForMember:
		return waitsForMember
	case s.State == 'D':
		return stuckInKernel
	case s.mayWaitForMember || hasChildren:
		return mayWaitForMember
	}
	return waitsForOutside
}
