package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/fatal-guard/fatal-guard/guard"
	"github.com/fatal-guard/fatal-guard/internal/aftermath"
	"github.com/fatal-guard/fatal-guard/internal/cmdline"
	"github.com/fatal-guard/fatal-guard/internal/failsafe"
	"github.com/fatal-guard/fatal-guard/internal/plaintext"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// wrap runs the command and ends as it did.
func wrap(c options, argv []string) error {
	command, err := commandFromFlags(c, argv)
	if err != nil {
		return err
	}
	out := c.String("tombstone-out")
	command.StandIn = true
	command.KeepFiles = out == "-" || strings.HasPrefix(out, "/dev/") || strings.HasPrefix(out, "/proc/")
	command.Warn = func(err error) { say(err.Error()) }
	command.OnCrash = func(crash guard.Crash) {
		if err := failsafe.Do(func() { handleCrash(c, crash) }); err != nil {
			say("cannot report the crash: " + err.Error())
		}
	}

	result, err := guard.Run(context.Background(), command)
	if errors.Is(err, guard.ErrUnobservable) {
		return cmdline.Usagef("cannot use --stall: %w", err)
	}
	if err != nil {
		return cmdline.Usagef("%w (see %s --help)", err, name)
	}
	if result.Tombstone == nil {
		aftermath.Forget(result.RunID)
	}
	result.Raise()
	return cli.Exit("", result.ExitCode)
}

func handleCrash(c options, crash guard.Crash) {
	surviveBrokenStderr()
	// Statuses that are the wrapper's own are explained even when no report is wanted.
	switch crash.Tombstone.Cause {
	case tombstone.CauseStart, tombstone.CauseTimeout, tombstone.CauseStall:
		if c.Bool("quiet") && !crash.StderrStuck {
			if crash.MidLine {
				fmt.Fprintln(os.Stderr)
			}
			say(crash.Tombstone.Message)
			crash.MidLine = false
		}
	}
	aftermath.Handle(crash.Tombstone, aftermath.Options{
		Quiet:        c.Bool("quiet") || crash.StderrStuck,
		TombstoneOut: c.String("tombstone-out"),
		Handler:      c.String("handler"),
		ToDraft:      c.Bool("to-draft"),
		DraftsDir:    c.String("drafts-dir"),
		Stderr:       os.Stderr,
		MidLine:      crash.MidLine,
		RunID:        crash.RunID,
	})
}

func say(text string) {
	surviveBrokenStderr()
	fmt.Fprintf(os.Stderr, "%s: %s\n", name, plaintext.OneLine(text))
}

// surviveBrokenStderr keeps Go from replacing the command's status with SIGPIPE.
func surviveBrokenStderr() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
