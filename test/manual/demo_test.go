//go:build unix

package manual

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

func TestTheDemoTellsItsStory(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip(err)
	}
	must(t, build())
	// None of the user's own settings may get a crash from the demo.
	outside := t.TempDir()
	output := run(t, []string{
		"XDG_STATE_HOME=" + outside, "FATAL_GUARD_DIR=" + outside, "FATAL_CRASH_OUT=" + outside + "/crash.json", "FATAL_GUARD_QUIET=1",
		"FATAL_HANDLER=tombstone2draft", "FATAL_GUARD_DRAFTS_DIR=" + outside, "GIT_DIR=" + outside,
	}, "sh", filepath.Join(root, "examples/demo/run.sh"), bin)

	story := []string{
		`average price: 0`,
		`divide by zero at main\.go:17; changed since it passed .*: main\.go`,
		`wrote lessons/drafts/`,
		`regressed.*known fix: Return 0 for an empty cart\.`,
		`timed out`,
	}
	if runtime.GOOS == "linux" {
		story = append(story, `blocked in main\.waitForStock at main\.go:22`)
	}
	rest := output
	for _, part := range story {
		at := regexp.MustCompile(part).FindStringIndex(rest)
		if at == nil {
			t.Fatalf("%q does not come next in:\n%s", part, output)
		}
		rest = rest[at[1]:]
	}
	if !strings.Contains(rest, "regressed") {
		t.Errorf("the list lacks the bug's state:\n%s", rest)
	}
	if left, err := os.ReadDir(outside); err != nil || len(left) > 0 {
		t.Errorf("the demo left %v outside its folder (%v)", left, err)
	}
}
