package worktree

import (
	"io/fs"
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

// mayReadUnasked is false, since a command here cannot replace or remove a file that we have open.
func mayReadUnasked(fs.FileInfo) bool { return false }

// StaysMounted is true, since the wrapper does not leave its working folder here.
func StaysMounted(fs.FileInfo) bool { return true }
