package runlog

import (
	"slices"
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// errorClues are the ends of the words that mark an error, in any usual case.
var errorClues = [...]string{"rror", "RROR", "ERR!", "fail", "Fail", "FAIL", "atal", "ATAL", "xception", "annot ", "ould not ", "nable to ", "not found", "No such ", "denied", "refused"}

// errorLines returns the last lines of a pass's output that look like errors.
func errorLines(output []string) []string {
	var lines []string
	for _, text := range output {
		starts := map[int]bool{}
		for _, clue := range errorClues {
			for from := 0; len(starts) < maxErrLines; {
				at := strings.Index(text[from:], clue)
				if at < 0 {
					break
				}
				start := strings.LastIndexByte(text[:from+at], '\n') + 1
				line, _, _ := strings.Cut(text[start:], "\n")
				if !starts[start] {
					starts[start], lines = true, append(lines, line)
				}
				from = start + len(line)
			}
		}
	}
	return lines[max(len(lines)-maxErrLines, 0):]
}

// lineDigest is the same for lines that differ only in colour, spacing and words
// with digits, such as times and ids. A short number stays, since it may be a status.
func (m *Memory) lineDigest(line string) string {
	const longest, status = 1000, len("404")
	words := strings.FieldsFunc(plaintext.Clean(strs.Clip(line, longest)), func(r rune) bool { return r == ' ' || r == '\t' || r == '\r' })
	return m.key.digest(strings.Join(slices.DeleteFunc(words, func(word string) bool {
		return strings.ContainsAny(word, "0123456789") && len(word) != status
	}), " "))
}

// PrintedByLastPass returns a test for the error lines that the command's last
// pass printed too, or nil if it printed none.
func (m *Memory) PrintedByLastPass() func(line string) bool {
	if !m.load() || !strings.Contains(m.passes.details, "\nline ") {
		return nil
	}
	details := m.passes.details
	return func(line string) bool {
		return strs.ContainsAny(line, errorClues[:]...) && strings.Contains(details, "\nline "+m.lineDigest(line))
	}
}
