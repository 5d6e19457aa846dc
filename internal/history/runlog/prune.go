package runlog

import (
	"cmp"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// The bounds on all projects' files together. The slots have their own.
const (
	maxFiles = 10_000
	// MaxBytes is what they may take unless the user asks for less.
	MaxBytes = 64 << 20
	// Applying them takes a walk over the files, so it is done about once in
	// pruneEvery bytes, and a crash counts for at least bytesPerCrash.
	pruneEvery          = MaxBytes / 8
	bytesPerCrash       = pruneEvery / 128
	bytesPerChangedFile = 150 // in a record
)

// pruneNowAndThen may apply the bounds, after a crash that added so many bytes.
func (l *Log) pruneNowAndThen(added int) {
	if rand.IntN(pruneEvery) < bytesPerCrash+added {
		l.Prune(time.Time{}, MaxBytes)
	}
}

// Prune removes what was last written before a time, and then the oldest files
// beyond the bounds. What says most, the bugs' states and fixes, goes last.
func (l *Log) Prune(before time.Time, maxBytes int64) {
	type file struct {
		path string
		info fs.FileInfo
	}
	var kept []file
	var folders []string
	_ = filepath.WalkDir(l.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == l.keyPath() {
			return nil
		}
		info, err := entry.Info()
		switch {
		case err != nil:
		case info.IsDir():
			folders = append(folders, path)
		case info.ModTime().Before(before):
			os.Remove(path)
		case filepath.Base(filepath.Dir(path)) != "passes":
			kept = append(kept, file{path, info})
		}
		return nil
	})
	rank := func(f file) int {
		if filepath.Base(filepath.Dir(f.path)) == bugsDir {
			return 0
		}
		return 1
	}
	slices.SortFunc(kept, func(a, b file) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), b.info.ModTime().Compare(a.info.ModTime()))
	})
	size := int64(0)
	for i, f := range kept {
		size += f.info.Size()
		if i >= maxFiles || size > maxBytes {
			os.Remove(f.path)
		}
	}
	for _, folder := range slices.Backward(folders) {
		// Only an empty one goes. The folder of failing commands stays until its project
		// has nothing else, since it is what has brief passes noted.
		switch name := filepath.Base(folder); {
		case filepath.Base(filepath.Dir(folder)) == "projects":
			if left, _ := os.ReadDir(folder); len(left) <= 1 {
				os.Remove(filepath.Join(folder, failingDir))
				os.Remove(folder)
			}
		case name != failingDir && name != "passes" && folder != l.dir:
			os.Remove(folder)
		}
	}
}

// Forget removes a bug from every project: its state, its last fix, and its place among a command's open bugs.
func (l *Log) Forget(fingerprint string) {
	projects, _ := os.ReadDir(filepath.Join(l.dir, "projects"))
	for _, p := range projects {
		dir := filepath.Join(l.dir, "projects", p.Name())
		os.Remove(statusPath(dir, fingerprint))
		os.Remove(wordingPath(dir, fingerprint))
		records, _ := os.ReadDir(filepath.Join(dir, failingDir))
		for _, file := range records {
			m := &Memory{project: dir, inputs: &inputs{id: strings.TrimSuffix(file.Name(), ".json")}}
			r := m.readRecord()
			if _, open := r.Open[fingerprint]; open {
				delete(r.Open, fingerprint)
				r.trim()
				m.writeRecord(r)
				m.dropUnneeded()
			}
		}
	}
}
