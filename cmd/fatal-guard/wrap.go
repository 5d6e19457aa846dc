package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/fatal-guard/fatal-guard/guard"
	"github.com/fatal-guard/fatal-guard/internal/base/cmdline"
	"github.com/fatal-guard/fatal-guard/internal/base/failsafe"
	"github.com/fatal-guard/fatal-guard/internal/history/runlog"
	"github.com/fatal-guard/fatal-guard/internal/wrapper/checkpoint"
	"github.com/fatal-guard/fatal-guard/internal/wrapper/delivery"
	"github.com/fatal-guard/fatal-guard/internal/wrapper/nesting"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// wrap runs the command and ends as it did.
func wrap(c options, argv []string) error {
	command, err := commandFromFlags(c, argv)
	if err != nil {
		return err
	}
	out := delivery.ResolveDestination(c.String("tombstone-out"))
	command.StandIn, command.ReleaseDir = true, true
	command.Warn = delivery.Warn
	keeper, awaitRecovery := checkpoint.Begin()
	command.Checkpoints = keeper
	report := deliveryOptions(c, command, out)
	if report.Memory != nil {
		command.PrintedByLastPass = report.Memory.PrintedByLastPass
		command.BeforeCrash = func(started time.Time) { _ = failsafe.Do(func() { report.Memory.BeginSnapshot(started) }) }
	}
	live := &liveLog{options: report}
	if c.Bool("live") {
		live.Live, command.Live = delivery.NewLive(report.Handler), live
	}
	command.OnPass = func(pass guard.Pass) {
		pass.MidLine = pass.MidLine && !live.printed.Load()
		_ = failsafe.Do(func() { delivery.HandlePass(after(pass.End, report), pass.Output) }) // a pass prints no warning
	}
	command.OnCrash = func(crash guard.Crash) {
		crash.MidLine = crash.MidLine && !live.printed.Load()
		if err := failsafe.Do(func() { handleCrash(crash, report, keeper) }); err != nil {
			delivery.Warn(fmt.Errorf("cannot report the crash: %w", err))
		}
	}

	result, err := guard.Run(context.Background(), command)
	awaitRecovery()
	if errors.Is(err, guard.ErrUnobservable) {
		return cmdline.Usagef("cannot use --stall: %w", err)
	}
	if err != nil {
		return cmdline.Usagef("%w (see %s --help)", err, name)
	}
	if result.Tombstone == nil {
		nesting.Forget(result.RunID)
	}
	result.Raise()
	return cli.Exit("", result.ExitCode)
}

func deliveryOptions(c options, command guard.Command, out *delivery.Destination) delivery.Options {
	return delivery.Options{
		Quiet:        c.Bool("quiet"),
		Brief:        c.Bool("brief"),
		TombstoneOut: out,
		Handler:      c.String("handler"),
		ToDraft:      c.Bool("to-draft"),
		DraftsDir:    c.String("drafts-dir"),
		Memory:       delivery.Remember(command.Argv, runlog.Limits{Timeout: command.Timeout, Stall: command.Stall}, out, c.String("drafts-dir")),
	}
}

// after adds to the options what is known once a run has ended.
func after(end guard.End, o delivery.Options) delivery.Options {
	o.MidLine, o.StderrStuck = end.MidLine, end.StderrStuck
	o.Run = runlog.Run{Started: end.Started, Ended: end.Ended, Redactor: end.Redactor}
	return o
}

func handleCrash(crash guard.Crash, o delivery.Options, keeper *checkpoint.Keeper) {
	o = after(crash.End, o)
	o.RunID, o.Redact, o.AfterStore = crash.RunID, crash.Redact, keeper.Clear
	t := crash.Tombstone
	if t.Cause == tombstone.CauseTimeout || t.Cause == tombstone.CauseStall || t.Signal == "SIGKILL" {
		keeper.ClearInner(crash.RunID)
	}
	delivery.Handle(t, o)
}
