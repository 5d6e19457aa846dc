package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fatal-guard/fatal-guard/tombstone/scan"
)

// round converts the files that are due.
func (w *watcher) round(ctx context.Context) error {
	now := time.Now()
	if w.relist {
		if err := w.list(); err != nil {
			return err
		}
		w.relist = false
	}

	var (
		b        = new(batch)
		read     = make(map[string]stamp) // the files whose tombstones are all in b, or written
		allGood  = true
		arrived  time.Time // zero to go by each tombstone's own time
		problems []error
	)
	commit := func() {
		if allGood = w.write(ctx, b) && allGood; allGood {
			if err := w.journal.record(read); err != nil {
				w.out.warn(fmt.Errorf("cannot keep track of converted files: %w", err))
			}
		} else {
			for name := range read {
				w.due[name] = now.Add(writeRetryTime)
			}
		}
		b = new(batch)
		clear(read)
	}
	realUnder, _ := filepath.EvalSymlinks(w.under) // a tombstone may spell its folder either way
	w.reader.found = func(r *scan.Record) {
		if w.under == "" || isInside(r.Cwd, w.under) || isInside(r.Cwd, realUnder) {
			if b.add(r, cmp.Or(arrived, r.Time)); b.isFull() {
				commit()
			}
		}
	}
	w.reader.problem = func(err error) { problems = append(problems, err) }

	for _, name := range slices.Sorted(maps.Keys(w.due)) {
		recheck := !w.due[name].IsZero()
		if ctx.Err() != nil || w.due[name].After(now) {
			continue
		}
		delete(w.due, name)
		path := filepath.Join(w.dir, name)
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() || w.journal.has(name, stampOf(info)) {
			continue
		}
		switch arrived, problems = now, nil; {
		case w.journal.knows(name): // a log that grew: its old crashes are not news
			arrived = time.Time{}
		case !w.started || recheck:
			arrived = info.ModTime()
		}
		w.reader.readFoundFile(path)
		if problems != nil && !recheck && time.Since(info.ModTime()) < writerPatience {
			w.due[name] = now.Add(writerPatience)
			continue
		}
		for _, problem := range problems {
			w.out.warn(problem)
		}
		read[name] = stampOf(info)
	}
	commit()
	w.started = true
	return nil
}
