package runlog

import (
	"path/filepath"

	"github.com/fatal-guard/fatal-guard/internal/base/digest"
	"github.com/fatal-guard/fatal-guard/internal/base/project"
)

// Wording is what `fix` last wrote in a bug's lesson. It tells those words from
// anyone else's, which the next `fix` must not replace.
type Wording struct {
	header
	Solution string `json:"solution"`
	Cause    string `json:"cause,omitempty"`
}

func wordingPath(projectDir, fingerprint string) string {
	return filepath.Join(projectDir, bugsDir, digest.FNV(fingerprint)+".words.json")
}

// Wording returns that of a bug in the project that holds the folder dir. It is empty if there is none.
func (l *Log) Wording(dir, fingerprint string) Wording {
	var w Wording
	if !readJSON(wordingPath(l.projectDir(project.PhysicalRoot(dir)), fingerprint), &w) {
		return Wording{}
	}
	return w
}

// SetWording stores what [Log.Wording] returns.
func (l *Log) SetWording(dir, fingerprint string, w Wording) {
	w.Version = formatVersion
	writeJSON(wordingPath(l.projectDir(project.PhysicalRoot(dir)), fingerprint), w)
}
