package tombstone

import (
	"strings"
	"testing"
)

func TestAnOutlineAgreesWithTheTombstone(t *testing.T) {
	for _, stderr := range []string{
		"", "done\n", nodeCrash,
		strings.Repeat("a long log\n", 500) + nodeCrash,
		"Error: " + strings.Repeat("long ", 99) + "password=hunter2hunter2\n",
		`{"level":"fatal","msg":"cannot log in \u001b[31mwith token=a8Xk29fLq0PzW7\u001b[0m"}` + "\n",
	} {
		run := failedRun(stderr)
		stone := Describe(run)
		want := Outline{stone.Fingerprint, stone.Message, stone.StackSnippet, stone.ErrorFound()}
		if got := NewOutline(run); got != want {
			t.Errorf("got %+v\nwant %+v", got, want)
		}
	}
}
