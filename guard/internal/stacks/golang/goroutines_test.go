//go:build linux

package golang

import (
	"strings"
	"testing"

	"github.com/fatal-guard/fatal-guard/tombstone"
)

func TestAGoroutineThatTheCollectorHoldsUpStillRuns(t *testing.T) {
	for calls, want := range map[string]tombstone.ThreadState{
		"runtime.gopark runtime.gcParkAssist runtime.gcAssistAlloc runtime.mallocgc runtime.newobject main.grow": tombstone.ThreadRunning,
		"runtime.gopark runtime.chanrecv runtime.chanrecv1 main.await":                                           tombstone.ThreadBlocked,
	} {
		var frames []tombstone.Frame
		for function := range strings.FieldsSeq(calls) {
			frames = append(frames, tombstone.Frame{Function: function})
		}
		if got := waitOf(frames); got != want {
			t.Errorf("%s is %s", calls, got)
		}
	}
}
