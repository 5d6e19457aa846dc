package worktree

import (
	"os"
	"path/filepath"
)

// openLookup returns what gives the stamp of a file by its path from root.
func openLookup(root string) (lookup func(path string) (stamp, bool), done func(), err error) {
	lookup = func(path string) (stamp, bool) {
		info, err := os.Lstat(filepath.Join(root, path))
		if err != nil {
			return stamp{}, false
		}
		return stamp{modified: info.ModTime().UnixNano(), changed: ChangeTime(info).UnixNano(), size: info.Size(), isDir: info.IsDir()}, true
	}
	return lookup, func() {}, nil
}
