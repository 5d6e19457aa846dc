package trace

import (
	"slices"
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// withValues returns an assertion's message with the values that were compared,
// which most test runners print on the lines below it.
func withValues(message string, lines []string) string {
	expected, received := labelledValues(lines)
	if expected == "" && received == "" && (strings.HasPrefix(message, "expect(") || strings.HasSuffix(message, " equal:")) {
		if difference := firstDifference(lines); difference != "" {
			return strings.TrimSuffix(upTo(message, " // "), ":") + ": " + difference
		}
	}
	if expected == "" || received == "" || says(message, expected) && says(message, received) {
		return message
	}
	if says(message, expected) && strings.HasPrefix(strings.ToLower(message), "expected") {
		return message + ", " + received
	}
	return strings.TrimRight(upTo(message, " // "), ":") + ": " + expected + ", " + received
}

// says reports whether a message already has the value from "label: value".
func says(message, labelled string) bool {
	_, value, _ := strings.Cut(labelled, ": ")
	return strs.ContainsWord(message, value)
}

// valueReach is how far below an assertion's first line its values may be.
const valueReach = 60

// labelledValues returns the first lines such as "Expected: 3" and "Received: 4".
func labelledValues(lines []string) (expected, received string) {
	for _, line := range lines[:min(len(lines), valueReach)] {
		label, value, _ := strings.Cut(strings.TrimLeft(line, "# \t"), ": ") // TAP has them in comments
		kind := strings.ToLower(upTo(label, " "))
		value = strings.TrimSpace(value)
		const longestLabel = len("Received number of returns")
		if strings.Trim(value, "|>-") == "" || len(label) > longestLabel { // the value may be a YAML block below
			continue
		}
		text := strings.TrimSpace(label) + ": " + shortValue(value)
		switch {
		case expected == "" && isOneOf(kind, "expected", "want", "left"):
			expected = text
		case received == "" && isOneOf(kind, "received", "actual", "got", "right"):
			received = text
		}
	}
	return expected, received
}

// firstDifference describes the first change in the diff that Jest and its kin
// print under "- Expected" and "+ Received", and Node under "+ actual - expected", or returns "".
func firstDifference(lines []string) string {
	at := slices.IndexFunc(lines, startsWith("+ Received", "+ actual - expected"))
	if at < 0 {
		return ""
	}
	var removed, added []string
	for _, line := range lines[at+1 : min(len(lines), at+valueReach)] {
		line = strings.TrimSpace(line)
		if line == "+ expected - actual" { // Mocha's own diff follows Node's
			break
		}
		if text, ok := strings.CutPrefix(line, "- "); ok {
			removed = append(removed, strings.TrimSpace(text))
		} else if text, ok := strings.CutPrefix(line, "+ "); ok {
			added = append(added, strings.TrimSpace(text))
		} else if len(removed)+len(added) > 0 {
			break
		}
	}
	expected, received := shortValue(strings.TrimRight(strings.Join(removed, " "), ",")), shortValue(strings.TrimRight(strings.Join(added, " "), ","))
	switch {
	case expected == "" && received == "":
		return ""
	case received == "":
		return "Expected, and missing: " + expected
	case expected == "":
		return "Received, and not expected: " + received
	}
	return "Expected: " + expected + ", Received: " + received
}

func shortValue(value string) string {
	const longest = 100
	return plaintext.Head(value, longest)
}
