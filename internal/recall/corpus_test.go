package recall

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fatal-guard/fatal-guard/draft"
	"github.com/fatal-guard/fatal-guard/tombstone"
	"github.com/fatal-guard/fatal-guard/tombstone/trace"
)

// recording is a failed run from the trace package's test data.
type recording struct {
	ID, Bug, Cwd, Stdout, Stderr string
	Signal                       tombstone.Signal
	Argv                         []string
}

func (r recording) tombstone() *tombstone.Tombstone {
	return tombstone.Describe(tombstone.Run{
		Argv: r.Argv, Cwd: r.Cwd, ExitCode: 1, Signal: r.Signal, Stdout: &trace.Capture{Tail: r.Stdout}, Stderr: &trace.Capture{Tail: r.Stderr},
	})
}

// Each file stands for a project that has a lesson for every run. A run that
// matches the lesson of another bug is a wrong match.
func TestFewSimilarMatchesAreWrong(t *testing.T) {
	folder, _ := filepath.Abs("../../tombstone/trace/testdata")
	paths, _ := filepath.Glob(filepath.Join(folder, "*.jsonl"))
	t.Chdir(t.TempDir()) // or this repository would be the project of every run
	right, wrong, repeats := 0, []string{}, 0
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var runs []recording
		var crashes []*tombstone.Tombstone
		var lessons []*draft.Draft
		for line := range strings.Lines(string(data)) {
			var r recording
			if err := json.Unmarshal([]byte(line), &r); err != nil {
				t.Fatal(err)
			}
			crash := r.tombstone()
			runs, crashes, lessons = append(runs, r), append(crashes, crash), append(lessons, draft.New(crash))
		}
		for i, r := range runs {
			bug := New(crashes[i]).Bugs[0]
			found := false
			for j, other := range runs {
				if i == j || !strings.Contains(lessons[j].Problem.Text, bug.Keyword()) || !bug.Similar(lessons[j]) {
					continue
				}
				// Runs of several failed tests have another label, and may still share their main bug.
				if other.Bug != r.Bug && crashes[j].Fingerprint != crashes[i].Fingerprint {
					wrong, found = append(wrong, fmt.Sprintf("%s took %s: %s", r.ID, other.ID, bug.Headline())), false
					break
				}
				found = true
			}
			if found {
				right++
			}
			if slices.ContainsFunc(runs, func(other recording) bool { return other.Bug == r.Bug && other.ID != r.ID }) {
				repeats++
			}
		}
	}
	t.Logf("%d right and %d wrong, of %d runs that repeat a bug:\n%s", right, len(wrong), repeats, strings.Join(wrong, "\n"))
	if len(wrong)*50 >= right+len(wrong) || right*3 < repeats*2 {
		t.Error("want under 2% wrong, and two thirds of the repeats found")
	}
}
