//go:build linux

package inspect

import (
	"slices"
	"testing"
	"time"

	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/target"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

func TestSlowPageFaultsDoNotMoveALoopIntoItsCallee(t *testing.T) {
	loop := []tombstone.Frame{{Function: "loop", Own: true}, {Function: "main", Own: true}}
	callee := slices.Insert(slices.Clone(loop), 0, tombstone.Frame{Function: "allocate", Own: true})
	for _, test := range []struct {
		inLoop, inCallee, inFaults int
		want                       string
	}{
		{inLoop: 300, inCallee: 700, want: "loop"},
		{inLoop: 30, inCallee: 70, inFaults: 900, want: "loop"},
		{inLoop: 3, inCallee: 7, inFaults: 2990, want: "loop"},
		{inLoop: 3, inCallee: 997, want: "allocate"},
		{inLoop: 1, inCallee: 9, inFaults: 2990, want: "allocate"}, // One look may be wrong.
	} {
		samples := slices.Concat(
			slices.Repeat([]tombstone.Stack{{State: tombstone.ThreadRunning, Frames: loop}}, test.inLoop),
			slices.Repeat([]tombstone.Stack{{State: tombstone.ThreadRunning, Frames: callee}}, test.inCallee+test.inFaults))
		if got := steady(samples, test.inLoop+test.inCallee).Frames[0].Function; got != test.want {
			t.Errorf("%+v gave %s", test, got)
		}
	}
}

// spinner is a process with one thread, which always runs in one function.
type spinner struct{ target.Live }

func (spinner) PausesInKernel() int { return 0 }

func (spinner) stacks([]int) []tombstone.Stack {
	return []tombstone.Stack{{State: tombstone.ThreadRunning, IDs: []int{7}, Frames: []tombstone.Frame{{Function: "loop", Own: true}}}}
}

func TestAThreadThatTheFirstLookMissedIsKept(t *testing.T) {
	in := inspection{Options: Options{Deadline: time.Now().Add(time.Minute)}}
	got := in.sample(spinner{}, spinner{}, []int{7}, []tombstone.Stack{{IDs: []int{1}}})
	if len(got) != 2 || got[1].Frames[0].Function != "loop" {
		t.Errorf("got %+v", got)
	}
}
