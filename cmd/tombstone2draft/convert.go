package main

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/fatal-guard/fatal-guard/tombstone/scan"
)

func convertFlags() []cli.Flag {
	return slices.Concat([]cli.Flag{
		&cli.StringSliceFlag{Name: "from-file", KeepSpace: true, Usage: "read tombstones from `FILE`"},
		switchFlag("stdin", "find tombstones in standard input, as they arrive"),
		switchFlag("tee", "copy standard input to standard output; results go to stderr"),
		switchFlag("last", "take the newest stored tombstone from this folder or below"),
		switchFlag("all", "with --last: from any folder"),
		hintFlag(),
	}, queueFlags())
}

const (
	// gatherTime is how long a tombstone from a live stream waits for its repeats.
	gatherTime = 200 * time.Millisecond
	// lastWordsTime is how long a pipe's writer gets to finish once we are told
	// to stop. It was most likely told too, and this is the wrapper's own grace.
	lastWordsTime = 5 * time.Second
)

// convert is the default action. One goroutine reads and this one writes, so
// that a slow disk, a lock or a server does not hold up the program behind stdin.
func convert(c *cli.Context) error {
	v := newConverter(c)
	in, err := chooseInputs(c)
	if err != nil {
		return err
	}
	signal.Ignore(syscall.SIGPIPE) // the drafts are wanted even if our output is not
	stops := []os.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT}
	piped := in.stdin != nil && isPipe(os.Stdin)
	if piped {
		outliveWriter()
		stops = stops[:2]
	}
	if v.poster, err = newPoster(c, v.out); err != nil {
		if in.stdin != nil {
			in.stdin.drain()
		}
		return err
	}
	ctx, stopSignal := untilSignal(c.Context, stops...)

	box := newMailbox()
	go func() {
		defer close(box.ended)
		in.read(v, box.add)
	}()

	var gathering, lastWords <-chan time.Time
	for stopped, done := ctx.Done(), false; !done; {
		select {
		case <-box.started:
			if in.live() {
				gathering = time.After(gatherTime)
			}
			continue
		case <-stopped:
			if stopped, done = nil, !piped; piped {
				lastWords = time.After(lastWordsTime)
			}
		case <-gathering:
		case <-box.full:
		case <-lastWords:
			done = true
		case <-box.ended:
			done = true
		}
		v.write(ctx, box.take())
	}
	v.out.endProgress()
	select {
	case <-box.ended:
		v.summarize("No crash found: no draft written.")
		return v.status()
	default:
		v.summarize("No draft written.")
		return cli.Exit("stopped before the end of the input", 128+int(stopSignal()))
	}
}

// untilSignal returns a context that ends at the first of the signals, and a
// function that then says which it was. A second one kills as usual, and one
// that our caller ignores, as nohup does, stays ignored.
func untilSignal(parent context.Context, signals ...os.Signal) (context.Context, func() syscall.Signal) {
	ctx, cancel := context.WithCancel(parent)
	received := make(chan os.Signal, 1)
	for _, s := range signals {
		if !signal.Ignored(s) {
			signal.Notify(received, s)
		}
	}
	var first syscall.Signal
	go func() {
		first, _ = (<-received).(syscall.Signal)
		signal.Stop(received)
		cancel()
	}()
	return ctx, func() syscall.Signal { return first }
}

// mailbox passes batches from the reader to the writer.
type mailbox struct {
	started, full, ended chan struct{}

	mu    sync.Mutex
	taken *sync.Cond
	batch *batch
}

func newMailbox() *mailbox {
	m := &mailbox{started: make(chan struct{}, 1), full: make(chan struct{}, 1), ended: make(chan struct{}), batch: new(batch)}
	m.taken = sync.NewCond(&m.mu)
	return m
}

// add waits only while the batch is full.
func (m *mailbox) add(r *scan.Record) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.batch.bugs) == 0 {
		notify(m.started)
	}
	for m.batch.add(r, time.Now()); m.batch.isFull(); m.taken.Wait() {
		notify(m.full)
	}
}

func (m *mailbox) take() *batch {
	m.mu.Lock()
	defer m.mu.Unlock()
	b := m.batch
	m.batch = new(batch)
	m.taken.Signal()
	return b
}

func notify(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
