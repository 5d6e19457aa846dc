package main

import (
	"context"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/fatal-guard/fatal-guard/draft/queue"
)

// postFlags are the flags for posting, shared by converting and watch.
func postFlags() []cli.Flag { return nil }

// poster sends reports of new bugs to the intake. Its methods are called from
// one goroutine, which is never the one that reads the input.
type poster struct{}

// newPoster is called once a run, before any input is read. It returns nil
// when the run does not post, and then no method is called.
func newPoster(*cli.Context, *queue.Queue, *printer) (*poster, error) { return nil, nil }

// afterDraft is called once a bug's draft is written, or would be in a dry
// run, and before the result is printed: it may add to the result's fields and
// lines. A long run may come to the same bug again. An error is printed and
// makes the status 1, and the run goes on. The context ends when the run is
// told to stop.
func (*poster) afterDraft(context.Context, *result) error { return nil }

// watchingSince is called by watch before its first conversion, with the time
// at which a watch of this folder first posted. A result that arrived before
// then is backlog.
func (*poster) watchingSince(time.Time) {}

// retry is called by watch at its start, after each round of conversions, and
// when the wait that it last returned is over. A wait of 0 sets no timer.
func (*poster) retry(context.Context) (wait time.Duration) { return 0 }
