//go:build unix

package worktree

import "golang.org/x/sys/unix"

// openLookup returns what gives the stamp of a file by its path from root. That is most of
// a snapshot's time, so unlike [os.Lstat] it neither walks to the root nor allocates a result.
func openLookup(root string) (lookup func(path string) (stamp, bool), done func(), err error) {
	dir, err := unix.Open(root, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	lookup = func(path string) (stamp, bool) {
		var s unix.Stat_t
		err := unix.Fstatat(dir, path, &s, unix.AT_SYMLINK_NOFOLLOW)
		return stamp{modified: s.Mtim.Nano(), changed: s.Ctim.Nano(), size: s.Size, isDir: s.Mode&unix.S_IFMT == unix.S_IFDIR}, err == nil
	}
	return lookup, func() { unix.Close(dir) }, err
}
