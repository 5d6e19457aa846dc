//go:build unix

package worktree

import (
	"io/fs"
	"os"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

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

// mayReadUnasked reports whether the files that an index names may be read without git's
// consent to the repository, and while a command runs. Git refuses one that is another user's.
func mayReadUnasked(index fs.FileInfo) bool {
	return int(index.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
}

// StaysMounted reports whether a folder is on a file system that is in use whatever
// the command does. While we look at files on any other, it could not unmount it.
func StaysMounted(folder fs.FileInfo) bool {
	home, _ := os.UserHomeDir()
	return slices.ContainsFunc([]string{"/", home, os.TempDir(), "/proc/" + strconv.Itoa(os.Getppid()) + "/cwd"}, func(path string) bool {
		used, err := os.Stat(path)
		return err == nil && used.Sys().(*syscall.Stat_t).Dev == folder.Sys().(*syscall.Stat_t).Dev
	})
}
