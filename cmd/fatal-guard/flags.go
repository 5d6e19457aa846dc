package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/fatal-guard/fatal-guard/draft/queue"
	"github.com/fatal-guard/fatal-guard/guard"
	"github.com/fatal-guard/fatal-guard/internal/base/cmdline"
)

// mostCaptureLines keeps the recorded tail within the wrapper's memory.
const mostCaptureLines = 10_000

const variablePrefix = "FATAL_GUARD_"

func variable(flag string) []string {
	return []string{variablePrefix + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))}
}

func wrapFlags() []cli.Flag {
	text := func(name, value, usage string) *cli.StringFlag {
		return &cli.StringFlag{Name: name, Value: value, DefaultText: value, Usage: usage, EnvVars: variable(name)}
	}
	// The variable of such a flag describes the whole job, not each wrapped step inside it.
	outermost := func(name, value, usage string) cli.Flag {
		flag := text(name, value, usage)
		if guard.Nested() {
			flag.EnvVars = nil
		}
		return flag
	}
	toggle := func(name, usage string) *cli.BoolFlag {
		// The library would refuse to run the command for a value such as "yes".
		value := strings.ToLower(os.Getenv(variable(name)[0]))
		on := !slices.Contains([]string{"", "0", "false", "no", "off"}, value)
		return &cli.BoolFlag{Name: name, Usage: usage + " [$" + variable(name)[0] + "]", Value: on, DisableDefaultText: true}
	}
	outermostToggle := func(name, usage string) cli.Flag {
		flag := toggle(name, usage)
		flag.Value = flag.Value && !guard.Nested()
		return flag
	}
	return slices.Concat([]cli.Flag{
		outermost("timeout", "", "end the command after `DURATION` (90s, 5m; a bare number is milliseconds)"),
		outermost("stall", "", "end the command after `DURATION` without output"),
		text("grace", guard.DefaultGrace.String(), "wait `DURATION` between TERM and KILL"),
		outermost("restart", "", "start the command again after a crash, `N` times or always"),
		text("restart-delay", guard.DefaultRestartDelay.String(), "wait `DURATION` before a restart, doubling each time"),
		toggle("stacks", "trace the command, so that a native crash has a stack"),
		outermost("pty", "auto", "`WHEN` output goes through a pty: auto, always or never"),
		outermostToggle("live", "also record the errors that the command prints and survives"),
		outermost("tombstone-out", "", "also write the full tombstone to `PATH`"),
		text("capture-lines", strconv.Itoa(guard.DefaultCaptureLines), "keep the last `N` lines of output, up to 10,000"),
	}, redactFlags(), []cli.Flag{
		toggle("quiet", "print no report"),
		toggle("brief", "print the report as one sentence, without the tombstone line"),
		text("handler", "", "run `COMMAND` with the tombstone line as its last argument"),
		toggle("to-draft", "write a draft lesson at once"),
		text("drafts-dir", "", "keep drafts in `DIR` (default: the nearest "+queue.DefaultDir+")"),
		toggle("offline", "accepted for compatibility: the wrapper never uses the network"),
	})
}

func redactFlags() []cli.Flag {
	list := func(name, usage string) cli.Flag {
		return &cli.StringSliceFlag{Name: name, Usage: usage, EnvVars: variable(name), KeepSpace: true}
	}
	return []cli.Flag{
		list("redact", "also remove text that matches `REGEXP` (repeatable)"),
		list("redact-env", "also remove the value of the variable `NAME` (repeatable)"),
		list("redact-file", "also remove every value in the file at `PATH` (repeatable)"),
	}
}

// commandFromFlags reads the flags that say how to run the command.
func commandFromFlags(c options, argv []string) (guard.Command, error) {
	var failure error
	command := guard.Command{
		Argv:         argv,
		Timeout:      read(c, "timeout", parseTimeout, &failure),
		Stall:        read(c, "stall", cmdline.Duration, &failure),
		Grace:        read(c, "grace", parseWait, &failure),
		Stacks:       c.Bool("stacks"),
		Restarts:     read(c, "restart", parseRestarts, &failure),
		RestartDelay: read(c, "restart-delay", parseWait, &failure),
		PTY:          read(c, "pty", parsePTY, &failure),
		CaptureLines: read(c, "capture-lines", parseLines, &failure),
	}
	named, err := secretsFromFlags(c)
	command.Redact, command.RedactEnv, command.RedactFiles = named.patterns, named.variables, named.files
	return command, cmp.Or(err, failure)
}

// namedSecrets are those that the user asks to have removed.
type namedSecrets struct {
	patterns         []*regexp.Regexp
	variables, files []string
}

func secretsFromFlags(c options) (namedSecrets, error) {
	var named namedSecrets
	for _, names := range c.StringSlice("redact-env") {
		named.variables = append(named.variables, strings.Fields(strings.ReplaceAll(names, ",", " "))...)
	}
	named.files = slices.DeleteFunc(c.StringSlice("redact-file"), func(path string) bool { return path == "" || isOuterWrappersFile(path) })
	for _, pattern := range c.StringSlice("redact") {
		compiled, err := regexp.Compile(pattern)
		if err != nil {
			return named, cmdline.Usagef("--redact: %w", err)
		}
		if pattern != "" {
			named.patterns = append(named.patterns, compiled)
		}
	}
	return named, nil
}

// isOuterWrappersFile reports whether path comes from the variable, and leads
// nowhere from this folder. The outer wrapper has then passed on what is in it.
func isOuterWrappersFile(path string) bool {
	_, err := os.Stat(path)
	return err != nil && guard.Nested() && strings.Contains(os.Getenv(variable("redact-file")[0]), path)
}

// read parses a flag's value, and keeps the first failure. An empty variable counts as unset.
func read[T any](c options, flag string, parse func(string) (T, error), failure *error) (value T) {
	if c.String(flag) == "" {
		return value
	}
	value, err := parse(c.String(flag))
	if err != nil && *failure == nil {
		*failure = cmdline.Usagef("--%s: %w", flag, err)
	}
	return value
}

func parseTimeout(text string) (time.Duration, error) {
	if _, err := strconv.ParseUint(text, 10, 64); err == nil {
		text += "ms"
	}
	return cmdline.Duration(text)
}

// parseWait turns 0 into the shortest wait, since a Command's zero is its default.
func parseWait(text string) (time.Duration, error) {
	wait, err := cmdline.Duration(text)
	return max(wait, time.Nanosecond), err
}

func parseRestarts(text string) (int, error) {
	if text == "always" {
		return guard.RestartAlways, nil
	}
	count, err := strconv.Atoi(text)
	if err != nil || count < 0 {
		return 0, fmt.Errorf("invalid count %q: want a whole number or always", text)
	}
	return count, nil
}

func parsePTY(text string) (guard.PTYMode, error) {
	switch text {
	case "auto":
		return guard.PTYAuto, nil
	case "always":
		return guard.PTYAlways, nil
	case "never":
		return guard.PTYNever, nil
	default:
		return 0, errors.New("invalid value " + strconv.Quote(text) + ": want auto, always or never")
	}
}

func parseLines(text string) (int, error) {
	count, err := strconv.Atoi(text)
	if err != nil || count < 1 || count > mostCaptureLines {
		return 0, fmt.Errorf("invalid count %q: want a whole number from 1 to %d", text, mostCaptureLines)
	}
	return count, nil
}
