// Package finish completes a bug's lesson from a person's words and what the runs showed.
package finish

import (
	"cmp"
	"strings"

	"github.com/fatal-guard/fatal-guard/draft"
	"github.com/fatal-guard/fatal-guard/draft/queue"
	"github.com/fatal-guard/fatal-guard/internal/history/report"
	"github.com/fatal-guard/fatal-guard/internal/history/runlog"
	"github.com/fatal-guard/fatal-guard/tombstone"
	"github.com/fatal-guard/fatal-guard/tombstone/store"
)

// Words are what only a person can say of a bug.
type Words struct {
	Solution, Cause string
	// Added words go below those that were given before. Others replace them.
	Added bool
}

// Lesson writes the lesson for the main bug of t, a crash in the store s. It goes to
// draftsDir or, if that is empty, to the nearest queue.
func Lesson(s *store.Store, t *tombstone.Tombstone, words Words, draftsDir string) (queue.Result, error) {
	r := draft.Resolution{Solution: words.Solution, Cause: words.Cause}
	log := runlog.In(s.Dir())
	status := log.StatusOf(t.Cwd, t.Fingerprint)
	if fix := status.LastFix; status.State == runlog.Fixed && fix != nil {
		r.Diff, r.Commands = fix.Diff, fix.Commands
		// The bug's latest crash may be of another command than the one that passed.
		if failure, err := s.Get(fix.Crash); err == nil {
			r.Passed, _ = failure.Select(t.Fingerprint)
		}
		r.Summary = strings.TrimPrefix(report.After(fix), " after ")
	}
	// The earlier words for a weak bug may be about another failure, so they stay.
	if words.Added || t.Bugs()[0].Weak {
		return queue.Open(queue.Locate(draftsDir)).Finish(t, r)
	}
	earlier := log.Wording(t.Cwd, t.Fingerprint)
	r.EarlierSolution, r.EarlierCause = earlier.Solution, earlier.Cause
	result, err := queue.Open(queue.Locate(draftsDir)).Finish(t, r)
	if err == nil {
		log.SetWording(t.Cwd, t.Fingerprint, runlog.Wording{Solution: draft.AsWritten(t, words.Solution), Cause: cmp.Or(draft.AsWritten(t, words.Cause), earlier.Cause)})
	}
	return result, err
}
