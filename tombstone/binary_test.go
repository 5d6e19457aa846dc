//go:build unix

package tombstone

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestTheWrappersTombstonesFitTheSchema(t *testing.T) {
	wrapper := filepath.Join(t.TempDir(), "fatal-guard")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", wrapper, "../cmd/fatal-guard").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	schema := publishedSchema(t)
	for cause, args := range map[Cause][]string{
		CauseExit:    {"sh", "-c", `printf %s "$0" >&2; exit 1`, nodeCrash},
		CauseSignal:  {"sh", "-c", "kill -KILL $$"},
		CauseStart:   {"./missing"},
		CauseTimeout: {"--timeout", "50ms", "sleep", "60"},
		CauseStall:   {"--stall", "50ms", "sleep", "60"},
	} {
		dir := t.TempDir()
		cmd := exec.Command(wrapper, append([]string{"--tombstone-out", "full.json"}, args...)...)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
		printed, _ := cmd.CombinedOutput()
		full, err := os.ReadFile(filepath.Join(dir, "full.json"))
		if err != nil {
			t.Fatalf("%s: %v\n%s", cause, err, printed)
		}
		printed = bytes.TrimSpace(printed)
		for _, data := range [][]byte{full, printed[bytes.LastIndexByte(printed, '\n')+1:]} {
			if err := schema.Validate(parse(t, data)); err != nil {
				t.Errorf("%s: %v\n%s", cause, err, data)
			}
			if stone, err := Decode(data); err != nil || stone.Cause != cause {
				t.Errorf("%s: %v\n%s", cause, err, data)
			}
		}
	}
}
