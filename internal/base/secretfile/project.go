// Package secretfile reads the files that hold a command's secrets: the .env
// files of its project, and those that the user names.
package secretfile

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/project"
	"github.com/fatal-guard/fatal-guard/internal/base/strs"
	"github.com/fatal-guard/fatal-guard/internal/base/textfile"
	"github.com/fatal-guard/fatal-guard/internal/base/userfs"
)

// These bound what a crash waits for in a project of any size.
const (
	maxEnvFileBytes = 256 << 10
	maxEnvFiles     = 64
	maxSubfolders   = 64
	maxDepth        = 2 // reaches apps/web/.env
	maxEntries      = 4096
)

// ProjectEnv returns, as NAME=value, the variables of the .env* and *.env files
// that a program run in the absolute folder dir may have loaded: those from dir
// up to the top of its project and, in a git work tree, a little below dir.
// It reads only small regular files, and follows no link out of the project.
func ProjectEnv(dir string) []string {
	if !filepath.IsAbs(dir) {
		return nil
	}
	dir = filepath.Clean(dir)
	root := project.Root(dir)
	files, below := listFolder(dir)
	for above := dir; above != root; {
		above = filepath.Dir(above)
		more, _ := listFolder(above)
		files = append(files, more...)
	}
	// Without git, the folders below may be unrelated, as those of a home are.
	if _, err := os.Lstat(filepath.Join(root, ".git")); err == nil {
		files = append(files, envFilesBelow(below)...)
	}
	var variables []string
	for _, file := range files[:min(len(files), maxEnvFiles)] {
		variables = append(variables, parseEnv(readInside(root, file))...)
	}
	return variables
}

func envFilesBelow(folders []string) (files []string) {
	room := maxSubfolders
	for range maxDepth {
		var next []string
		for _, folder := range folders[:min(len(folders), room)] {
			more, below := listFolder(folder)
			files, next = append(files, more...), append(next, below...)
			room--
		}
		folders = next
	}
	return files
}

// listFolder returns the env files in dir, and the folders in it that may hold the project's code.
func listFolder(dir string) (files, folders []string) {
	files = []string{filepath.Join(dir, ".env")} // also in a folder that is too large to list
	folder, err := userfs.OpenToRead(dir)
	if err != nil {
		return files, nil
	}
	defer folder.Close()
	entries, _ := folder.ReadDir(maxEntries) // what could be read is still of use
	if len(entries) < maxEntries {
		files = nil
	}
	for _, entry := range entries {
		switch name := entry.Name(); {
		case !entry.IsDir() && isEnvFile(name):
			files = append(files, filepath.Join(dir, name))
		case entry.IsDir() && name[0] != '.' && !strs.InList(" node_modules vendor target venv __pycache__ ", name):
			folders = append(folders, filepath.Join(dir, name))
		}
	}
	slices.Sort(files)
	slices.Sort(folders)
	return files, folders
}

// isEnvFile leaves out templates, which no program loads and whose values are everyday words.
func isEnvFile(name string) bool {
	return (strings.HasPrefix(name, ".env") || strings.HasSuffix(name, ".env")) && !strs.ContainsAny(name, "example", "sample", "template")
}

// readInside returns the text of a small file within root, or "".
func readInside(root, file string) string {
	file, err := filepath.EvalSymlinks(file)
	if err != nil {
		return ""
	}
	root, _ = filepath.EvalSymlinks(root)
	if relative, err := filepath.Rel(root, file); err != nil || !filepath.IsLocal(relative) {
		return ""
	}
	if info, err := os.Stat(file); err != nil || info.Size() > maxEnvFileBytes {
		return ""
	}
	text, _ := textfile.Read(file) // a file that cannot be read was not loaded either
	return string(text)
}
