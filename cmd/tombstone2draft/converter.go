package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/fatal-guard/fatal-guard/draft"
	"github.com/fatal-guard/fatal-guard/draft/queue"
	"github.com/fatal-guard/fatal-guard/tombstone"
	"github.com/fatal-guard/fatal-guard/tombstone/scan"
	"github.com/fatal-guard/fatal-guard/tombstone/store"
)

// draftsDirFlag belongs to every subcommand that uses the queue; see openQueue.
func draftsDirFlag() cli.Flag {
	return &cli.StringFlag{
		Name: "drafts-dir", Value: queue.DefaultDir, EnvVars: []string{"FATAL_GUARD_DRAFTS_DIR"},
		Usage: "keep drafts in `DIR`",
	}
}

func openQueue(c *cli.Context) *queue.Queue {
	q := queue.Open(c.String("drafts-dir"))
	q.DryRun, q.Hints = c.Bool("dry-run"), c.Bool("ai-hint")
	return q
}

// queueFlags say where and how drafts are written.
func queueFlags() []cli.Flag {
	return []cli.Flag{
		draftsDirFlag(),
		&cli.StringFlag{Name: "queue-file", Usage: "also append each draft to the contribution queue in `FILE`"},
		switchFlag("create-issue", "also write an issue's text beside each draft"),
		switchFlag("dry-run", "show the drafts and write nothing"),
		jsonFlag(),
	}
}

func hintFlag() cli.Flag {
	return switchFlag("ai-hint", "add likely causes and next checks, from built-in rules")
}

// result is what became of one bug, or of a lesson written by hand.
type result struct {
	queue.Result
	tombstone *tombstone.Tombstone // nil for a lesson written by hand
	arrived   time.Time            // when the bug's latest tombstone reached us
	dryRun    bool

	fields map[string]any // added to the JSON object; never nil
	lines  []string       // added, indented, to the text
}

// converter writes batches to the queue and tells the user.
type converter struct {
	queue       *queue.Queue
	out         *printer
	poster      *poster // nil when not posting
	queueFile   string
	createIssue bool
	onlyChanges bool // leave out results that say nothing new

	failed   atomic.Bool
	outcomes map[string]queue.Outcome // by path
	crashes  int
	next     string // a draft that wants filling in
}

func newConverter(c *cli.Context) *converter {
	return &converter{
		queue: openQueue(c), out: newPrinter(c), queueFile: c.String("queue-file"), createIssue: c.Bool("create-issue"),
		outcomes: make(map[string]queue.Outcome),
	}
}

// fail reports a problem that the run goes on after.
func (v *converter) fail(err error) {
	v.out.warn(err)
	v.failed.Store(true)
}

// status is the error that ends a run. Its causes are already printed.
func (v *converter) status() error {
	if v.failed.Load() {
		return cli.Exit("", 1)
	}
	return nil
}

// write converts a batch, and reports whether every draft was written.
func (v *converter) write(ctx context.Context, b *batch) bool {
	if len(b.bugs) == 0 {
		return true
	}
	bugs := make([]queue.Bug, len(b.bugs))
	for i, bug := range b.bugs {
		bugs[i] = queue.Bug{Tombstone: completed(bug.best), Repeats: bug.crashes}
		v.crashes += len(bug.crashes)
	}
	results, errs := v.queue.AddAll(bugs)
	var written []*result
	lastProblem := ""
	for i, err := range errs {
		if err == nil {
			written = append(written, &result{Result: results[i], tombstone: bugs[i].Tombstone, arrived: b.bugs[i].arrived})
		} else if err.Error() != lastProblem {
			v.fail(err)
			lastProblem = err.Error()
		}
	}
	staged := v.poster.stage(written)
	for _, r := range written {
		v.finish(ctx, r)
	}
	staged()
	return lastProblem == ""
}

// completed returns a record's tombstone, in full if it is a line that the local store has more of.
func completed(r *scan.Record) *tombstone.Tombstone {
	if dir, err := store.DefaultDir(); err == nil && !r.Foreign && r.Cwd == "" {
		if full, err := store.Open(dir).Get(r.ID); err == nil && full.Fingerprint == r.Fingerprint {
			return full
		}
	}
	return r.Tombstone()
}

// finish does all that follows the writing of a draft, and prints the result.
func (v *converter) finish(ctx context.Context, r *result) {
	r.dryRun, r.fields = v.queue.DryRun, make(map[string]any)
	var problems []error
	if v.createIssue {
		problems = append(problems, writeIssue(r))
	}
	if v.queueFile != "" {
		problems = append(problems, appendContribution(v.queueFile, r))
	}
	if v.poster != nil {
		problems = append(problems, v.poster.afterDraft(ctx, r))
	}

	if before := v.outcomes[r.Path]; before == "" || before == queue.Unchanged {
		v.outcomes[r.Path] = r.Outcome
	}
	if v.next == "" && r.Draft.Solution.Placeholder {
		v.next = r.Path
	}
	if !v.onlyChanges || r.Outcome != queue.Unchanged || len(r.lines) > 0 {
		v.out.result(r.object(), r.text()...)
	}
	for _, err := range problems {
		if err != nil {
			v.fail(err)
		}
	}
}

func (r *result) object() map[string]any {
	object := map[string]any{"outcome": r.Outcome, "path": r.Path, "title": r.Title, "domain": r.Draft.Domain}
	if r.tombstone != nil {
		object["fingerprint"], object["occurrences"] = draft.Fingerprint(r.tombstone), r.Occurrences
		object["solved"] = !r.Draft.Solution.Placeholder
	}
	if r.dryRun {
		object["dry_run"], object["draft"] = true, string(r.Draft.Bytes())
	}
	maps.Copy(object, r.fields)
	return object
}

func (r *result) text() []string {
	verb := string(r.Outcome)
	if r.dryRun && r.Outcome != queue.Unchanged {
		verb = "would " + strings.TrimSuffix(verb, "d")
	}
	about := "  " + r.Title
	if r.Occurrences > 1 {
		about += fmt.Sprintf(" (seen %d times)", r.Occurrences)
	}
	lines := []string{verb + " " + r.Path, about}
	if r.tombstone != nil && !r.Draft.Solution.Placeholder {
		lines = append(lines, "  this draft has a solution")
	}
	for _, line := range r.lines {
		lines = append(lines, "  "+line)
	}
	if r.dryRun {
		lines = append(lines, "", string(r.Draft.Bytes()))
	}
	return lines
}

// summarize ends a run with what it did and what to do next.
func (v *converter) summarize(whenNothing string) {
	count := make(map[queue.Outcome]int)
	for _, outcome := range v.outcomes {
		count[outcome]++
	}
	total := fmt.Sprintf("%s: %s created, %d updated, %d unchanged.", plural(v.crashes, "tombstone", "tombstones"),
		plural(count[queue.Created], "draft", "drafts"), count[queue.Updated], count[queue.Unchanged])
	switch {
	case len(v.outcomes) == 0 && v.failed.Load():
	case len(v.outcomes) == 0:
		v.out.say(whenNothing)
	case v.queue.DryRun:
		v.out.say("This was a dry run: nothing was written. Leave out --dry-run to write it.")
	case v.next == "":
		v.out.say(total)
	case len(v.outcomes) == 1:
		v.out.say(total, "Next: fill in Root Cause, Solution and Verification in that file.")
	default:
		v.out.say(total, "Next: fill in Root Cause, Solution and Verification in each draft in "+v.queue.Dir()+".")
	}
}

// locate puts a file's name, and the line if there is one, before an error.
func locate(name string, err error) error {
	if bad, ok := errors.AsType[*scan.RecordError](err); ok {
		return fmt.Errorf("%s:%d: cannot read the tombstone: %w", name, bad.Line, bad.Err)
	}
	if failed, ok := errors.AsType[*os.PathError](err); ok {
		err = failed.Err
	}
	return fmt.Errorf("cannot read %s: %w", name, err)
}
