package delivery

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/fatal-guard/fatal-guard/internal/base/project"
	"github.com/fatal-guard/fatal-guard/internal/base/startup"
	"github.com/fatal-guard/fatal-guard/internal/history/report"
	"github.com/fatal-guard/fatal-guard/internal/history/runlog"
	"github.com/fatal-guard/fatal-guard/tombstone/store"
)

// Remember returns the memory of a command that is about to run in the working
// folder, or nil if there is no store. It reads no file yet.
func Remember(argv []string, limits runlog.Limits, out *Destination, draftsDir string) *runlog.Memory {
	storeDir, err := store.DefaultDir()
	dir, dirErr := os.Getwd()
	if err != nil || dirErr != nil || len(argv) == 0 {
		return nil
	}
	writes := []string{os.Getenv("FATAL_CRASH_OUT"), draftsDir}
	if out != nil {
		writes = append(writes, out.path)
	}
	writes = slices.DeleteFunc(writes, func(path string) bool { return path == "" || filepath.Clean(path) == "." })
	stdin, _ := os.Stdin.Stat()
	return runlog.In(absolute(storeDir)).Of(runlog.Command{
		Argv: argv, Env: startup.Environ(), Dir: project.Physical(dir), Stdin: stdin, Piped: isFed(stdin), Limits: limits, Writes: writes,
	})
}

// remember notes the crash, and adds to its tombstone what changed since the last pass.
func (in *incident) remember(adopted bool) {
	if in.Memory == nil {
		return
	}
	t := in.crash.Tombstone
	since, dirty := in.Memory.Failed(in.Run, t)
	if adopted { // It is stored already, and says what changed for the inner command.
		return
	}
	t.SincePass = since
	if t.Context != nil {
		t.Context.GitDirty = dirty
	}
}

// HandlePass notes a pass. If the command had failed before, it removes that crash's
// file, and tells a terminal what the bug went away after.
func HandlePass(o Options, output func() []string) {
	if o.Memory == nil {
		return
	}
	recovery := o.Memory.Passed(o.Run, output)
	if recovery == nil {
		return
	}
	removeCrashFile(recovery.Crash)
	o.Stderr = cmp.Or(o.Stderr, os.Stderr)
	if style := report.StyleFor(o.Stderr); style.Terminal && !o.Quiet && recovery.Fix != nil {
		(&incident{Options: o}).print(report.WentAway(style, recovery))
	}
}
