package draft

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fatal-guard/fatal-guard/tombstone"
)

func TestOneLineErrorIsShownOnce(t *testing.T) {
	for output, times := range map[string]int{"disk is full\n": 1, "fatal: disk is full\n": 1, "writing\ndisk is full\n": 2, "a.sh: line 3: disk is full\n": 2} {
		problem := New(&tombstone.Tombstone{Message: "disk is full", Snippet: output, StackSnippet: output}).Problem.Text
		if strings.Count(problem, "disk is full") != times {
			t.Errorf("%q gave\n%s", output, problem)
		}
	}
}

func TestDraftKeepsTheWordsOfItsSource(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a.py"), []byte(`db.execute("select qty_onhnd from t")`), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	crash := &tombstone.Tombstone{Message: "no such column: qty_onhnd, monkeyapple"}
	d := New(crash)
	if want := "no such column: qty_onhnd, [REDACTED:value]"; d.Trigger != want || strings.Contains(string(d.Bytes())+d.FileName(), "monkey") {
		t.Errorf("%s", d.Bytes())
	}
	t.Chdir(t.TempDir()) // the source has been fixed
	if again := d.Symptom(nil); again.Problem != d.Problem.Text || again.Title != d.Title {
		t.Errorf("a second pass gave %+v", again)
	}
	const diff = "--- a/a.py\n+++ b/a.py\n-db.execute('select qty_onhnd from t')\n+db.execute('select qty from t')\n"
	if after := NewAfter(crash, diff); after.Trigger != d.Trigger {
		t.Error(after.Trigger)
	}
	earlier := ParseLesson([]byte(strings.NewReplacer(originKey, "other", "[REDACTED:value]", "monkeyapple").Replace(string(d.Bytes()))))
	if again := earlier.Symptom(nil); strings.Contains(again.Title+again.Summary+again.Problem, "monkey") {
		t.Errorf("an earlier release's draft gave %+v", again)
	}
	if got := NewComparingScrubber(crash).Text(crash.Message); got != crash.Message {
		t.Error(got)
	}
}
