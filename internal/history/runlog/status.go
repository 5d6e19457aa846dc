package runlog

import (
	"path/filepath"
	"time"

	"github.com/fatal-guard/fatal-guard/internal/base/digest"
	"github.com/fatal-guard/fatal-guard/internal/base/project"
)

// State is where a bug stands in a project.
type State string

// The states.
const (
	Open      State = "open"
	Fixed     State = "fixed"     // a command that showed it has passed since
	Regressed State = "regressed" // it was fixed, and came back
	Flaky     State = "flaky"     // a command passed and failed on the same files and settings
)

// Status is what a project's runs say of one bug.
type Status struct {
	header
	State State     `json:"state"`
	Since time.Time `json:"since"` // the end of the run that last bore on it
	// Failed and Runs are the evidence that it is flaky.
	Failed int `json:"failed,omitempty"`
	Runs   int `json:"runs,omitempty"`
	// TurnedOnce says that the failures all came before the passes, or all after them. One
	// change that the wrapper cannot see, such as to a service, would look just the same.
	TurnedOnce bool `json:"turned_once,omitempty"`
	LastFix    *Fix `json:"last_fix,omitempty"`
}

// Fix is what changed between a bug's last failure and the pass that followed.
type Fix struct {
	Timestamp time.Time `json:"timestamp"`
	Files     []string  `json:"files,omitempty"`
	MoreFiles int       `json:"more_files,omitempty"` // than Files has room for
	Env       []string  `json:"env,omitempty"`
	Program   bool      `json:"program,omitempty"`
	Commands  []string  `json:"commands,omitempty"` // that passed in between
	Commits   []string  `json:"commits,omitempty"`
	Added     int       `json:"added,omitempty"` // lines
	Removed   int       `json:"removed,omitempty"`
	Diff      string    `json:"diff,omitempty"`
	// Command is the one that failed and then passed, and Crash the id of that failure.
	Command string `json:"command"`
	Crash   string `json:"crash,omitempty"`
}

const bugsDir = "bugs"

func statusPath(projectDir, fingerprint string) string {
	return filepath.Join(projectDir, bugsDir, digest.FNV(fingerprint)+".json")
}

// Status returns what is known of a bug in the project whose top folder is root,
// as [project.PhysicalRoot] gives it.
func (l *Log) Status(root, fingerprint string) Status {
	var s Status
	if !readJSON(statusPath(l.projectDir(root), fingerprint), &s) {
		return Status{header: header{formatVersion}, State: Open}
	}
	return s
}

func (m *Memory) setStatus(fingerprint string, s Status) {
	writeJSON(statusPath(m.project, fingerprint), s)
}

// StatusOf is Status for the project that holds the folder dir.
func (l *Log) StatusOf(dir, fingerprint string) Status {
	return l.Status(project.PhysicalRoot(dir), fingerprint)
}
