// Package queue keeps a folder of draft lessons, one for each bug.
//
// Any number of processes may use a queue at once, and any may be killed: each
// tombstone is counted once, and a draft is never seen half written. The
// bookkeeping is in a hidden folder that ignores itself in git.
package queue

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fatal-guard/fatal-guard/draft"
	"github.com/fatal-guard/fatal-guard/internal/base/git"
	"github.com/fatal-guard/fatal-guard/internal/base/parallel"
	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/internal/base/project"
	"github.com/fatal-guard/fatal-guard/internal/base/textfile"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// DefaultDir is where upstream keeps drafts, from the root of a project.
const DefaultDir = "lessons/drafts"

// Queue is a folder of drafts.
type Queue struct {
	// Hints adds [draft.Hints] to the Notes of each draft that is touched.
	Hints bool
	// DryRun works out each result and writes nothing.
	DryRun bool

	dir string
}

// Open returns the queue in dir, or in [DefaultDir] if dir is empty. The
// folder is made when the first draft is written.
func Open(dir string) *Queue { return &Queue{dir: cmp.Or(dir, DefaultDir)} }

// Dir returns the queue's folder.
func (q *Queue) Dir() string { return q.dir }

// Outcome says what became of a draft.
type Outcome string

// The outcomes of adding to a queue.
const (
	Created   Outcome = "created"
	Updated   Outcome = "updated"
	Unchanged Outcome = "unchanged"
)

// Result describes a draft after something was added.
type Result struct {
	Path        string
	Title       string
	Outcome     Outcome
	Occurrences int
	Draft       *draft.Draft
}

func newResult(path string, d *draft.Draft, outcome Outcome) Result {
	return Result{path, plaintext.OneLine(d.Title), outcome, d.Tally.Occurrences, d}
}

// Bug is any number of crashes with one fingerprint.
type Bug struct {
	// Tombstone is the one that a new draft describes.
	Tombstone *tombstone.Tombstone
	// Repeats are the others. They may name the same crash more than once.
	Repeats []Crash

	diff string // that fixed it
}

// Crash is all that it takes to count a tombstone.
type Crash struct {
	ID   string
	Time time.Time
}

// Add counts a crash in its bug's draft, which it creates if need be. Adding
// the same tombstone again changes nothing.
func (q *Queue) Add(t *tombstone.Tombstone) (Result, error) {
	results, errs := q.AddAll([]Bug{{Tombstone: t}})
	return results[0], errs[0]
}

// AddAll is Add for many bugs, each with its own fingerprint, at the cost of
// one lock and one write a bug. It returns a result or an error for each.
func (q *Queue) AddAll(bugs []Bug) ([]Result, []error) {
	tracked := sync.OnceValue(func() []string { return trackedIn(q.dir) })
	return q.addAll(bugs, func(name string) bool { return slices.Contains(tracked(), name) })
}

// addAll counts no repeat in a draft whose file's name is frozen.
func (q *Queue) addAll(bugs []Bug, frozen func(name string) bool) ([]Result, []error) {
	results, errs := make([]Result, len(bugs)), make([]error, len(bugs))
	err := q.Locked(func() error {
		drafts, err := list(q.dir)
		if err != nil {
			return err
		}
		paths, fresh := make([]string, len(bugs)), make([]*draft.Draft, len(bugs))
		for i, bug := range bugs {
			paths[i] = drafts.findForBug(bug.Tombstone)
		}
		parallel.Compute(len(bugs), func(i int) {
			if paths[i] == "" {
				fresh[i] = draft.NewAfter(bugs[i].Tombstone, bugs[i].diff)
			}
		})
		// Names and titles are given out in order, so the same input gives the same drafts.
		for i, d := range fresh {
			if d != nil {
				paths[i] = drafts.admit(d)
			}
		}
		// Bugs that an earlier rule took for one share its draft.
		turns := map[string]*sync.Mutex{}
		for _, path := range paths {
			turns[path] = new(sync.Mutex)
		}
		parallel.Write(len(bugs), func(i int) {
			turns[paths[i]].Lock()
			defer turns[paths[i]].Unlock()
			results[i], errs[i] = q.count(bugs[i], paths[i], fresh[i], frozen)
		})
		return nil
	})
	for i := range errs {
		if cause := cmp.Or(err, errs[i]); cause != nil {
			errs[i] = fmt.Errorf("cannot write a draft in %s: %w", q.dir, cause)
		}
	}
	return results, errs
}

// count brings the draft at path up to date, or writes fresh there. A draft that is
// solved, or frozen as those that git tracks are, is someone's work and is left as it is.
func (q *Queue) count(bug Bug, path string, fresh *draft.Draft, frozen func(name string) bool) (Result, error) {
	crashes := append([]Crash{{bug.Tombstone.ID, bug.Tombstone.Timestamp}}, bug.Repeats...)
	var counted *ledger
	result, err := q.update(path, fresh, func(d *draft.Draft) (changed bool, err error) {
		if fresh == nil && (!d.Solution.Placeholder || frozen(filepath.Base(path))) {
			return false, nil
		}
		fingerprint := draft.Fingerprint(&tombstone.Tombstone{Fingerprint: cmp.Or(d.Fingerprint, draft.Fingerprint(bug.Tombstone))})
		if counted, err = q.openLedger(fingerprint, d.Tally, fresh != nil, crashes); err != nil {
			return false, err
		}
		changed = d.SetTally(counted.tally(d.Tally))
		if q.Hints && !strings.Contains(d.Notes.Text, "### Suggestions") {
			_, err = d.SetNote("suggestions", draft.Hints(bug.Tombstone))
			changed = true
		}
		return changed, err
	})
	if err == nil && counted != nil {
		counted.settle()
	}
	return result, err
}

func trackedIn(dir string) []string {
	if absolute, err := filepath.Abs(dir); err != nil || project.GitDir(absolute) == "" {
		return nil
	}
	return git.Tracked(dir)
}

// Create queues a lesson written by hand. A draft with the same title is left
// alone, and is an error unless it says the same.
func (q *Queue) Create(d *draft.Draft) (result Result, err error) {
	err = q.Locked(func() error {
		drafts, err := list(q.dir)
		if err != nil {
			return err
		}
		if name := drafts.withTitle(d); name != "" {
			old, path := drafts.read(name), filepath.Join(q.dir, name)
			if sections(old) != sections(d) {
				return fmt.Errorf("%s already has this title; edit that file, or choose another title", path)
			}
			result = newResult(path, old, Unchanged)
			return nil
		}
		result, err = q.update(drafts.admit(d), d, func(*draft.Draft) (bool, error) { return false, nil })
		return err
	})
	if err != nil {
		return Result{}, fmt.Errorf("cannot queue the lesson: %w", err)
	}
	return result, nil
}

func sections(d *draft.Draft) [4]string {
	return [4]string{d.Problem.Text, d.RootCause.Text, d.Solution.Text, d.Verification.Text}
}

// Annotate sets the machine-owned note called key in the Notes of the draft at
// path, as [draft.Draft.SetNote] does, and keeps everything else.
func (q *Queue) Annotate(path, key, markdown string) error {
	_, err := os.Stat(path) // a draft that is gone is no reason to make the queue's folder
	if err == nil {
		err = q.Locked(func() error {
			_, err := q.update(path, nil, func(d *draft.Draft) (bool, error) { return d.SetNote(key, markdown) })
			return err
		})
	}
	if err != nil {
		return fmt.Errorf("cannot add a note to the draft: %w", err)
	}
	return nil
}

// Find returns the path of the draft with this fingerprint, under whatever
// name it has now. If there is none, the error is [fs.ErrNotExist].
func (q *Queue) Find(fingerprint string) (string, error) {
	drafts, err := list(q.dir)
	if err != nil {
		return "", err
	}
	if path := drafts.findOnce(fingerprint); path != "" {
		return path, nil
	}
	return "", fmt.Errorf("no draft in %s has the fingerprint %s: %w", q.dir, fingerprint, fs.ErrNotExist)
}

// Fix is what a person wrote under a draft's Solution.
type Fix struct {
	Path string
	Text string // Markdown, without escape sequences or control characters
}

// KnownFix returns the solution to the bug with this fingerprint, if its draft
// has one. It takes no lock and writes nothing.
func (q *Queue) KnownFix(fingerprint string) (Fix, bool) {
	path, err := q.Find(fingerprint)
	if err != nil {
		return Fix{}, false
	}
	data, err := textfile.Read(path)
	if err != nil {
		return Fix{}, false
	}
	// A slip in the front matter does not hide the fix.
	text := strings.TrimSpace(plaintext.Clean(draft.ParseLesson(data).Solution.Text))
	return Fix{path, text}, text != ""
}
