package store

import (
	"os"
	"slices"
	"testing"

	"github.com/fatal-guard/fatal-guard/tombstone"
)

// run returns the nth crash ever, which shows all of the given bugs.
func run(n int, bugs ...int) *tombstone.Tombstone {
	t := crash(n, bugs[0])
	for _, bug := range bugs {
		t.Failures = append(t.Failures, crash(n, bug).Bugs()[0])
	}
	return t
}

func TestEachFailureOfARunIsCounted(t *testing.T) {
	s := Open(t.TempDir())
	for n := range 30 {
		must(s.Add(run(n, 1, 2)))
	}
	must(s.Add(run(30, 3, 2, 1)))
	if bug := must(s.Add(run(31, 2))); bug.Count != 32 || !bug.FirstSeen.Equal(epoch) {
		t.Errorf("as the main bug at last: %+v", bug)
	}
	must(s.Add(run(30, 3, 2, 1))) // again
	h := wantTally(t, s, "32/23 1/1 31/22")
	if got := len(h.Crashes()); got != 23 {
		t.Errorf("%d crashes are listed", got)
	}
	if found := must(h.Find("0001")); found.ID != idOf(30) || found.Message != "bug 1" {
		t.Errorf("found %s, %q", found.ID, found.Message)
	}
}

func TestCountsGivesEachBugOfARun(t *testing.T) {
	s := Open(t.TempDir())
	for n, bugs := range [][]int{{1, 2, 3}, {1, 2}, {4, 2}, {3}} {
		must(s.Add(run(n, bugs...)))
	}
	check(t, os.WriteFile(s.summaryPath(crash(0, 6).Fingerprint), []byte("{"), 0o600))
	if got, want := s.Counts(run(9, 1, 2, 3, 4, 5, 6).Bugs()), []int{2, 3, 2, 1, 0, 0}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSharesSurviveAKilledWriterAndGoWithTheirCrashes(t *testing.T) {
	s := Open(t.TempDir())
	must(s.Add(run(0, 1, 2)))
	check(t, os.WriteFile(pathOf(s, 1), run(1, 3, 2).JSON(), 0o600)) // published, and not counted
	check(t, os.Remove(s.ledgerPath()))
	if bug := must(s.Add(run(2, 2))); bug.Count != 3 {
		t.Errorf("count = %d", bug.Count)
	}
	must(s.Prune(Retention{Before: epoch.AddDate(1, 0, 0), Forget: true, MaxBytes: 1 << 30}))
	if left := must(os.ReadDir(s.summaryDir())); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestSharesAreBounded(t *testing.T) {
	sum := newSummary("main")
	for n := range maxShares + 50 {
		e := entry{Crash: Crash{ID: idOf(n), Timestamp: crash(n, 0).Timestamp}}
		sum.share(&e, []tombstone.Bug{{Fingerprint: "main"}, {Fingerprint: "steady"}, {Fingerprint: idOf(n)}}, 1, e.Timestamp)
	}
	if len(sum.Shares) != maxShares || sum.Shares["steady"].Count != maxShares+50 {
		t.Errorf("%d shares, and the steady one has %+v", len(sum.Shares), sum.Shares["steady"])
	}
}

func TestForgettingABugLeavesTheOthersCounts(t *testing.T) {
	s := Open(t.TempDir())
	must(s.Add(run(0, 1, 2)))
	must(s.Add(run(1, 2, 1)))
	if removed := must(s.Forget(crash(0, 1).Fingerprint)); removed != 1 {
		t.Errorf("removed %d", removed)
	}
	wantTally(t, s, "2/1")
	if bug := must(s.Add(run(2, 1))); bug.Count != 1 || !bug.FirstSeen.Equal(crash(2, 1).Timestamp) {
		t.Errorf("it came back as %+v", bug)
	}
	wantTally(t, s, "1/1 2/1")
}
