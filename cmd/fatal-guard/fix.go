package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/fatal-guard/fatal-guard/draft/queue"
	"github.com/fatal-guard/fatal-guard/internal/base/cmdline"
	"github.com/fatal-guard/fatal-guard/internal/base/project"
	"github.com/fatal-guard/fatal-guard/internal/history/finish"
	"github.com/fatal-guard/fatal-guard/internal/history/report"
)

func fixCommand() *cli.Command {
	return &cli.Command{
		Name:        "fix",
		Usage:       "write the lesson for a bug, the project's latest by default",
		ArgsUsage:   "[ID | BUG]",
		Description: "The lesson gets your words, the change after which the bug went away, and a check made from the two runs.",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "message", Aliases: []string{"m"}, Usage: "what fixes it: the lesson's `SOLUTION`"},
			&cli.StringFlag{Name: "cause", Usage: "why it happens: the `TEXT` of the Root Cause"},
			draftsDirFlag(),
		},
		Action: finishLesson,
	}
}

func draftsDirFlag() cli.Flag {
	return &cli.StringFlag{Name: "drafts-dir", Usage: "the drafts are in `DIR`, not the nearest " + queue.DefaultDir, EnvVars: variable("drafts-dir")}
}

func finishLesson(c *cli.Context) error {
	solution := strings.TrimSpace(c.String("message"))
	if c.NArg() > 1 || strings.Trim(solution, ".…") == "" {
		return cmdline.Usagef(`fix needs -m "what fixes it", and takes one id; to wrap a program of that name, put -- before it`)
	}
	s, err := openStore()
	if err != nil {
		return err
	}
	here, err := os.Getwd()
	if err != nil {
		return fmt.Errorf("cannot find the working folder: %w", err)
	}
	t, err := findCrash(c, s, c.Args().First(), project.PhysicalRoot(here))
	if err != nil {
		return err
	}
	result, err := finish.Lesson(s, t, finish.Words{Solution: solution, Cause: c.String("cause")}, c.String("drafts-dir"))
	if err != nil {
		return err
	}
	next := "To publish it: tombstone2draft publish " + result.Path
	if result.Draft.RootCause.Placeholder {
		next = "Its Root Cause is still to do: add --cause TEXT, or edit the file."
	}
	if t.Bugs()[0].Weak {
		next = "This failure gave no error to know it by, so no report will show the fix. " + next
	}
	_, err = fmt.Fprintf(c.App.Writer, "wrote %s\n  %s\n%s\n", report.Safe(result.Path), report.Safe(result.Title), report.Safe(next))
	return err
}
