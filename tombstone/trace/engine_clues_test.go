package trace

import (
	"slices"
	"strings"
	"testing"
)

func TestOnePassFindsWhatASearchForEachClueDoes(t *testing.T) {
	var lines []string
	for _, f := range formats {
		for _, c := range f.clues() {
			for _, line := range []string{c.text, c.text[1:], c.text[:len(c.text)-1], "x" + c.text + c.text + "y"} {
				lines = append(lines, strings.Split(line, "\n")...)
			}
		}
	}
	found := make([][]int, len(formats))
	for n, hits := range linesWithClues(lines) {
		for _, hit := range hits {
			found[n] = append(found[n], hit.index())
		}
	}
	for n, f := range formats {
		var want []int
		for i, line := range lines {
			if slices.ContainsFunc(f.clues(), func(c clue) bool { return strings.Contains(line, c.text) }) {
				want = append(want, i)
			}
		}
		if !slices.Equal(found[n], want) {
			t.Errorf("%T: got lines %v, want %v", f, found[n], want)
		}
	}
}
