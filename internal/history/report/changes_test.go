package report

import (
	"testing"

	"github.com/fatal-guard/fatal-guard/internal/history/runlog"
)

func TestChangedFilesKeepTheirFoldersIfThereIsRoom(t *testing.T) {
	const deep = "services/checkout/src/main/java/shop/"
	for want, files := range map[string][]string{
		"lib/parse.js":                   {"lib/parse.js"},
		"lib/parse.js, test/index.js":    {"lib/parse.js", "test/index.js"},
		"Cart.java, Till.java":           {deep + "Cart.java", deep + "Till.java"},
		"a/mod.rs, Cart.java, b/mod.rs":  {"a/mod.rs", deep + "Cart.java", "b/mod.rs"},
		"a/x, b/y, c/z and 2 more files": {"a/x", "b/y", "c/z", "d/v", "e/w"},
	} {
		if got := After(&runlog.Fix{Files: files}); got != " after a change to "+want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
