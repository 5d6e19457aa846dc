// Package userfs creates files and folders so that root leaves nothing in
// another user's folder that this user cannot read or remove, as it otherwise
// would under sudo.
//
// The functions are those of package os, with two differences for root:
//
//   - What they create belongs to the owner of the folder that it is in. Nothing
//     that existed before changes its owner.
//   - They refuse a path on which another user's link leads out of that user's
//     own folders.
//
// Both programs create all their files and folders through this package, apart
// from private ones in the temporary folder.
package userfs

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
)

func isRoot() bool { return os.Geteuid() == 0 }

// OpenFile is [os.OpenFile].
func OpenFile(path string, flag int, perm fs.FileMode) (*os.File, error) {
	if err := CheckLinks(path); err != nil {
		return nil, err
	}
	if isRoot() && flag&os.O_CREATE != 0 {
		// Only O_EXCL proves that the file is one that we made.
		if f, err := os.OpenFile(path, flag|os.O_EXCL, perm); err == nil {
			giveToFolderOwner(f)
			return f, nil
		}
	}
	return os.OpenFile(path, flag, perm)
}

// OpenToRead is [os.Open], and so follows any link. It does not wait for a named
// pipe's writer, and spares package os four system calls for each file or folder.
func OpenToRead(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// WriteFile is [os.WriteFile].
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	f, err := OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, perm)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Close())
}

// CreateTemp is [os.CreateTemp] for a folder that is named.
func CreateTemp(dir, pattern string) (*os.File, error) {
	if err := CheckLinks(dir); err != nil {
		return nil, err
	}
	f, err := os.CreateTemp(dir, pattern)
	if err == nil && isRoot() {
		giveToFolderOwner(f)
	}
	return f, err
}

// Mkdir is [os.Mkdir].
func Mkdir(path string, perm fs.FileMode) error {
	if err := CheckLinks(path); err != nil {
		return err
	}
	if !isRoot() || !belongsToUser(parent(path)) || exists(path) {
		return os.Mkdir(path, perm)
	}
	// The folder gets its name after its owner. Another of our processes could
	// otherwise see it as root's, and leave root's files in it.
	temp := parent(path) + "/.fatal-guard-" + strconv.FormatUint(rand.Uint64(), 36) + ".tmp"
	if os.Mkdir(temp, perm) == nil {
		giveEmptyFolder(temp)
		if os.Rename(temp, path) == nil {
			return nil
		}
		os.Remove(temp)
	}
	return os.Mkdir(path, perm) // for an error that names path
}

// MkdirAll is [os.MkdirAll].
func MkdirAll(path string, perm fs.FileMode) error {
	if !isRoot() {
		return os.MkdirAll(path, perm)
	}
	if above := parent(path); above != path && !exists(above) {
		if err := MkdirAll(above, perm); err != nil {
			return err
		}
	}
	if err := Mkdir(path, perm); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return os.MkdirAll(path, perm) // which fails if path is no folder
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// parent returns path without its last element. Unlike [filepath.Dir] it does
// not resolve "..", whose meaning depends on the links before it.
func parent(path string) string {
	dir, _ := filepath.Split(trimSlashes(path))
	if dir == "" {
		return "."
	}
	return trimSlashes(dir)
}

func trimSlashes(path string) string {
	for len(path) > 1 && path[len(path)-1] == '/' {
		path = path[:len(path)-1]
	}
	return path
}
