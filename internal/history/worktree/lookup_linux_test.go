package worktree

import (
	"os"
	"testing"
)

func TestOnlyAFileSystemThatIsInUseStaysMounted(t *testing.T) {
	for path, want := range map[string]bool{t.TempDir(): true, "/": true, "/proc": false} {
		if info, err := os.Stat(path); err != nil || StaysMounted(info) != want {
			t.Errorf("%s: %v, want %t", path, err, want)
		}
	}
}
