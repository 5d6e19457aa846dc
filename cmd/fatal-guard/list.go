package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/fatal-guard/fatal-guard/internal/base/cilog"
	"github.com/fatal-guard/fatal-guard/internal/base/cmdline"
	"github.com/fatal-guard/fatal-guard/internal/base/project"
	"github.com/fatal-guard/fatal-guard/internal/history/report"
	"github.com/fatal-guard/fatal-guard/internal/wrapper/checkpoint"
	"github.com/fatal-guard/fatal-guard/tombstone/store"
)

func listCommand() *cli.Command {
	return &cli.Command{
		Name:        "list",
		Usage:       "list the project's bugs, the latest first",
		Description: "A count covers all time and every project, whichever rows are shown.",
		Flags: []cli.Flag{
			everywhereFlag("list"),
			&cli.BoolFlag{Name: "all", DisableDefaultText: true, Usage: "list every crash that is kept, not one row a bug", EnvVars: variable("list-all")},
			&cli.StringFlag{Name: "since", Usage: "only what was seen since `WHEN`: 2h, 7d, 2026-01-31 or a local date and time", EnvVars: variable("list-since")},
			&cli.StringFlag{Name: "grep", Usage: "only what has `TEXT` in its error, place or command, in any case", EnvVars: variable("list-grep")},
			&cli.UintFlag{Name: "limit", Aliases: []string{"n"}, Usage: "at most `N` rows", DefaultText: "all", EnvVars: variable("list-limit")},
			&cli.BoolFlag{Name: "json", DisableDefaultText: true, Usage: "print one JSON object a line", EnvVars: variable("list-json")},
			draftsDirFlag(),
		},
		Action: listHistory,
	}
}

func everywhereFlag(command string) cli.Flag {
	return &cli.BoolFlag{Name: "everywhere", DisableDefaultText: true, Usage: "take in every project, not only this git work tree", EnvVars: variable(command + "-everywhere")}
}

// scope returns the folder whose crashes are meant: the git work tree that we are in, or "" for all.
func scope(c *cli.Context) string {
	here, _ := os.Getwd()
	root := project.PhysicalRoot(here)
	if c.Bool("everywhere") || project.GitDir(root) == "" {
		return ""
	}
	return root
}

// listedBug is a line of list --json: the latest crash, the bug's tally, and what is known of it.
type listedBug struct {
	store.Crash
	Count     int       `json:"count"`
	Kept      int       `json:"kept"`
	FirstSeen time.Time `json:"first_seen"`
	LastSeen  time.Time `json:"last_seen"`
	report.Known
}

// listedCrash is a line of list --all --json.
type listedCrash struct {
	store.Crash
	report.Known
}

func listHistory(c *cli.Context) error {
	if err := refuseArguments(c); err != nil {
		return err
	}
	since, err := momentFlag(c, "since")
	if err != nil {
		return err
	}
	h, err := readHistory(c)
	if err != nil {
		return err
	}
	bugs, crashes := h.Select(store.Filter{Within: scope(c), Since: since, Text: c.String("grep"), Limit: int(min(c.Uint("limit"), math.MaxInt32))})
	known := report.NewRecaller(h.Store(), c.String("drafts-dir"))
	style, now := report.StyleFor(os.Stdout), time.Now()
	var table string
	switch {
	case c.Bool("all") && c.Bool("json"):
		return printJSONLines(c.App.Writer, crashes(), func(crash store.Crash) any { return listedCrash{crash, known.Of(crash)} })
	case c.Bool("all"):
		table = report.Crashes(style, crashes(), now)
	case c.Bool("json"):
		return printJSONLines(c.App.Writer, bugs, func(bug store.Bug) any {
			return listedBug{bug.Latest, bug.Count, len(bug.Kept), bug.FirstSeen, bug.LastSeen, known.Of(bug.Latest)}
		})
	default:
		table = report.Bugs(style, bugs, known.State, now)
	}
	if table == "" && scope(c) != "" && len(h.Bugs) > 0 {
		fmt.Fprintln(c.App.ErrWriter, report.Prefix+"no crashes to list in this project; --everywhere takes in the others")
	} else if table == "" {
		fmt.Fprintln(c.App.ErrWriter, report.Prefix+"no crashes to list")
	}
	_, err = io.WriteString(c.App.Writer, table)
	return err
}

func printJSONLines[T any](w io.Writer, items []T, value func(T) any) error {
	out := bufio.NewWriterSize(w, 64<<10)
	for _, item := range items {
		line, err := json.Marshal(value(item))
		if err != nil {
			return err
		}
		_, _ = out.Write(append(cilog.EscapeJSON(line, ""), '\n')) // Flush returns the error
	}
	return out.Flush()
}

func openStore() (*store.Store, error) {
	dir, err := store.DefaultDir()
	if err != nil {
		return nil, fmt.Errorf("cannot find the store: %w", err)
	}
	return store.Open(dir), nil
}

func readHistory(c *cli.Context) (*store.History, error) {
	s, err := openStore()
	if err != nil {
		return nil, err
	}
	checkpoint.Recover(s.Dir())
	h, err := s.History()
	if err != nil {
		return nil, err
	}
	warnOfDamage(c, h.Damaged)
	return h, nil
}

func warnOfDamage(c *cli.Context, damaged []store.Damage) {
	for _, d := range damaged {
		text := fmt.Sprintf("skipping %s: %v", d.Path, d.Err)
		if d.Recounted {
			text += "; counting that bug again from the tombstones that are kept"
		}
		fmt.Fprintln(c.App.ErrWriter, report.Prefix+report.Safe(text))
	}
}

func refuseArguments(c *cli.Context) error {
	if c.Args().Present() {
		return cmdline.Usagef("%s takes no arguments; to wrap a program of that name, put -- before it", c.Command.Name)
	}
	return nil
}

// momentFlag reads a flag that is an age or a local date. It is zero if not given.
func momentFlag(c *cli.Context, name string) (time.Time, error) {
	text := c.String(name)
	if text == "" {
		return time.Time{}, nil
	}
	if age, err := cmdline.Duration(text); err == nil {
		return time.Now().Add(-age), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if moment, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return moment, nil
		}
	}
	return time.Time{}, cmdline.Usagef("invalid value %q for --%s: want an age such as 2h or 7d, or a date such as 2026-01-31", text, name)
}
