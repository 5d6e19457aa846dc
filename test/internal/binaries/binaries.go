// Package binaries builds the two programs for tests that run them as users do.
package binaries

import (
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
)

// Build puts both programs in dir. They get the race detector if the test has it.
func Build(dir string) error {
	args := []string{"build", "-o", dir + string(os.PathSeparator)}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	if output, err := exec.Command("go", append(args, "github.com/fatal-guard/fatal-guard/cmd/...")...).CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build the programs: %w\n%s", err, output)
	}
	return nil
}
