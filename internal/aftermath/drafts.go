package aftermath

import (
	"errors"

	"github.com/fatal-guard/fatal-guard/tombstone"
)

func (in *incident) draft() {
	if in.ToDraft {
		in.warn("cannot write the draft", errors.ErrUnsupported)
	}
}

// KnownFix finds nothing until there is a queue of drafts to look in.
func KnownFix(*tombstone.Tombstone, string) (text, path string) { return "", "" }
