package trace

import (
	"strings"
	"testing"
)

func TestProveIsReadWithoutItsProgressAndCountedOverItsFiles(t *testing.T) {
	for _, r := range corpora(t)["tool_prove.jsonl"] {
		d := Diagnose(r.failure())
		switch r.Bug {
		case "prove-dies":
			if d.Message != "feed has no header row" {
				t.Errorf("%s: the message is %q", r.ID, d.Message)
			}
		default:
			if d.TestsFailed != 4 || !strings.Contains(d.Message, "'A b'") {
				t.Errorf("%s: %d tests failed, the first with %q", r.ID, d.TestsFailed, d.Message)
			}
		}
	}
}
