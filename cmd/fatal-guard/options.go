package main

import (
	"os"
	"slices"
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/runenv"
)

// options gives each flag's value by its name, as a *cli.Context does.
type options interface {
	String(name string) string
	Bool(name string) bool
	StringSlice(name string) []string
}

// noOptions leaves every flag empty, which means its default.
type noOptions struct{}

func (noOptions) String(string) string        { return "" }
func (noOptions) Bool(string) bool            { return false }
func (noOptions) StringSlice(string) []string { return nil }

// plainCommand returns the command of `fatal-guard -- COMMAND`, if no variable may
// set a flag. There is nothing to parse then, and the library would take a
// twelfth of a short run to find that out.
func plainCommand(args []string) (argv []string, isPlain bool) {
	if len(args) < 3 || args[1] != "--" || slices.ContainsFunc(os.Environ(), maySetFlag) {
		return nil, false
	}
	return args[2:], true
}

func maySetFlag(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	// Windows disregards the case of a name.
	isOurs := len(name) > len(variablePrefix) && strings.EqualFold(name[:len(variablePrefix)], variablePrefix)
	return isOurs && name != variablePrefix+"DIR" && name != runenv.Variable
}
