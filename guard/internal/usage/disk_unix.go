//go:build unix

package usage

import "golang.org/x/sys/unix"

// diskAt returns the writable file system that holds path.
func diskAt(path string) (disk, bool) {
	var file unix.Stat_t
	var system unix.Statfs_t
	if unix.Stat(path, &file) != nil || unix.Statfs(path, &system) != nil {
		return disk{}, false
	}
	return newDisk(&file, &system)
}

// diskOf returns the file system behind a descriptor of a regular file.
func diskOf(fd int) (disk, bool) {
	var file unix.Stat_t
	var system unix.Statfs_t
	if unix.Fstat(fd, &file) != nil || file.Mode&unix.S_IFMT != unix.S_IFREG || unix.Fstatfs(fd, &system) != nil {
		return disk{}, false
	}
	return newDisk(&file, &system)
}

func newDisk(file *unix.Stat_t, system *unix.Statfs_t) (disk, bool) {
	const readOnly = 1 // ST_RDONLY and MNT_RDONLY: an image is always full
	block := uint64(system.Bsize)
	return disk{
		id:   file.Dev,
		size: system.Blocks * block, free: system.Bavail * block,
		inodes: system.Files, freeInodes: system.Ffree,
	}, system.Flags&readOnly == 0
}
