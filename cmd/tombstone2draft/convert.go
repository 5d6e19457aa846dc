package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/fatal-guard/fatal-guard/internal/converter/convert"
	"github.com/fatal-guard/fatal-guard/tombstone/scan"
)

func convertFlags() []cli.Flag {
	return slices.Concat([]cli.Flag{
		&cli.StringSliceFlag{Name: "from-file", KeepSpace: true, Usage: "read tombstones from `FILE`"},
		switchFlag("stdin", "find tombstones in standard input, as they arrive"),
		switchFlag("tee", "copy standard input to standard output; results go to stderr"),
		switchFlag("last", "take the newest stored tombstone from this folder or below"),
		switchFlag("all", "with --last: from any folder"),
		&cli.StringFlag{Name: "bug", Usage: "convert only the bug whose fingerprint starts with `PREFIX`, main failure or not"},
		hintFlag(),
	}, queueFlags())
}

// writerGrace is how long a pipe's writer gets to finish once we are told to
// stop. It was most likely told too, and this is the wrapper's own grace.
const writerGrace = 5 * time.Second

// gcPercent is twice Go's own, because diagnosing makes much garbage beside a heap that a batch's limit keeps small.
const gcPercent = 200

// convertInputs is the default action.
func convertInputs(c *cli.Context) error {
	v := newConversion(c)
	in, err := chooseInputs(c)
	if err != nil {
		return err
	}
	debug.SetGCPercent(gcPercent)
	signal.Ignore(syscall.SIGPIPE) // the drafts are wanted even if our output is not
	stops := []os.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT}
	stream := convert.Stream{Read: func(found func(*scan.Record)) { in.read(v.out, found, v.fail) }, Live: in.live()}
	if in.stdin != nil && isPipe(os.Stdin) {
		ignoreKeyboardSignals()
		stops, stream.Grace = stops[:2], writerGrace
	}
	v.Poster, err = newPoster(c, v.out)
	if err != nil {
		if in.stdin != nil {
			in.stdin.drain()
		}
		return err
	}
	ctx, stopSignal := untilSignal(c.Context, stops...)
	complete := v.Run(ctx, stream)
	v.out.endProgress()
	if !complete {
		v.summarize("No draft written.")
		return cli.Exit("stopped before the end of the input", 128+int(stopSignal()))
	}
	v.summarize("No crash found: no draft written.")
	return v.status()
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
