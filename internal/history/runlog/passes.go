package runlog

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/fatal-guard/fatal-guard/internal/base/digest"
	"github.com/fatal-guard/fatal-guard/internal/base/project"
	"github.com/fatal-guard/fatal-guard/internal/base/userfs"
	"github.com/fatal-guard/fatal-guard/internal/history/worktree"
)

// Every pass is written, so it must cost next to nothing: one small file is read
// and overwritten, with no lock, no rename and no JSON. Commands share a fixed
// number of such slots, which bounds them. A slot is
//
//	fatal-guard passes 1 COMMAND CHECKSUM LENGTH
//	run STARTED ENDED COMMIT SETTINGS IN-CI      oldest first; the rest is of the last one
//	program DIGEST
//	env NAME DIGEST
//	line DIGEST
//	file DIGEST "PATH"                           if the run lasted long enough for a glance
//	untracked DIGEST "PATH"
//
// The checksum tells a slot that two wrappers wrote at once, which is taken for empty.

const (
	slotDigits  = 3 // of a command's id, so there are 4,096 slots
	slotHeader  = "fatal-guard passes 1 "
	maxSlot     = 64 << 10
	maxPasses   = 24
	maxErrLines = 100
)

// pass is a run that succeeded.
type pass struct {
	worktree.Moment
	settings string // their sum
	inCI     bool
}

// passes is what a slot holds.
type passes struct {
	runs []pass
	// details holds the lines about the last run, which only a crash needs to read.
	details string
}

func (m *Memory) slotPath() string { return filepath.Join(m.log.dir, "passes", m.id[:slotDigits]) }

// slotBody returns what follows a slot's first line, or "" if it is damaged or another command's.
func slotBody(slot, id string) string {
	head, body, _ := strings.Cut(slot, "\n")
	sum, length, _ := strings.Cut(strings.TrimPrefix(head, slotHeader+id+" "), " ")
	size, err := strconv.Atoi(length)
	if err != nil || size < 0 || size > len(body) || digest.FNV(body[:size]) != sum {
		return ""
	}
	return body[:size]
}

func readPasses(path, id string) passes {
	p := passes{details: slotBody(readSmall(path, maxSlot), id)}
	for strings.HasPrefix(p.details, "run ") {
		var line string
		line, p.details, _ = strings.Cut(p.details, "\n")
		if fields := strings.Split(line, " "); len(fields) == 6 {
			p.runs = append(p.runs, pass{worktree.Moment{Started: moment(fields[1]), Ended: moment(fields[2]), Commit: fields[3]}, fields[4], fields[5] == "true"})
		}
	}
	return p
}

func nanoseconds(t time.Time) string { return strconv.FormatInt(t.UnixNano(), 10) }

// moment reads what nanoseconds wrote.
func moment(text string) time.Time {
	n, _ := strconv.ParseInt(text, 10, 64)
	return time.Unix(0, n)
}

func (p passes) last() (pass, bool) {
	if len(p.runs) == 0 {
		return pass{}, false
	}
	return p.runs[len(p.runs)-1], true
}

// lastSettings returns those of the last pass.
func (p passes) lastSettings() settings {
	s := settings{Env: map[string]string{}}
	for line := range strings.Lines(p.details) {
		switch fields := strings.Fields(line); {
		case len(fields) == 3 && fields[0] == "env":
			s.Env[fields[1]] = fields[2]
		case len(fields) == 2 && fields[0] == "program":
			s.Program = fields[1]
		}
	}
	return s
}

// lastFiles returns those that the last pass was seen to have.
func (p passes) lastFiles() worktree.Files {
	files := worktree.Files{}
	for line := range strings.SplitSeq(p.details, "\n") {
		if fields := strings.SplitN(line, " ", 3); len(fields) == 3 && (fields[0] == "file" || fields[0] == "untracked") {
			path, _ := strconv.Unquote(fields[2])
			files[path] = worktree.File{Digest: fields[1], Untracked: fields[0] == "untracked"}
		}
	}
	return files
}

// details returns the lines from which lastSettings reads s.
func (s settings) details() string {
	lines := append(make([]string, 0, 1+len(s.Env)), "program "+s.Program+"\n")
	for name, value := range s.Env {
		lines = append(lines, "env "+name+" "+value+"\n")
	}
	return strings.Join(lines, "")
}

// addPass writes the command's slot with one more pass.
func (m *Memory) addPass(run Run, output []string) {
	added := "run " + nanoseconds(run.Started) + " " + nanoseconds(run.Ended) + " " + project.Commit(m.root) + " " + m.sum + " " + strconv.FormatBool(m.settings.inCI()) + "\n"
	var seen strings.Builder
	for _, line := range errorLines(output) {
		seen.WriteString("line " + m.lineDigest(line) + "\n")
	}
	if files := m.glanced.Load(); files != nil {
		for path, file := range *files {
			kind, digest := "file ", file.Digest
			if file.Untracked {
				kind = "untracked "
			}
			if digest != "" { // which stands for a deleted file
				digest = m.key.digest(digest)
			}
			if seen.Len() < maxSlot/4 {
				seen.WriteString(kind + digest + " " + strconv.Quote(path) + "\n")
			}
		}
	}
	file, err := userfs.OpenFile(m.slotPath(), os.O_RDWR|os.O_CREATE|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return
	}
	defer file.Close()
	earlier := slotBody(readUpTo(file, maxSlot), m.id)
	earlier = earlier[:strings.Index(earlier, "\nprogram ")+1]
	for range strings.Count(earlier, "\n") + 1 - maxPasses {
		_, earlier, _ = strings.Cut(earlier, "\n")
	}
	body := earlier + added + m.details + seen.String()
	_, _ = file.WriteAt([]byte(slotHeader+m.id+" "+digest.FNV(body)+" "+strconv.Itoa(len(body))+"\n"+body), 0)
}
