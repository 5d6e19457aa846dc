package queue

import (
	"fmt"

	"github.com/fatal-guard/fatal-guard/draft"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// Finish adds a resolution to the draft for a crash, which it creates if need be.
// It runs no other program.
func (q *Queue) Finish(t *tombstone.Tombstone, r draft.Resolution) (Result, error) {
	// A solved draft's counts stay as they are, so there is no need to ask git about it.
	results, errs := q.addAll([]Bug{{Tombstone: t, diff: r.Diff}}, func(string) bool { return true })
	result, err := results[0], errs[0]
	if err != nil {
		return result, err
	}
	err = q.Locked(func() error {
		result, err = q.update(result.Path, nil, func(d *draft.Draft) (bool, error) { return d.Finish(t, r), nil })
		return err
	})
	if err != nil {
		return result, fmt.Errorf("cannot finish the lesson: %w", err)
	}
	return result, nil
}

// PathFor returns the path of the draft for a crash's main bug, or "". It takes no lock.
func (q *Queue) PathFor(t *tombstone.Tombstone) string {
	drafts, err := list(q.dir)
	if err != nil {
		return ""
	}
	return drafts.findForBug(t)
}
