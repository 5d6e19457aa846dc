//go:build !linux

package usage

import (
	"time"

	"github.com/shirou/gopsutil/v3/process"

	"github.com/fatal-guard/fatal-guard/tombstone"
)

// changesAreKnown says that a tree.Member changes whenever its process has run.
const changesAreKnown = false

// meter measures processes.
type meter struct{}

// rss returns a process's resident size in bytes, or 0.
func (meter) rss(pid int) int64 {
	memory, err := (&process.Process{Pid: int32(pid)}).MemoryInfo()
	if err != nil {
		return 0
	}
	return int64(memory.RSS)
}

func (meter) argv(pid int) []string {
	argv, _ := (&process.Process{Pid: int32(pid)}).CmdlineSlice()
	return argv
}

// measureRest adds what neither the tree nor the memory figures give.
func measureRest(r *reading) {
	p := &process.Process{Pid: int32(r.PID)}
	if times, err := p.Times(); err == nil {
		r.CPU = time.Duration((times.User + times.System) * float64(time.Second))
	}
	if n, err := p.NumThreads(); err == nil {
		r.Threads = int(n)
	}
}

func commandMaxRSS(maxRSS int64) int64 { return maxRSS }

// inspect learns the state alone: these systems do not say what a process waits in.
func inspect(processes []reading) []candidate {
	candidates := make([]candidate, len(processes))
	for i, r := range processes {
		candidates[i].reading = r
		states, _ := (&process.Process{Pid: int32(r.PID)}).Status()
		if len(states) == 0 {
			continue
		}
		switch states[0] {
		case process.Running:
			candidates[i].State = 'R'
		case process.Sleep, process.Idle:
			candidates[i].State = 'S'
		case process.Blocked, process.Wait:
			candidates[i].State = 'D'
		case process.Stop:
			candidates[i].State = 'T'
		}
	}
	return candidates
}

// memoryWatch finds nothing: only Linux keeps evidence of kills for memory.
type memoryWatch struct{}

func (memoryWatch) observe(*snapshot) {}

func (memoryWatch) measurePressure(p pressure, _ *snapshot) pressure { return p }

func (memoryWatch) awaitsVictim() bool { return false }

func (memoryWatch) explain(int, time.Duration, End) (limit int64, oom *tombstone.OOM) { return 0, nil }
