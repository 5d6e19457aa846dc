package guard

import (
	"context"
	"time"

	"github.com/fatal-guard/fatal-guard/guard/internal/job"
	"github.com/fatal-guard/fatal-guard/guard/internal/stacks"
	"github.com/fatal-guard/fatal-guard/guard/internal/usage"
	"github.com/fatal-guard/fatal-guard/internal/base/failsafe"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// prepareForTimeout does the slow parts of hangStacks just before the timeout, so
// that they do not delay the end: it starts the reader and lists every process.
// A command that ends earlier pays nothing.
func (s *supervisor) prepareForTimeout(ctx context.Context, running *job.Job, reader *stacks.Reader) (cancel func()) {
	const maxLead, limitPerLead = 25 * time.Millisecond, 10
	limit := s.Timeout
	if deadline, ok := ctx.Deadline(); ok && (limit <= 0 || time.Until(deadline) < limit) {
		limit = time.Until(deadline)
	}
	if limit <= 0 {
		return func() {}
	}
	timer := time.AfterFunc(limit-min(maxLead, limit/limitPerLead), func() {
		_ = failsafe.Do(func() { // The command may yet end well.
			reader.Start()
			running.Tree.Members()
		})
	})
	return func() { timer.Stop() }
}

// hangStacks finds the process that hangs, and returns the stacks of its tree.
func hangStacks(running *job.Job, watcher *usage.Watcher, reader *stacks.Reader) []tombstone.ProcessStacks {
	deadline := time.Now().Add(stacks.HangTimeout)
	reader.Start()        // It gets ready while the tree is searched.
	running.Tracer.Stop() // A thread that is traced cannot be paused.
	return reader.OfHang(watcher.RecordHang(), deadline)
}
