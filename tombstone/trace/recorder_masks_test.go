package trace

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fatal-guard/fatal-guard/internal/base/cilog"
)

func TestMaskedValuesOutliveTheTail(t *testing.T) {
	for _, filler := range []string{"ordinary output\n", "Error: refused\npanic: again\nTraceback (most recent call last):\n"} {
		var stream strings.Builder
		var want []string
		for i := range 300 { // at all kinds of places in a page and a batch
			want = append(want, fmt.Sprintf("value-%d-%s", i, strings.Repeat("x", i*7)))
			command := []string{"::add-mask::", "##[add-mask]", "##vso[task.setsecret]", "##vso[task.setvariable variable=a;issecret=true]", "::ADD-MASK::"}[i%5]
			stream.WriteString(command + want[i] + "\n" + strings.Repeat(filler, 2*i))
		}
		got := MaskedIn(strings.NewReader(stream.String()))
		for _, value := range want {
			if !slices.Contains(got, value) {
				t.Fatalf("among %q, %.12s was lost", filler, value)
			}
		}
	}
}

func TestAFloodOfMasksKeepsTheFirstAndTheLatest(t *testing.T) {
	r := NewRecorder(10)
	const count = 40_000
	for i := range count {
		fmt.Fprintf(r, "::add-mask::%0100d\n", i)
	}
	capture := r.Capture()
	got := slices.Concat(capture.Masked, cilog.MaskedValues(capture.Tail))
	if len(capture.Masked)*100 > maxMaskedBytes || !slices.Contains(got, fmt.Sprintf("%0100d", 0)) || !slices.Contains(got, fmt.Sprintf("%0100d", count-1000)) {
		t.Errorf("%d values were kept", len(capture.Masked))
	}
}
