//go:build unix

package origin

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/fatal-guard/fatal-guard/tombstone"
)

func TestPipesAndLinksAreNotRead(t *testing.T) {
	top, outside := write(t, map[string]string{"a.py": "plumcode()"}), write(t, map[string]string{"b.py": "plumlinked()"})
	pipe := filepath.Join(top, "pipe.py")
	if err := errors.Join(syscall.Mkfifo(pipe, 0o700), os.Symlink(outside, filepath.Join(top, "lib")), os.Symlink("/dev/zero", filepath.Join(top, "zero.py"))); err != nil {
		t.Fatal(err)
	}
	crash := crashIn(t, top)
	crash.Argv, crash.Frames = []string{pipe}, []tombstone.Frame{{File: "pipe.py"}, {File: "zero.py"}}
	checkCode(t, crash, "plumcode", "plumlinked")
}
