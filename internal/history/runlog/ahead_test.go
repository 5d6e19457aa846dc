//go:build unix

package runlog

import (
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/fatal-guard/fatal-guard/internal/base/project"
	"github.com/fatal-guard/fatal-guard/internal/history/worktree"
	"github.com/fatal-guard/fatal-guard/tombstone"
	"github.com/fatal-guard/fatal-guard/tombstone/redact"
)

func TestUncommittedFilesAreComparedWithWhatThePassHad(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip(err)
	}
	for name, c := range map[string]struct {
		before, after string
		changed       []string
	}{
		"stashed and restored":      {"echo 2 >a; echo 2 >b; git add b; rm c", "git stash -q; git stash pop -q", nil},
		"saved again":               {"echo 2 >a; echo 2 >b", "echo 2 >a; echo 3 >b", []string{"b"}},
		"saved again and committed": {"echo 2 >a; rm c", "echo 2 >a; git commit -qam two", nil},
		"undone":                    {"echo 2 >a; rm c", "git checkout -q .", []string{"a", "c"}},
		"deleted before":            {"rm c", "echo 1 >new", []string{"new"}},
		"untracked": {
			"echo gen.py >.gitignore; touch old.py; git add -A; git commit -qm two; for f in new other gen; do echo 1 >$f.py; done",
			"git stash -uq; git stash pop -q; echo 2 >other.py; rm gen.py", []string{"other.py"},
		},
		"among many": {"for i in $(seq 80); do echo >f$i; done; echo 2 >a; git add f*; git commit -qm many", "echo 2 >a", nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			log, dir := In(t.TempDir()), project.Physical(t.TempDir())
			sh := func(script string) {
				cmd := exec.Command("sh", "-ec", script)
				cmd.Dir, cmd.Env = dir, []string{
					"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
					"GIT_AUTHOR_NAME=dev", "GIT_AUTHOR_EMAIL=dev@example.com", "GIT_COMMITTER_NAME=dev", "GIT_COMMITTER_EMAIL=dev@example.com",
				}
				if out, err := cmd.CombinedOutput(); err != nil {
					t.Fatalf("%v\n%s", err, out)
				}
				time.Sleep(2 * worktree.ClockLag)
			}
			command := Command{Argv: []string{"./job"}, Dir: dir}
			run := Run{Redactor: func() *redact.Redactor { return redact.New(redact.Options{}) }}
			sh("git init -q; for f in a b c; do echo 1 >$f; done; git add -A; git commit -qm one; " + c.before)

			m := log.Of(command)
			run.Started = time.Now()
			for m.glanced.Load() == nil {
				time.Sleep(time.Millisecond)
			}
			run.Ended = time.Now()
			m.Passed(run, func() []string { return nil })

			sh("sleep 0.02; " + c.after)
			run.Started, run.Ended = time.Now(), time.Now()
			since, _ := log.Of(command).Failed(run, &tombstone.Tombstone{ID: "crash", Fingerprint: "bug", Cwd: dir})
			if !slices.Equal(slices.Sorted(slices.Values(since.Files)), c.changed) {
				t.Errorf("%q changed, want %q", since.Files, c.changed)
			}
		})
	}
}
