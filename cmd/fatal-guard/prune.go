package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/docker/go-units"
	"github.com/urfave/cli/v2"

	"github.com/fatal-guard/fatal-guard/internal/base/cmdline"
	"github.com/fatal-guard/fatal-guard/internal/history/report"
	"github.com/fatal-guard/fatal-guard/internal/history/runlog"
	"github.com/fatal-guard/fatal-guard/tombstone/store"
)

func pruneCommand() *cli.Command {
	usual := store.DefaultRetention()
	return &cli.Command{
		Name:        "prune",
		Usage:       "remove tombstones, keeping each bug's count",
		Description: "With no options, prune applies the retention that each crash applies.",
		Flags: []cli.Flag{
			&cli.UintFlag{Name: "keep", Value: uint(usual.Latest), Usage: "keep each bug's first and its latest `N`", EnvVars: []string{"FATAL_GUARD_PRUNE_KEEP"}},
			&cli.StringFlag{Name: "older-than", Usage: "remove all from before `WHEN`: 30d or 2026-01-31", EnvVars: []string{"FATAL_GUARD_PRUNE_OLDER_THAN"}},
			&cli.StringFlag{Name: "max-size", Usage: "shrink the store to `SIZE`, such as 50MB", EnvVars: []string{"FATAL_GUARD_PRUNE_MAX_SIZE"}},
			&cli.BoolFlag{Name: "all", DisableDefaultText: true, Usage: "remove every tombstone", EnvVars: []string{"FATAL_GUARD_PRUNE_ALL"}},
			&cli.BoolFlag{Name: "forget", DisableDefaultText: true, Usage: "also drop the bugs that have no tombstone left", EnvVars: []string{"FATAL_GUARD_PRUNE_FORGET"}},
			&cli.StringFlag{Name: "bug", Usage: "forget only this `BUG`: its tombstones, count and last fix", EnvVars: variable("prune-bug")},
			&cli.BoolFlag{Name: "dry-run", DisableDefaultText: true, Usage: "only say how much would go", EnvVars: []string{"FATAL_GUARD_PRUNE_DRY_RUN"}},
		},
		Action: pruneStore,
	}
}

func pruneStore(c *cli.Context) error {
	retention, err := retentionFlags(c)
	if err != nil {
		return err
	}
	s, err := openStore()
	if err != nil {
		return err
	}
	if c.IsSet("bug") {
		return forgetBug(c, s, c.String("bug"))
	}
	prune, removed, forgot := s.Prune, "removed", "forgot"
	if c.Bool("dry-run") {
		prune, removed, forgot = s.PreviewPrune, "would remove", "forget"
	}
	result, err := prune(retention)
	warnOfDamage(c, result.Damaged)
	if err != nil {
		return fmt.Errorf("cannot prune: %w", err)
	}
	if !c.Bool("dry-run") {
		runlog.In(s.Dir()).Prune(retention.Before, min(retention.MaxBytes/4, runlog.MaxBytes))
	}
	text := removed + " " + report.Count(result.Removed, "tombstone")
	if result.Forgotten > 0 {
		text += " and " + forgot + " " + report.Count(result.Forgotten, "bug")
	}
	_, err = fmt.Fprintf(c.App.Writer, "%s (%s), leaving %d\n", text, report.Megabytes(float64(result.Freed)/units.MiB), result.Kept)
	return err
}

func forgetBug(c *cli.Context, s *store.Store, prefix string) error {
	if prefix == "" {
		return cmdline.Usagef("--bug needs a bug, as list prints it")
	}
	h, err := readHistory(c)
	if err != nil {
		return err
	}
	bugs := slices.DeleteFunc(h.Bugs, func(bug store.Bug) bool { return !strings.HasPrefix(bug.Latest.Fingerprint, strings.ToLower(prefix)) })
	if len(bugs) != 1 {
		return fmt.Errorf("%q must be the start of one bug, and is that of %d (see fatal-guard list --everywhere)", prefix, len(bugs))
	}
	fingerprint := bugs[0].Latest.Fingerprint
	if c.Bool("dry-run") {
		_, err = fmt.Fprintf(c.App.Writer, "would forget %s\n", fingerprint)
		return err
	}
	removed, err := s.Forget(fingerprint)
	if err != nil {
		return fmt.Errorf("cannot forget the bug: %w", err)
	}
	runlog.In(s.Dir()).Forget(fingerprint)
	_, err = fmt.Fprintf(c.App.Writer, "forgot %s, and removed %s\n", fingerprint, report.Count(removed, "tombstone"))
	return err
}

func retentionFlags(c *cli.Context) (r store.Retention, err error) {
	if err := refuseArguments(c); err != nil {
		return r, err
	}
	r = store.DefaultRetention()
	r.Latest, r.Forget = int(min(c.Uint("keep"), math.MaxInt32)), c.Bool("forget")
	if r.Before, err = momentFlag(c, "older-than"); err != nil {
		return r, err
	}
	if c.Bool("all") {
		r.Before = time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC) // also those from a clock that is ahead
	}
	if text := c.String("max-size"); text != "" {
		// A bare 50 is refused: read as bytes, it would empty the store.
		if r.MaxBytes, err = units.RAMInBytes(text); err != nil || r.MaxBytes < 0 || text[len(text)-1] <= '9' {
			return r, cmdline.Usagef("invalid value %q for --max-size: want a size such as 50MB", text)
		}
	}
	return r, nil
}
