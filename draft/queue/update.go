package queue

import (
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/fatal-guard/fatal-guard/draft"
)

// errEdited means that a draft changed while its replacement was being written.
var errEdited = errors.New("it keeps changing; try again")

// update applies change to the draft at path, or to fresh if that is not nil,
// and stores the outcome. Editors take no lock, so it starts over if one saved
// the draft in the meantime.
func (q *Queue) update(path string, fresh *draft.Draft, change func(*draft.Draft) (bool, error)) (Result, error) {
	const attempts = 20
	for attempt := 1; ; attempt++ {
		result, err := q.updateOnce(path, fresh, change)
		if err == nil {
			return result, nil
		}
		// An editor that saves in place empties the file first.
		if !errors.Is(err, errEdited) && !errors.Is(err, draft.ErrNoFrontMatter) || attempt == attempts {
			return Result{}, fmt.Errorf("%s: %w", filepath.Base(path), err)
		}
		time.Sleep(time.Millisecond)
	}
}

func (q *Queue) updateOnce(path string, d *draft.Draft, change func(*draft.Draft) (bool, error)) (Result, error) {
	outcome := Created
	var old []byte
	if d == nil {
		var err error
		if d, err = draft.ReadFile(path); err != nil {
			return Result{}, err
		}
		outcome, old = Updated, d.Bytes()
	}
	changed, err := change(d)
	switch {
	case err != nil:
	case outcome == Updated && !changed:
		outcome = Unchanged
	case !q.DryRun:
		err = q.publish(path, old, d.Bytes())
	}
	return newResult(path, d, outcome), err
}
