package usage

import (
	"fmt"
	"slices"
	"time"

	"github.com/fatal-guard/fatal-guard/guard/internal/procfs"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

const (
	// countEvery spaces the readings of the kill counters.
	countEvery = 400 * time.Millisecond
	// dyingTime is how long a victim may take to disappear, and
	// freedPerSecond adds the time it needs to give its memory back.
	dyingTime      = time.Second
	freedPerSecond = 1 << 30
	// cleanupTime is how long a script may take to pass its child's status on.
	cleanupTime = 30 * time.Second
	// maxLost bounds the processes remembered as possible victims.
	maxLost = 64
)

// episode is a stretch of time in which the kernel killed for memory, with what
// the tree looked like then.
type episode struct {
	at          time.Duration // when the last kill was noticed
	systemKills int64         // on the machine
	laterKills  int64         // on the machine, since the episode
	groupKills  int64         // in the tree's cgroup
	groupKnown  bool          // the cgroup's counter could be read throughout
	// undated says that the kills were counted before our first look, perhaps
	// long before the run.
	undated bool

	held     int64     // by the tree, before
	atPeak   bool      // its largest process was as large as any before
	lost     []reading // the members that ended then
	capacity int64
	room     int64 // the most that was free afterwards
}

// memoryWatch follows the kernel's counters of kills for memory, so that a
// kill can be matched with the moment at which a member died.
type memoryWatch struct {
	kernel
	membership string // the text that group was found from
	group      cgroup
	counter    string
	limit      int64

	counted                 time.Duration // 0 before the first reading
	systemKills, groupKills int64

	held, largest, largestEver int64 // at the last snapshot
	living                     []reading
	lost                       []reading // since the last reading of the counters

	open    *episode // its victim may still be dying
	settled *episode // the latest in which a member ended
}

// observe takes note of a snapshot.
func (m *memoryWatch) observe(now *snapshot) {
	m.lost = keepLargest(m.lost, now.ended)
	var largest reading
	for _, p := range now.processes {
		if p.rss > largest.rss {
			largest = p
		}
	}
	if m.counted == 0 || len(now.ended) > 0 || now.at-m.counted >= min(countEvery, now.at/2) {
		m.count(now.at)
		if now.busy && largest.PID != 0 {
			m.follow(largest.PID)
		}
	}
	if e := m.open; e != nil && len(now.processes) > 0 && now.at-e.at > dyingTime+time.Duration(e.held/freedPerSecond)*time.Second {
		if len(e.lost) > 0 && !e.undated {
			m.settled = e
		} else if m.settled != nil {
			m.settled.laterKills += e.systemKills
		}
		m.open = nil
	}
	if len(now.processes) > 0 {
		m.held, m.largest, m.largestEver = now.rss, largest.rss, max(m.largestEver, largest.rss)
		m.living = append(m.living[:0], now.processes...)
	}
}

func keepLargest(list, more []reading) []reading {
	list = append(list, more...)
	if len(list) > maxLost {
		slices.SortFunc(list, func(a, b reading) int { return int((b.rss - a.rss) >> 12) })
		list = list[:maxLost]
	}
	return list
}

// follow moves to the cgroup of the likeliest victim, which systemd-run or
// cgexec may have put in another than ours.
func (m *memoryWatch) follow(pid int) {
	if text := m.read(procfs.Path(pid, "cgroup")); len(text) > 0 && string(text) != m.membership {
		m.join(string(text))
	}
}

func (m *memoryWatch) join(membership string) {
	m.membership = membership
	m.group = m.findCgroup(membership)
	m.counter = m.killCounter(m.group)
	m.groupKills = m.kills(m.counter)
	m.limit, _ = m.kernel.limit(m.group)
}

// count reads the counters, and opens or extends an episode if they have risen.
func (m *memoryWatch) count(at time.Duration) {
	first := m.counted == 0
	if first {
		m.join(string(m.read("/proc/self/cgroup")))
		m.groupKills = min(m.groupKills, 0)
	}
	m.counted = max(at, 1)
	system := max(m.kills(systemCounter), m.systemKills)
	if system > m.systemKills {
		if m.open == nil || m.open.undated {
			m.open = &episode{groupKnown: true, undated: first}
		}
		e, group := m.open, m.kills(m.counter)
		e.at = at
		e.systemKills += system - m.systemKills
		e.groupKnown = e.groupKnown && group >= 0 && m.groupKills >= 0
		e.groupKills += max(group-m.groupKills, 0)
		e.held, e.atPeak = max(e.held, m.held), m.largest >= m.largestEver-m.largestEver/10
		m.systemKills, m.groupKills = system, group
	}
	if e := m.open; e != nil && !e.undated {
		e.lost = keepLargest(e.lost, m.lost)
		m.measureRoom(e)
	}
	m.lost = m.lost[:0]
}

func (m *memoryWatch) measureRoom(e *episode) {
	capacity, room := m.room(m.group)
	if m.limit > 0 { // the cgroup may have been removed since
		capacity, room = min(capacity, m.limit), min(room, m.limit)
	}
	e.capacity, e.room = capacity, max(e.room, room)
}

// explain returns the memory limit, and the evidence that the run ended for
// lack of memory.
func (m *memoryWatch) explain(root int, elapsed time.Duration, end End) (limit int64, oom *tombstone.OOM) {
	if m.counted == 0 && !end.sigkilled() {
		m.join(string(m.read("/proc/self/cgroup")))
		return m.limit, nil
	}
	m.count(elapsed)
	if now, _ := m.kernel.limit(m.group); now > 0 {
		m.limit = now
	}
	var later int64
	if e := m.open; e != nil {
		later = e.systemKills
		if !end.KilledByUs {
			e.lost = append(e.lost, m.living...)
		}
		if e.undated && end.sigkilled() {
			m.measureRoom(e)
		}
		if !e.undated || end.sigkilled() {
			oom = m.judge(e, root, end, true)
		}
	}
	if e := m.settled; e != nil && oom == nil {
		e.laterKills += later
		if oom = m.judge(e, 0, end, false); oom != nil {
			oom.Evidence += fmt.Sprintf(", %s before the end", (elapsed - e.at).Round(time.Second))
			oom.Conclusive = oom.Conclusive && end.Signal == 0 && elapsed-e.at <= cleanupTime
		}
	}
	return m.limit, oom
}

// judge decides whether an episode's victim was ours. Only a status that tells
// of a SIGKILL makes that the cause of the end; with any other, a victim that
// was certainly ours is still worth a mention.
func (m *memoryWatch) judge(e *episode, root int, end End, final bool) *tombstone.OOM {
	evidence, certain := m.evidence(e, root, end)
	if evidence == "" || !certain && (!end.sigkilled() || !final && end.Signal != 0) {
		return nil
	}
	return &tombstone.OOM{Conclusive: certain && end.sigkilled(), Evidence: evidence}
}

func (m *memoryWatch) evidence(e *episode, root int, end End) (evidence string, certain bool) {
	kills := e.systemKills
	if e.undated {
		kills = 1
	}
	victims := m.lastVictims(kills + e.laterKills)
	victims = victims[:max(int64(len(victims))-e.laterKills, 0)]
	sharesPIDs := len(victims) > 0 && m.sharesPIDs()
	mayBeOurs := int64(len(victims)) < kills
	for _, v := range slices.Backward(victims) {
		sameSize := similar(v.rss, end.MaxRSS)
		named := v.pid == root || slices.ContainsFunc(e.lost, func(r reading) bool { return r.PID == v.pid })
		if sharesPIDs && named && (sameSize || !e.undated) {
			return fmt.Sprintf("the kernel's log says that it killed %s (pid %d), which held %.0f MB, for lack of memory",
				v.name, v.pid, megabytes(v.rss)), true
		}
		// A process that no sample saw is known only by its size, from the wait.
		mayBeOurs = mayBeOurs || sameSize || !sharesPIDs && v.rss < max(end.MaxRSS, m.largestEver)
	}
	if !mayBeOurs || e.groupKnown && e.groupKills == 0 {
		return "", false
	}

	// The kernel kills the largest process. If the tree's memory accounts for
	// most of what is free since, no larger process has died.
	held := e.held
	if e.atPeak || end.MaxRSS > m.largestEver+m.largestEver/10 {
		held = max(held, end.MaxRSS)
	}
	explains := held >= e.room/2 && held >= e.capacity/20 && e.capacity > 0
	where, kills := "on this machine", e.systemKills
	if e.groupKnown {
		where, kills = "in the command's cgroup", e.groupKills
	}
	switch {
	case e.undated && explains:
		return fmt.Sprintf("the kernel has counted %s %s, at an unknown time, and the command held %.0f of %.0f MB",
			killCount(kills), where, megabytes(held), megabytes(e.capacity)), false
	case e.undated, !e.groupKnown && max(held, end.MaxRSS) < e.room/10:
		return "", false
	case explains:
		return fmt.Sprintf("the kernel counted %s %s while the command held %.0f of %.0f MB",
			killCount(kills), where, megabytes(held), megabytes(e.capacity)), true
	}
	return fmt.Sprintf("the kernel counted %s %s at about that time, but the victim may have been another process",
		killCount(kills), where), false
}

// similar allows for the kernel's counts of pages being approximate.
func similar(a, b int64) bool {
	return b > 0 && max(a, b)-min(a, b) <= max(b/10, 2<<20)
}

func killCount(n int64) string {
	if n == 1 {
		return "1 out-of-memory kill"
	}
	return fmt.Sprintf("%d out-of-memory kills", n)
}
