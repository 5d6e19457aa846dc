package store

import (
	"cmp"
	"slices"
)

// planThinning frees space by taking from the bugs that have the most
// tombstones, down to the latest of each. It returns the excess that remains.
func planThinning(plans []*plan, excess int64, spare string) int64 {
	type candidate struct {
		plan  *plan
		entry *entry
		rank  int // how many of the bug's tombstones are worth more
	}
	var candidates []candidate
	for _, p := range plans {
		left := p.left()
		for i, e := range left {
			if i == len(left)-1 || e.ID == spare {
				continue
			}
			rank := len(left) - i
			if i == 0 {
				rank = 1 // the first is worth most after the latest
			}
			candidates = append(candidates, candidate{p, e, rank})
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.rank, a.rank), byTime(a.entry.Crash, b.entry.Crash))
	})
	for _, c := range candidates {
		if excess <= 0 {
			break
		}
		c.plan.doomed[c.entry.ID] = true
		excess -= c.entry.diskUse()
	}
	return excess
}

// planForgetting frees space by dropping whole bugs. It comes to that when a
// crash loop has a new fingerprint each time, so that all its bugs look rare.
// They are told from a rare one by their many look-alikes: newer bugs with the
// same kind of error at the same place, else from the same command, else from
// the same folder. The plans come newest first.
func planForgetting(plans []*plan, excess int64, spare string) {
	type candidate struct {
		plan *plan
		rank [4]int // newer look-alikes, from the closest kind to any bug at all
	}
	var candidates []candidate
	newer := map[[4]string]int{}
	for age, p := range plans {
		if p.forget {
			continue
		}
		c, last := candidate{plan: p}, p.sum.latest()
		for kind, likeness := range [...][4]string{
			{"error", last.Cwd, last.ErrorName, last.Location},
			{"command", last.Cwd, last.Command},
			{"folder", last.Cwd},
		} {
			// A project's own handful of similar bugs is no sign of a loop.
			const handful = 8
			c.rank[kind] = newer[likeness] / handful
			newer[likeness]++
		}
		c.rank[3] = age
		if p.sum.index(spare) < 0 {
			candidates = append(candidates, c)
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return slices.Compare(b.rank[:], a.rank[:]) })
	for _, c := range candidates {
		if excess <= 0 {
			break
		}
		excess -= c.plan.diskUse()
		c.plan.forgetBug()
	}
}
