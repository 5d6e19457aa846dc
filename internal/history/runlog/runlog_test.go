package runlog

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fatal-guard/fatal-guard/tombstone"
)

func filesBelow(t *testing.T, dir string) (count int, size int64) {
	err := filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			count, size = count+1, size+info.Size()
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return count, size
}

func passOf(log *Log, dir, argument string, at time.Time) *Memory {
	m := log.Of(Command{Argv: []string{"./job", argument}, Env: []string{"MODE=1"}, Dir: dir})
	m.Passed(Run{Started: at, Ended: at.Add(time.Second)}, func() []string { return []string{"ok\nerror: cache miss 17\n"} })
	return m
}

func TestPassesAreBounded(t *testing.T) {
	log, dir, now := In(t.TempDir()), t.TempDir(), time.Now()
	for range 3 * maxPasses {
		passOf(log, dir, "same", now)
	}
	if m := passOf(log, dir, "same", now); !m.load() || len(m.passes.runs) != maxPasses {
		t.Errorf("%d passes are kept", len(m.passes.runs))
	}
	const slots = 1 << (4 * slotDigits)
	for n := range slots + slots/2 {
		passOf(log, dir, strconv.Itoa(n), now)
	}
	if count, _ := filesBelow(t, log.dir); count > slots+1 {
		t.Errorf("%d files", count)
	}
}

func TestADamagedSlotIsEmpty(t *testing.T) {
	log, dir := In(t.TempDir()), t.TempDir()
	m := passOf(log, dir, "a", time.Now())
	if printed := m.PrintedByLastPass(); printed == nil || !printed("\x1b[31merror:\x1b[0m  cache miss 23") || printed("error: disk full") {
		t.Error("the pass's error line is not known")
	}
	whole, _ := os.ReadFile(m.slotPath())
	for cut := range len(whole) {
		if err := os.WriteFile(m.slotPath(), append(whole[:cut:cut], 'x'), 0o600); err != nil {
			t.Fatal(err)
		}
		if m.load() && len(m.passes.runs) > 0 {
			t.Fatalf("cut at %d, it gave %+v", cut, m.passes)
		}
	}
}

func TestPruneKeepsTheBugsStatesLongest(t *testing.T) {
	log := In(t.TempDir())
	m := log.Of(Command{Argv: []string{"./job"}, Dir: t.TempDir()})
	m.setStatus("bug", Status{header: header{formatVersion}, State: Fixed})
	for n := range 20 {
		writeJSON(filepath.Join(m.project, passingDir, strconv.Itoa(n)), strings.Repeat("x", 1000))
	}
	log.Prune(time.Time{}, 5000)
	if _, size := filesBelow(t, log.dir); size > 5000 || log.Status(m.root, "bug").State != Fixed {
		t.Errorf("%d bytes are left, and the bug is %s", size, log.Status(m.root, "bug").State)
	}
}

func TestALargeCrashAppliesTheBounds(t *testing.T) {
	log := In(t.TempDir())
	path := filepath.Join(log.projectDir("/shop"), "copies", "large")
	if !writeJSON(path, "") || os.Truncate(path, MaxBytes+1) != nil {
		t.Fatal("cannot write", path)
	}
	log.pruneNowAndThen(pruneEvery)
	if _, size := filesBelow(t, log.dir); size > MaxBytes {
		t.Errorf("%d bytes are left", size)
	}
}

func TestWrappersThatStartTogetherShareOneKey(t *testing.T) {
	log := In(t.TempDir())
	keys := make([]string, 16)
	var wrappers sync.WaitGroup
	for i := range keys {
		wrappers.Go(func() { keys[i] = string(log.loadKey()) })
	}
	wrappers.Wait()
	if distinct := slices.Compact(keys); len(distinct) != 1 || len(distinct[0]) != keySize {
		t.Errorf("got %q", distinct)
	}
}

func TestEachClueMarksAnErrorLine(t *testing.T) {
	for _, clue := range errorClues {
		want := []string{"a" + clue + " " + clue, clue}
		if got := errorLines([]string{"fine\n" + want[0] + "\n" + clue[:3] + "\n" + want[1]}); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAHangIsRememberedByItsPlace(t *testing.T) {
	m := In(t.TempDir()).Of(Command{Argv: []string{"./job"}, Dir: t.TempDir()})
	r := &record{Shown: map[string]int{}}
	m.noteBugs(r, &tombstone.Tombstone{Cause: tombstone.CauseStall, Fingerprint: "bug", Message: "no output for 5s", Location: "lib/cart.py:9"})
	if got := r.Open["bug"].Headline; got != "the hang at cart.py:9" {
		t.Errorf("got %q", got)
	}
}
