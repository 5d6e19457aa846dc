package runlog

import (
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
//	STARTED ENDED COMMAND<tab>ID
//
// The id, which earlier releases left out, is of the command line and its variables.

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
	info, err := os.Stat(m.commandsPath())
	if err != nil {
		return
	}
	flags := os.O_WRONLY | os.O_APPEND | syscall.O_NONBLOCK
	if info.Size() > maxCommandsBytes {
		flags |= os.O_TRUNC
	}
	file, err := userfs.OpenFile(m.commandsPath(), flags, 0)
	if err != nil {
		return
	}
	defer file.Close()
	line := m.listedAs
	if line == "" {
		line = m.commandLine(run)
	}
	_, _ = file.WriteString(nanoseconds(run.Started) + " " + nanoseconds(run.Ended) + " " + line + m.listSuffix())
}

func (in *inputs) listSuffix() string { return "\t" + in.id + in.settings.envSum() + "\n" }

// listedAs returns the words with which the same command was last listed, or "".
// Redacting them again would take a search of the project for its .env files.
func listedAs(list string, in *inputs) string {
	end := strings.LastIndex(list, in.listSuffix())
	if end < 0 {
		return ""
	}
	_, _, command := parseListed(list[strings.LastIndexByte(list[:end], '\n')+1 : end])
	return command
}

func parseListed(line string) (started, ended time.Time, command string) {
	line, _, _ = strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
	if fields := strings.SplitN(line, " ", 3); len(fields) == 3 {
		return moment(fields[0]), moment(fields[1]), fields[2]
	}
	return started, ended, ""
}

func (m *Memory) readCommands() string { return readSmall(m.commandsPath(), 2*maxCommandsBytes) }

// startListingCommands has the project's passes listed from now on.
func (m *Memory) startListingCommands() {
	if file, err := userfs.OpenFile(m.commandsPath(), os.O_WRONLY|os.O_CREATE|syscall.O_NONBLOCK, 0o600); err == nil {
		file.Close()
	}
}

// commandsBetween returns the last commands that began and passed within a span, each once.
func (m *Memory) commandsBetween(from, to time.Time) []string {
	var commands []string
	for line := range strings.Lines(m.readCommands()) {
		if started, ended, command := parseListed(line); started.After(from) && ended.Before(to) {
			commands = append(slices.DeleteFunc(commands, func(c string) bool { return c == command }), command)
		}
	}
	return commands[max(len(commands)-maxListedCommands, 0):]
}
