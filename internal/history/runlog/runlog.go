// Package runlog remembers how each command's runs ended, passes included. From
// that it tells what changed before a crash, whether a bug is flaky, and what
// changed before it went away. Its folder in the store holds:
//
//	key                              for the digests
//	passes/<slot>                    a command's latest passes
//	projects/<project>/failing/      the record of each command that failed last
//	projects/<project>/passing/      the same for those that have passed since
//	projects/<project>/bugs/         the state and last fix of each bug that is not just open, and the words given to `fix`
//	projects/<project>/copies/       uncommitted files as they were at a failure
//	projects/<project>/commands      what passed while something else was failing
//	projects/<project>/locks/        for the records
//	projects/<project>/latest        the id of its latest crash
//
// All of it is advice. Whatever cannot be read, written or locked in time is left
// out, and nothing is said in its place.
package runlog

import (
	"context"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/fatal-guard/fatal-guard/internal/base/atomicfile"
	"github.com/fatal-guard/fatal-guard/internal/base/digest"
	"github.com/fatal-guard/fatal-guard/internal/base/filelock"
	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/internal/base/project"
	"github.com/fatal-guard/fatal-guard/internal/base/userfs"
	"github.com/fatal-guard/fatal-guard/internal/history/worktree"
	"github.com/fatal-guard/fatal-guard/tombstone/redact"
)

const (
	folderName    = "runs"
	formatVersion = 1
)

// treeTimeout bounds all that one run's end waits for git and the work tree.
const treeTimeout = 1500 * time.Millisecond

// Log is the memory of runs in one store.
type Log struct {
	storeDir string
	dir      string
}

// In returns the log of the store in storeDir. Nothing is made until a run is noted.
func In(storeDir string) *Log { return &Log{storeDir, filepath.Join(storeDir, folderName)} }

// Command is a command line in a folder. Its runs are compared with one another.
type Command struct {
	Argv []string
	Env  []string
	Dir  string // absolute, and through no symbolic link
	// Stdin is what it reads, if that is known.
	Stdin fs.FileInfo
	// Piped says that another program writes its input, so no two of its runs are known to be alike.
	Piped bool
	Limits
	// Writes lists the files that the wrapper writes for it, which are no change to its project.
	Writes []string
}

// Limits are the times after which the wrapper ends a command, or zero.
type Limits struct{ Timeout, Stall time.Duration }

// Run is one run of a command.
type Run struct {
	Started, Ended time.Time
	// Redactor returns what removes the run's secrets. It is called only if text is to be kept.
	Redactor func() *redact.Redactor
}

// redacted returns each text as one line without secrets.
func (r Run) redacted(texts []string) []string {
	var lines []string
	for _, text := range texts {
		lines = append(lines, plaintext.Head(r.Redactor().Text(plaintext.OneLine(text)), 500))
	}
	return lines
}

// listed returns the first files of a change, and how many more there are.
func (r Run) listed(files []string) (first []string, more int) {
	first = r.redacted(files[:min(len(files), maxListedFiles)])
	return first, len(files) - len(first)
}

// Memory is what the log knows of one command. It is for one goroutine at a time.
type Memory struct {
	log     *Log
	command Command
	root    string // of the project
	project string // its folder in the log

	dirInfo    fs.FileInfo // of the command's folder, or nil
	dirChanged time.Time   // when a file was last added to or removed from the command's folder, before it ran

	*inputs // of the run that has ended; nil until identify has found them
	passes  passes

	ended         atomic.Bool                    // the first run has
	glanced       atomic.Pointer[worktree.Files] // during that run, and still to be keyed
	earlyInputs   func() *inputs
	earlySnapshot pendingSnapshot
}

// Of returns the memory of a command that is about to run.
func (l *Log) Of(command Command) *Memory {
	root := project.Root(command.Dir)
	m := &Memory{log: l, command: command, root: root, project: l.projectDir(root)}
	if info, err := os.Stat(command.Dir); err == nil {
		m.dirInfo, m.dirChanged = info, worktree.ChangeTime(info)
	}
	m.readAhead()
	return m
}

func (l *Log) projectDir(root string) string {
	return filepath.Join(l.dir, "projects", digest.FNV(root))
}

// load reads the command's passes, and reports whether there is a key.
func (m *Memory) load() bool {
	if !m.identify() {
		return false
	}
	m.passes = readPasses(m.slotPath(), m.id)
	return true
}

// absolute returns a path that the command was given as one from the root.
func (c Command) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.Dir, path)
}

// tree returns the project's work tree.
func (m *Memory) tree() worktree.Tree {
	var streams []fs.FileInfo
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil && info.Mode().IsRegular() {
			streams = append(streams, info)
		}
	}
	writes := []string{project.Physical(m.log.storeDir)}
	for _, path := range m.command.Writes {
		writes = append(writes, project.Physical(m.command.absolute(path)))
	}
	const separator = string(filepath.Separator)
	ours := func(path string, info fs.FileInfo) bool {
		inProject := strings.TrimPrefix(path, m.root) + separator
		return strings.Contains(inProject, separator+".misakanet"+separator) || strings.Contains(inProject, separator+"lessons"+separator+"drafts"+separator) ||
			slices.ContainsFunc(writes, func(ours string) bool { return project.Holds(ours, path) }) ||
			info != nil && slices.ContainsFunc(streams, func(stream fs.FileInfo) bool { return os.SameFile(stream, info) })
	}
	return worktree.Tree{Root: m.root, Digest: m.key.digest, Ours: ours}
}

func (m *Memory) copies(run Run) worktree.Copies {
	return worktree.Copies{Dir: filepath.Join(m.project, "copies"), Redact: func(text string) string { return run.Redactor().Text(text) }}
}

// lock takes the command's lock, waiting until ctx ends. Commands share 256 locks, so those
// that make -j runs seldom meet. What they share of the project is replaced whole.
func (m *Memory) lock(ctx context.Context) (release func(), err error) {
	dir := filepath.Join(m.project, "locks")
	if err := userfs.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return filelock.Acquire(ctx, filepath.Join(dir, m.id[:2]), 0o600)
}

// header begins each JSON file of the log.
type header struct {
	Version int `json:"version"`
}

// readJSON reports whether the file at path is there, whole, and in our format.
func readJSON(path string, value any) bool {
	data, err := os.ReadFile(path)
	var h header
	return err == nil && json.Unmarshal(data, &h) == nil && h.Version == formatVersion && json.Unmarshal(data, value) == nil
}

func writeJSON(path string, value any) bool {
	data, err := json.Marshal(value)
	return err == nil && userfs.MkdirAll(filepath.Dir(path), 0o700) == nil && atomicfile.Write(path, data) == nil
}

// readSmall returns at most limit bytes of a file, or "".
func readSmall(path string, limit int) string {
	file, err := userfs.OpenToRead(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	return readUpTo(file, limit)
}

// readUpTo reads a file into a buffer of its size, since growing one touches more pages.
func readUpTo(file *os.File, limit int) string {
	info, err := file.Stat()
	if err != nil {
		return ""
	}
	data := make([]byte, min(info.Size(), int64(limit)))
	n, _ := io.ReadFull(file, data)
	return string(data[:n])
}
