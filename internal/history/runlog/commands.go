package runlog

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/internal/base/userfs"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// A fix can be a command, such as `npm install yaml`. So while a command of the
// project is failing, the others that pass are listed, one a line:
//
//	STARTED ENDED COMMAND

const (
	// listingPeriod is how long after a failure the project's passes are listed.
	listingPeriod     = 24 * time.Hour
	maxCommandsBytes  = 64 << 10
	maxListedCommands = 10
)

func (m *Memory) commandsPath() string { return filepath.Join(m.project, "commands") }

func (m *Memory) commandLine(run Run) string {
	const longest = 300
	return plaintext.Head(plaintext.OneLine(tombstone.JoinCommand(run.Redactor().Argv(m.command.Argv))), longest)
}

// noteCommand lists a pass if another command of the project is failing.
func (m *Memory) noteCommand(run Run, failing fs.FileInfo) {
	if run.Ended.Sub(failing.ModTime()) > listingPeriod {
		return
	}
	// A failure makes the file, and the pass of the last failing command removes it.
	file, err := userfs.OpenFile(m.commandsPath(), os.O_WRONLY|os.O_APPEND|syscall.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > maxCommandsBytes {
		_ = file.Truncate(0)
	}
	_, _ = fmt.Fprintf(file, "%d %d %s\n", run.Started.UnixNano(), run.Ended.UnixNano(), m.commandLine(run))
}

// startListingCommands has the project's passes listed from now on.
func (m *Memory) startListingCommands() {
	if file, err := userfs.OpenFile(m.commandsPath(), os.O_WRONLY|os.O_CREATE|syscall.O_NONBLOCK, 0o600); err == nil {
		file.Close()
	}
}

// commandsBetween returns the last commands that began and passed within a span, each once.
func (m *Memory) commandsBetween(from, to time.Time) []string {
	var commands []string
	for line := range strings.Lines(readSmall(m.commandsPath(), 2*maxCommandsBytes)) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3)
		if len(fields) == 3 && moment(fields[0]).After(from) && moment(fields[1]).Before(to) {
			commands = append(slices.DeleteFunc(commands, func(c string) bool { return c == fields[2] }), fields[2])
		}
	}
	return commands[max(len(commands)-maxListedCommands, 0):]
}
