package convert

import (
	"context"
	"sync"
	"time"

	"github.com/fatal-guard/fatal-guard/tombstone/scan"
)

// gatherTime is how long a tombstone from a live stream waits for its repeats.
const gatherTime = 200 * time.Millisecond

// Stream is a source of tombstones.
type Stream struct {
	// Read hands each tombstone to found, and returns at the end of the input.
	Read func(found func(*scan.Record))
	// Live says that more input may be a long time coming, so drafts are
	// written without waiting for it.
	Live bool
	// Grace is how long reading goes on once the context has ended.
	Grace time.Duration
}

// Run converts a stream, and reports whether it got to the end before ctx and
// the grace ran out. If not, Read is left running.
//
// Read runs on a goroutine of its own, so that a slow disk, a lock or a server
// does not hold up the program that writes the stream.
func (c *Converter) Run(ctx context.Context, s Stream) (complete bool) {
	box := newMailbox()
	go func() {
		defer close(box.ended)
		s.Read(box.add)
	}()

	var gathered, graceOver <-chan time.Time
	stopped := ctx.Done()
	for done := false; !done; {
		select {
		case <-box.started:
			if s.Live {
				gathered = time.After(gatherTime)
			}
			continue
		case <-stopped:
			stopped, graceOver = nil, time.After(s.Grace)
		case <-gathered:
		case <-box.full:
		case <-graceOver:
			done = true
		case <-box.ended:
		}
		select {
		case <-box.ended:
			done, complete = true, true
		default:
		}
		c.Write(ctx, box.take())
	}
	return complete
}

// mailbox passes batches from the reader to the writer.
type mailbox struct {
	started, full, ended chan struct{}

	mu    sync.Mutex
	taken *sync.Cond
	batch *Batch
}

func newMailbox() *mailbox {
	m := &mailbox{started: make(chan struct{}, 1), full: make(chan struct{}, 1), ended: make(chan struct{}), batch: new(Batch)}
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
	m.batch.Add(r, time.Now())
	for m.batch.IsFull() {
		notify(m.full)
		m.taken.Wait()
	}
}

func (m *mailbox) take() *Batch {
	m.mu.Lock()
	defer m.mu.Unlock()
	b := m.batch
	m.batch = new(Batch)
	m.taken.Signal()
	return b
}

func notify(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
