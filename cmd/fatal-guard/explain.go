package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/fatal-guard/fatal-guard/internal/base/cmdline"
	"github.com/fatal-guard/fatal-guard/internal/base/secretfile"
	"github.com/fatal-guard/fatal-guard/internal/history/explain"
	"github.com/fatal-guard/fatal-guard/internal/history/report"
)

func explainCommand() *cli.Command {
	return &cli.Command{
		Name:        "explain",
		Usage:       "diagnose saved output or a CI job's log, and store nothing",
		ArgsUsage:   "[FILE]",
		Description: "With no FILE, or with -, it reads stdin. The status is 0 whether or not the input has an error.",
		Flags: append([]cli.Flag{
			&cli.BoolFlag{Name: "json", DisableDefaultText: true, Usage: "print the tombstone with what is known of its bug, or {} for no error", EnvVars: variable("explain-json")},
			&cli.StringFlag{Name: "command", Usage: "the command `LINE` that wrote the output, if the log does not name it", EnvVars: variable("explain-command")},
			draftsDirFlag(),
		}, redactFlags()...),
		Action: explainLog,
	}
}

func explainLog(c *cli.Context) error {
	options, err := explainOptions(c)
	if err != nil {
		return err
	}
	log, source, err := openLog(c)
	if err != nil {
		return err
	}
	defer log.Close()

	found, err := explain.Log(log, options)
	var text string
	switch {
	case errors.Is(err, explain.ErrNoError):
		text = report.Prefix + "no error found in " + report.Safe(source) + "\n"
		if c.Bool("json") {
			fmt.Fprint(c.App.ErrWriter, text)
			text = "{}\n"
		}
	case errors.Is(err, explain.ErrNotText):
		return fmt.Errorf("cannot read %s: %w", source, err)
	case err != nil:
		return err
	case c.Bool("json"):
		text = string(found.JSONWithHistory())
	default:
		text = found.Explained(report.StyleFor(os.Stdout), source, found.Line)
	}
	_, err = io.WriteString(c.App.Writer, text)
	return err
}

func explainOptions(c *cli.Context) (explain.Options, error) {
	named, err := secretsFromFlags(c)
	if err != nil {
		return explain.Options{}, err
	}
	options := explain.Options{
		DraftsDir: c.String("drafts-dir"), Argv: explain.Argv(c.String("command")), Redact: named.patterns, RedactEnv: named.variables,
	}
	for _, path := range named.files {
		values, err := secretfile.Values(path)
		if err != nil {
			return options, cmdline.Usagef("cannot read the secrets to redact: %w", err)
		}
		options.RedactValues = append(options.RedactValues, values...)
	}
	options.Store, _ = openStore() // A log can be explained with no history.
	return options, nil
}

// openLog returns the input, and what to call it.
func openLog(c *cli.Context) (log *os.File, source string, err error) {
	switch path := c.Args().First(); {
	case c.NArg() > 1:
		return nil, "", cmdline.Usagef("explain takes one file; to wrap a program of that name, put -- before it")
	case path == "" && term.IsTerminal(int(os.Stdin.Fd())):
		return nil, "", cmdline.Usagef("explain needs a file or a pipe; to paste the output, give -")
	case path == "" || path == "-":
		return os.Stdin, "the input", nil
	default:
		log, err = os.Open(path)
		return log, path, err
	}
}
