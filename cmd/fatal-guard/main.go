// Command fatal-guard runs a command and writes a tombstone when it fails.
package main

import (
	"os"
	"runtime"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/fatal-guard/fatal-guard/guard"
	"github.com/fatal-guard/fatal-guard/internal/base/cmdline"
)

const name = "fatal-guard"

const description = `The command runs as it would bare. When it fails, the wrapper stores a tombstone
and reports the error, what changed since it last passed, and any known fix.

Other variables:
   FATAL_GUARD_DIR   the store (default: fatal-guard in your state folder)
   FATAL_HANDLER     the handler, if --handler names none
   FATAL_CRASH_OUT   a file for the latest tombstone line

Exit codes:
   N     the command's own; death by a signal is passed on as that signal
   1     the command exited with 0, but its output could not be written
   2     bad usage
   3     timeout or stall
   126   the command would not run
   127   the command was not found`

func main() {
	guard.Init()
	if argv, isPlain := plainCommand(os.Args); isPlain {
		os.Exit(cmdline.Finish(name, os.Stderr, wrap(noOptions{}, argv)))
	}
	args := helpAsFlag(os.Args)
	app := newApp(args)
	if len(args) > 1 && app.Command(args[1]) != nil {
		runtime.SetDefaultGOMAXPROCS() // The entry point allows only what wrapping needs.
		args = cmdline.FlagsFirst(app, args)
	}
	os.Exit(cmdline.Run(app, args))
}

// helpAsFlag turns `help` into --help, and `help list` into `list --help`.
func helpAsFlag(args []string) []string {
	if len(args) < 2 || args[1] != "help" {
		return args
	}
	if len(args) > 2 && newApp(nil).Command(args[2]) != nil {
		return []string{args[0], args[2], "--help"}
	}
	return []string{args[0], "--help"}
}

// newApp offers the subcommands only where one can be meant: the library would
// also take the `list` of `fatal-guard -- list` for ours.
func newApp(args []string) *cli.App {
	app := &cli.App{
		Name:        name,
		Usage:       "run a command, and write a tombstone when it fails",
		UsageText:   name + " [options] [--] COMMAND [ARG...]\n" + name + " list|show|explain|fix|prune [options]",
		Description: description,
		Flags:       wrapFlags(),
		Action:      func(c *cli.Context) error { return wrap(c, c.Args().Slice()) },
	}
	subcommands := []*cli.Command{listCommand(), showCommand(), explainCommand(), fixCommand(), pruneCommand()}
	startsWithOne := len(args) > 1 && slices.ContainsFunc(subcommands, func(c *cli.Command) bool { return c.Name == args[1] })
	if startsWithOne || !slices.Contains(args, "--") {
		app.Commands = subcommands
	}
	return app
}
