package main

import (
	"slices"

	"github.com/urfave/cli/v2"
)

const exitCodes = `Exit codes:
   0      done, also for a log with no crash in it
   1      a bad record, an unknown id or bug, or a draft that could not be written
   2      bad usage
   128+N  stopped by signal N; what was read until then is converted`

func newApp() *cli.App {
	return &cli.App{
		Name:  program,
		Usage: "turn crash tombstones into draft lessons",
		UsageText: program + " [options] [FILE | DIR | JSON | ID]...\n" +
			program + " SUBCOMMAND [options] [ARG]...",
		Description: "Writes one draft for each bug, and counts its repeats there.\n" +
			"Nothing leaves this machine unless you ask.\n\n" +
			"  fatal-guard -- node app.js 2>&1 | " + program + " --stdin --tee\n" +
			"  " + program + " --last\n\n" + exitCodes,
		Flags:  slices.Concat(convertFlags(), postFlags()),
		Action: convertInputs,
		After:  closeClient,
		Commands: []*cli.Command{
			watchCommand(),
			exportCommand(),
			mcpCommand(),
			newCommand(),
			searchCommand(),
			lessonCommand(),
			eventsCommand(),
			preflightCommand(),
			askCommand(),
			flushCommand(),
			statusCommand(),
			registerCommand(),
			publishCommand(),
		},
	}
}
