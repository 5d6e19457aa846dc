// Package cmdline gives both programs one style of help, errors and statuses.
package cmdline

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/internal/base/version"
)

// The statuses for errors.
const (
	StatusFailure = 1
	StatusUsage   = 2
)

// Usagef returns an error that ends the program with the status for bad usage.
func Usagef(format string, args ...any) error {
	return cli.Exit(fmt.Errorf(format, args...), StatusUsage)
}

// Run runs the app and returns the status to exit with.
func Run(app *cli.App, args []string) int {
	app.Version = version.String()
	app.HideHelpCommand = true
	app.DisableSliceFlagSeparator = true
	app.CustomAppHelpTemplate = appHelp
	app.OnUsageError = explainUsageError
	app.ExitErrHandler = func(*cli.Context, error) {} // The default one exits.
	for _, command := range app.Commands {
		command.HideHelpCommand = true
		command.CustomHelpTemplate = commandHelp
		command.OnUsageError = explainUsageError
	}

	err := app.Run(args)
	return Finish(app.Name, app.ErrWriter, err)
}

// Finish returns the status for a program that ends with err. It prints the
// error as one line, unless its text is empty.
func Finish(program string, stderr io.Writer, err error) int {
	if err == nil {
		return 0
	}
	if text := plaintext.OneLine(err.Error()); text != "" {
		fmt.Fprintf(stderr, "%s: %s\n", program, text)
	}
	if coder, ok := errors.AsType[cli.ExitCoder](err); ok {
		return coder.ExitCode()
	}
	return StatusFailure
}

// explainUsageError rewords the flag package's errors, which name every option with one dash.
func explainUsageError(c *cli.Context, err error, _ bool) error {
	text := err.Error()
	if name, ok := strings.CutPrefix(text, "flag provided but not defined: -"); ok {
		text = "unknown option " + dashed(name)
	} else if name, ok := strings.CutPrefix(text, "flag needs an argument: -"); ok {
		text = dashed(name) + " needs a value"
	} else {
		text = strings.Replace(text, " for flag -", " for --", 1)
	}
	return Usagef("%s (see %s --help)", text, c.Command.HelpName)
}

func dashed(name string) string {
	if len(name) == 1 {
		return "-" + name
	}
	return "--" + name
}
