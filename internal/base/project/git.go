package project

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/userfs"
)

// Commit returns the commit that is checked out at or above dir, or "". It
// reads the repository's files, because containers have no git and a crash
// should not wait for one.
func Commit(dir string) string {
	gitDir := GitDir(dir)
	if gitDir == "" {
		return ""
	}
	shared := commonDir(gitDir)
	target := firstLine(filepath.Join(gitDir, "HEAD"))
	inTables := target == "ref: refs/heads/.invalid" // which keeps older gits out
	if inTables {
		target = tableRef(gitDir, "HEAD")
	}
	const mostSymbolicRefs = 5 // as in git
	for range mostSymbolicRefs {
		ref, symbolic := strings.CutPrefix(target, "ref: ")
		if !symbolic || !filepath.IsLocal(ref) {
			break
		}
		if inTables {
			target = tableRef(shared, ref)
			continue
		}
		target = firstLine(filepath.Join(shared, ref))
		if target == "" {
			target = packedRef(filepath.Join(shared, "packed-refs"), ref)
		}
	}
	if len(target) != 40 && len(target) != 64 || strings.Trim(target, "0123456789abcdef") != "" {
		return ""
	}
	return target
}

// GitDir returns the folder of the repository whose work tree holds dir, or "".
func GitDir(dir string) string {
	root := Root(dir)
	path := filepath.Join(root, ".git")
	info, err := os.Stat(path)
	if err != nil || !filepath.IsAbs(root) {
		return ""
	}
	if info.IsDir() {
		return path
	}
	if target, ok := strings.CutPrefix(firstLine(path), "gitdir: "); ok { // a worktree or submodule
		return resolve(root, target)
	}
	return ""
}

// commonDir returns where the branches and the configuration are: a worktree has only its HEAD to itself.
func commonDir(gitDir string) string {
	return resolve(gitDir, firstLine(filepath.Join(gitDir, "commondir")))
}

func resolve(base, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}

func packedRef(path, ref string) string {
	suffix := " " + ref
	return strings.TrimSuffix(findLine(path, func(line string) bool { return strings.HasSuffix(line, suffix) }), suffix)
}

func firstLine(path string) string {
	return findLine(path, func(string) bool { return true })
}

// openRegular returns nil unless path is a regular file that can be read.
func openRegular(path string) *os.File {
	// Opening a named pipe would hang the wrapper.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, _ := userfs.OpenToRead(path)
	return file
}

// findLine returns the first line of a file that is wanted, or "".
func findLine(path string, wanted func(string) bool) string {
	file := openRegular(path)
	if file == nil {
		return ""
	}
	defer file.Close()
	for lines := bufio.NewScanner(file); lines.Scan(); {
		if line := lines.Text(); wanted(line) {
			return line
		}
	}
	return ""
}
