package store

import (
	"os"
	"path/filepath"
	"testing"
)

func copyIn(t *testing.T, s *Store, name string, n, bug int) {
	t.Helper()
	check(t, os.MkdirAll(s.TombstoneDir(), 0o700))
	check(t, os.WriteFile(filepath.Join(s.TombstoneDir(), name), crash(n, bug).JSON(), 0o600))
}

func TestCountsCopiedFilesOnce(t *testing.T) {
	s := Open(t.TempDir())
	addRange(s, 0, 2, 1)
	copyIn(t, s, idOf(5)+".json", 5, 1)
	copyIn(t, s, "from ci.json", 6, 2)
	copyIn(t, s, "from ci (2).json", 6, 2)
	copyIn(t, s, "backup.json", 0, 1)
	wantTally(t, s, "1/1 3/3")
	wantTally(t, s, "1/1 3/3")
	must(s.Find(idOf(6)))
	if bug := addRange(s, 7, 8, 1); bug.Count != 4 {
		t.Errorf("count = %d", bug.Count)
	}
}

func TestASecondCopyIsNotCountedOnceTheFirstIsPruned(t *testing.T) {
	s := Open(t.TempDir())
	addRange(s, 0, 2, 1)
	copyIn(t, s, "backup.json", 1, 1)
	wantTally(t, s, "2/2")
	addRange(s, 2, 40, 1)
	must(s.Prune(DefaultRetention()))
	wantTally(t, s, "40/21")
}

func TestListingDeletesNothing(t *testing.T) {
	s := Open(t.TempDir())
	for n := range 30 {
		copyIn(t, s, idOf(n)+".json", n, 1)
	}
	wantTally(t, s, "30/30")
	addRange(s, 30, 31, 1)
	wantTally(t, s, "31/21")
}

func TestDeletingRenamingAndPuttingBackKeepTheCount(t *testing.T) {
	s := Open(t.TempDir())
	addRange(s, 0, 3, 1)
	check(t, os.Remove(pathOf(s, 2)))
	if h := wantTally(t, s, "3/2"); h.Bugs[0].Latest.ID != idOf(1) {
		t.Errorf("latest = %s", h.Bugs[0].Latest.ID)
	}
	copyIn(t, s, idOf(2)+".json", 2, 1)
	check(t, os.Rename(pathOf(s, 0), filepath.Join(s.TombstoneDir(), "first.json")))
	wantTally(t, s, "3/3")
	must(s.Find(idOf(0)))

	check(t, os.RemoveAll(s.TombstoneDir()))
	wantTally(t, s, "3/0")
	addRange(s, 3, 4, 1)
	wantTally(t, s, "4/1")
}

func TestNamesAndSkipsDamagedTombstones(t *testing.T) {
	s := Open(t.TempDir())
	addRange(s, 0, 3, 1)
	check(t, os.Truncate(pathOf(s, 2), 100))
	check(t, os.WriteFile(pathOf(s, 7), []byte(`{"pid":1}`), 0o600))
	check(t, os.WriteFile(pathOf(s, 8), nil, 0o600))
	check(t, os.Mkdir(pathOf(s, 9), 0o700))
	for range 2 {
		h := wantTally(t, s, "3/2")
		if len(h.Damaged) != 4 || h.Damaged[0].Path != pathOf(s, 2) {
			t.Fatalf("damaged = %v", h.Damaged)
		}
	}
	if got := must(s.Latest("")); got.ID != idOf(1) {
		t.Errorf("latest = %s", got.ID)
	}
	copyIn(t, s, idOf(2)+".json", 2, 1)
	wantTally(t, s, "3/3")
}

func TestRebuildsADamagedSummary(t *testing.T) {
	const key = "0001000000000000"
	for _, content := range []string{
		"", `{"version":1,"count":`, "[]", `{"version":1,"fingerprint":"` + key + `","count":-4}`,
		`{"version":1,"fingerprint":"` + key + `","count":9,"crashes":[{"id":"a","file":"../ledger","size":1}]}`,
	} {
		s := Open(t.TempDir())
		addRange(s, 0, 3, 1)
		check(t, os.WriteFile(s.summaryPath(key), []byte(content), 0o600))
		if h := wantTally(t, s, "3/3"); len(h.Damaged) != 1 || !h.Damaged[0].Recounted {
			t.Errorf("%q: damaged = %v", content, h.Damaged)
		}
		if h := wantTally(t, s, "3/3"); len(h.Damaged) != 0 {
			t.Errorf("%q: still damaged", content)
		}
		check(t, os.WriteFile(s.summaryPath(key), []byte(content), 0o600))
		if bug := addRange(s, 3, 4, 1); bug.Count != 4 {
			t.Errorf("%q: count = %d", content, bug.Count)
		}
	}
}

func TestASummaryThatCannotBeOpenedNowIsNotRebuilt(t *testing.T) {
	s := Open(t.TempDir())
	addRange(s, 0, 30, 1)
	path, aside := s.summaryPath(crash(0, 1).Fingerprint), filepath.Join(s.dir, "aside")
	check(t, os.Rename(path, aside))
	if err := os.Symlink(path, path); err != nil { // a loop is an error that the system gives
		t.Skip(err)
	}
	if bug, err := s.Add(crash(30, 1)); err == nil || bug.Count == 0 {
		t.Errorf("got %+v, %v", bug, err)
	}
	check(t, os.Rename(aside, path))
	wantTally(t, s, "31/22")
}

func TestRecoversFromADamagedLedger(t *testing.T) {
	s := Open(t.TempDir())
	addRange(s, 0, 25, 1)
	check(t, os.WriteFile(s.ledgerPath(), make([]byte, 300), 0o600))
	addRange(s, 25, 26, 1)
	wantLedgerRight(t, s)
	wantTally(t, s, "26/21")
}

// wantLedgerRight compares the running size with a fresh survey.
func wantLedgerRight(t *testing.T, s *Store) int64 {
	t.Helper()
	var want int64
	for _, sum := range must(s.survey()).summaries {
		want += sum.diskUse()
	}
	got, trusted, err := parseLedger(string(must(os.ReadFile(s.ledgerPath()))))
	if got != want || !trusted || err != nil {
		t.Fatalf("the ledger says %d bytes (trusted %v, %v), want %d", got, trusted, err, want)
	}
	return got
}
