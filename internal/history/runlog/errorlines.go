package runlog

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// errorClues are the ends of the words that mark an error, in any usual case.
// No two begin with the same three bytes.
var errorClues = [16]string{"rror", "RROR", "ERR!", "fail", "Fail", "FAIL", "atal", "ATAL", "xception", "annot ", "ould not ", "nable to ", "not found", "No such ", "denied", "refused"}

// errorLines returns the last lines of a pass's output that look like errors.
func errorLines(output []string) []string {
	// Each pass pays for this, so the text is read once. A place is looked at only
	// if some clue has each of its first three bytes, which a bit for each clue tells.
	var first, second, third [256]uint16
	for i, clue := range errorClues {
		first[clue[0]] |= 1 << i
		second[clue[1]] |= 1 << i
		third[clue[2]] |= 1 << i
	}
	var lines []string
	for _, text := range output {
		for at := 0; at < len(text)-2; at++ {
			clues := first[text[at]] & second[text[at+1]] & third[text[at+2]]
			if clues == 0 || !strings.HasPrefix(text[at:], errorClues[bits.TrailingZeros16(clues)]) {
				continue
			}
			start := strings.LastIndexByte(text[:at], '\n') + 1
			line, _, _ := strings.Cut(text[start:], "\n")
			lines, at = append(lines, line), start+len(line)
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
