package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/fatal-guard/fatal-guard/internal/base/cmdline"
	"github.com/fatal-guard/fatal-guard/internal/history/report"
	"github.com/fatal-guard/fatal-guard/tombstone"
	"github.com/fatal-guard/fatal-guard/tombstone/store"
)

func showCommand() *cli.Command {
	return &cli.Command{
		Name:        "show",
		Usage:       "show a crash in full, the project's latest by default",
		ArgsUsage:   "[ID | BUG]",
		Description: "ID and BUG are as list prints them, or the start of one. BUG shows that bug's latest crash.",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "json", DisableDefaultText: true, Usage: "print the tombstone, with what is known of its bug", EnvVars: []string{"FATAL_GUARD_SHOW_JSON"}},
			&cli.UintFlag{Name: "lines", Value: 20, Usage: "show the last `N` lines of output, or 0 for all that are kept", EnvVars: []string{"FATAL_GUARD_SHOW_LINES"}},
			everywhereFlag("show"),
			draftsDirFlag(),
		},
		Action: showCrash,
	}
}

func showCrash(c *cli.Context) error {
	if c.NArg() > 1 {
		return cmdline.Usagef("show takes one id; to wrap a program of that name, put -- before it")
	}
	s, err := openStore()
	if err != nil {
		return err
	}
	t, err := findCrash(c, s, c.Args().First(), scope(c))
	if err != nil {
		return err
	}
	crash := report.Crash{Tombstone: t, Now: time.Now()}
	crash.Dir, _ = os.Getwd() // without one, paths are shown whole
	if bug, err := s.Bug(t); err == nil {
		crash.Count, crash.FirstSeen = bug.Count, bug.FirstSeen
	}
	crash.Recall(s, c.String("drafts-dir"))
	if c.Bool("json") {
		_, err = c.App.Writer.Write(crash.JSONWithHistory())
		return err
	}
	_, err = io.WriteString(c.App.Writer, crash.Detail(report.StyleFor(os.Stdout), int(c.Uint("lines"))))
	return err
}

// findCrash returns the crash with this id or bug or, with no name, the latest in the folder within.
func findCrash(c *cli.Context, s *store.Store, name, within string) (*tombstone.Tombstone, error) {
	t, err := s.Get(name)
	if damaged, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("%s: %w", damaged.Path, damaged.Err)
	}
	if err == nil {
		return t, nil
	}
	h, err := readHistory(c)
	if err != nil {
		return nil, err
	}
	if name == "" {
		return h.Latest(within)
	}
	if t, err = h.Find(name); err != nil {
		return nil, fmt.Errorf("%w (see fatal-guard list --all)", err)
	}
	return t, nil
}
