package main

import (
	"cmp"
	"reflect"
	"slices"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/fatal-guard/fatal-guard/guard"
)

func TestAFlagsVariableAlwaysGoesThroughTheLibrary(t *testing.T) {
	for _, flag := range wrapFlags() {
		if entry := variable(flag.Names()[0])[0] + "=1"; !maySetFlag(entry) {
			t.Errorf("%s would be disregarded", entry)
		}
	}
}

func TestNoOptionsMeansWhatTheFlagsDefaultsDo(t *testing.T) {
	argv := []string{"make", "--", "-k"}
	plain, _ := commandFromFlags(noOptions{}, argv)
	plain.Grace, plain.RestartDelay = cmp.Or(plain.Grace, guard.DefaultGrace), cmp.Or(plain.RestartDelay, guard.DefaultRestartDelay)
	plain.CaptureLines = cmp.Or(plain.CaptureLines, guard.DefaultCaptureLines)

	var parsed guard.Command
	app := &cli.App{Flags: wrapFlags(), Action: func(c *cli.Context) (err error) {
		parsed, err = commandFromFlags(c, c.Args().Slice())
		return err
	}}
	if err := app.Run(slices.Concat([]string{name, "--"}, argv)); err != nil || !reflect.DeepEqual(plain, parsed) {
		t.Errorf("%v\nwithout the library: %+v\nwith it: %+v", err, plain, parsed)
	}
}
