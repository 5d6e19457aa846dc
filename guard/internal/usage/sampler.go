package usage

import (
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/fatal-guard/fatal-guard/guard/internal/tree"
)

const (
	// maxCommand bounds what is kept of each command line, in bytes.
	maxCommand = 2048
	// rereadIdle is how often a process that has not run is measured anyway:
	// the kernel may have paged it out.
	rereadIdle = time.Minute
	// Memory is growing when it rises by a twentieth, and by this much, between samples.
	leastGrowth = 2 << 20
)

// reading is what was last measured of one process.
type reading struct {
	tree.Member
	argv         []string
	command      string // argv on one line
	commandOf    string // the process's name when that was read
	commandStale bool
	rss          int64
	peak         int64
	trend        trend
	files        int
	fileLimit    int     // 0 when unknown
	cpu          float64 // percent of a core since the sample before, its children's included
	measured     time.Duration
	runnable     bool   // it wanted the CPU at this sample and the one before
	lastSleep    string // the command of its last child that was a sleep
}

// snapshot is the tree at one moment. It is valid until the next is taken.
type snapshot struct {
	at        time.Duration // since the start
	processes []reading     // oldest first
	ended     []reading     // those of the snapshot before that are gone
	rss       int64
	threads   int
	files     int
	cpu       time.Duration // used by the tree since the start
	busy      bool          // something ran since the snapshot before
	growing   bool
	growth    int64         // of rss since the snapshot before
	worked    time.Duration // when the tree last grew, or used more than a trickle of CPU
}

// sampler takes snapshots, measuring only the processes that have run.
type sampler struct {
	tree        *tree.Tree
	members     []tree.Member
	now, before snapshot
	index       map[int]int // pid to position in before.processes
	meter       meter
}

func (s *sampler) take(at time.Duration) *snapshot {
	s.members = s.tree.Poll(s.members[:0])
	if s.index == nil {
		s.index = make(map[int]int)
	}
	s.before, s.now = s.now, snapshot{at: at, processes: s.before.processes[:0], ended: s.before.ended[:0]}
	now, before := &s.now, &s.before
	for i := range before.processes {
		s.index[before.processes[i].PID] = i
	}

	interval := at - before.at
	var own, withChildren time.Duration
	for _, m := range s.members {
		var old reading
		if i, ok := s.index[m.PID]; ok && before.processes[i].Start == m.Start {
			old = before.processes[i]
			delete(s.index, m.PID)
		}
		r := old
		if m != old.Member || !changesAreKnown || at-old.measured > rereadIdle {
			r = s.measure(m, old, at)
		} else if r.commandStale {
			s.readCommand(&r)
		}
		used, byChildren := max(r.CPU-old.CPU, 0), max(r.ChildCPU-old.ChildCPU, 0)
		r.cpu = percent(used+min(byChildren, max(interval-used, 0)), interval)
		r.runnable = r.State == 'R' && old.State == 'R'
		r.trend.add(at, r.rss)
		own += used
		withChildren += used + byChildren
		now.rss += r.rss
		now.threads += r.Threads
		now.files += r.files
		now.processes = append(now.processes, r)
	}
	for _, i := range s.index {
		gone := before.processes[i]
		now.ended = append(now.ended, gone)
		// Its parent's count now includes what we had already counted.
		withChildren -= gone.CPU + gone.ChildCPU
		if gone.Name() == "sleep" {
			if parent := slices.IndexFunc(now.processes, func(r reading) bool { return r.PID == gone.PPID }); parent >= 0 {
				now.processes[parent].lastSleep = gone.command
			}
		}
	}
	clear(s.index)

	// Children that came and went between samples show only in their parents' counts.
	now.cpu = before.cpu + min(max(own, withChildren), interval*time.Duration(runtime.NumCPU()))
	now.busy = own > 0 || len(now.ended) > 0
	now.growth = now.rss - before.rss
	now.growing = now.growth > max(before.rss/20, leastGrowth) || nearsFileLimit(now, before)
	now.worked = before.worked
	if now.growing || now.cpu-before.cpu > interval/50 {
		now.worked = at
	}
	return now
}

// nearsFileLimit reports whether descriptors are being opened so fast that a
// slower pace could miss the limit being reached.
func nearsFileLimit(now, before *snapshot) bool {
	opened := now.files - before.files
	for i := range now.processes {
		if r := &now.processes[i]; opened > 0 && r.fileLimit > 0 && r.files+20*opened >= r.fileLimit {
			return true
		}
	}
	return false
}

func (s *sampler) measure(m tree.Member, old reading, at time.Duration) reading {
	r := old
	r.Member, r.measured = m, at
	r.commandStale = true // it may have retitled itself
	// A process that is ending has given up its memory and descriptors. What it
	// had before says more.
	if rss := s.meter.rss(m.PID); rss > 0 {
		r.rss, r.peak = rss, max(r.peak, rss)
		measureRest(&r)
	}
	if m.Name() != r.commandOf {
		s.readCommand(&r)
	}
	return r
}

// readCommand reads a command line. Callers repeat it only for an idle process,
// because the read pins the process's memory. If the kernel kills the process
// for memory just then, it frees nothing and kills another, perhaps the wrapper.
func (s *sampler) readCommand(r *reading) {
	argv := cutArgv(s.meter.argv(r.PID))
	if command := strings.TrimSpace(strings.Join(argv, " ")); command != "" {
		r.argv, r.command, r.commandOf, r.commandStale = argv, command, r.Name(), false
	} else if r.command == "" { // it is ending, or in the midst of an exec
		r.command = r.Name()
	}
}

// cutArgv cuts a long command line between words, because half a secret could
// no longer be recognised and removed.
func cutArgv(argv []string) []string {
	room := maxCommand
	for i, arg := range argv {
		if len(arg) > room {
			return append(slices.Clone(argv[:i]), arg[:strings.LastIndexAny(arg[:room], " \n")+1]+"…")
		}
		room = max(room-len(arg)-1, 0)
	}
	return argv
}
