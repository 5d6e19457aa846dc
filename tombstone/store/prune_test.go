package store

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

func TestTheCapThinsCrashLoopsAndSparesARareCrash(t *testing.T) {
	s := Open(t.TempDir())
	s.retention.MaxBytes = 60 * blockSize
	addRange(s, 0, 2, 99)
	for n := 2; n < 202; n++ {
		must(s.Add(crash(n, n%5)))
		if size := wantLedgerRight(t, s); size > s.retention.MaxBytes {
			t.Fatalf("%d bytes after %d crashes", size, n)
		}
	}
	for _, bug := range must(s.History()).Bugs[:5] {
		if bug.Count != 40 || !bug.Kept[0].Timestamp.Equal(bug.FirstSeen) || !bug.Latest.Timestamp.Equal(bug.LastSeen) {
			t.Errorf("got %+v", bug)
		}
	}
	must(s.Get(idOf(0)))
	must(s.Get(idOf(1)))
}

func TestTheCapSparesARareCrashFromALoopOfNewFingerprints(t *testing.T) {
	for _, varies := range []string{"message", "location", "command"} {
		s := Open(t.TempDir())
		s.retention.MaxBytes = 80 * blockSize
		rare := crash(0, 0)
		rare.ErrorName = "RangeError"
		if varies != "message" {
			rare.Command = "node other.js"
		}
		if varies == "command" {
			rare.Cwd = "/srv/other"
		}
		must(s.Add(rare))
		for n := 1; n < 120; n++ {
			c := crash(n, n)
			if varies != "message" {
				c.Location = fmt.Sprint("app.js:", n)
			}
			if varies == "command" {
				c.Command = fmt.Sprint("job ", n)
			}
			must(s.Add(c))
			must(s.Get(c.ID))
		}
		if _, err := s.Get(rare.ID); err != nil || wantLedgerRight(t, s) > s.retention.MaxBytes {
			t.Errorf("when the %s varies: %v, %d files", varies, err, len(filesOf(s)))
		}
	}
}

func TestPruneByHand(t *testing.T) {
	s := Open(t.TempDir())
	addRange(s, 0, 10, 1)
	addRange(s, 10, 20, 2)
	r := DefaultRetention()
	r.Latest = 2
	preview := must(s.PreviewPrune(r))
	wantTally(t, s, "10/10 10/10")
	if got := must(s.Prune(r)); got.Removed != 14 || got.Kept != 6 || got.Freed != preview.Freed || preview.Removed != 14 {
		t.Errorf("got %+v after the preview %+v", got, preview)
	}
	wantTally(t, s, "10/3 10/3")

	r.Before = epoch.Add(10 * time.Second)
	must(s.Prune(r))
	must(s.Prune(r))
	if h := wantTally(t, s, "10/3 10/0"); h.Bugs[1].Latest.Message != "bug 1" {
		t.Errorf("got %+v", h.Bugs[1])
	}
	r.Forget = true
	must(s.Prune(r))
	wantTally(t, s, "10/3")
	wantLedgerRight(t, s)
}

func TestCountsSurviveAnyOrderOfEvents(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	s := Open(t.TempDir())
	s.retention = Retention{Latest: 3, MaxBytes: 14 * blockSize}
	want := map[string]int{}
	for n := range 400 {
		bug := random.IntN(4)
		switch random.IntN(8) {
		case 0:
			must(s.Prune(Retention{Latest: random.IntN(3), MaxBytes: 1 << 30, Before: epoch.Add(time.Duration(n-10) * time.Second)}))
			continue
		case 1:
			copyIn(t, s, fmt.Sprint("copy", n, ".json"), n, bug)
		case 2:
			must(s.History())
			continue
		default:
			must(s.Add(crash(n, bug)))
		}
		want[crash(n, bug).Fingerprint]++
	}
	got := map[string]int{}
	for _, bug := range must(s.History()).Bugs {
		got[bug.Latest.Fingerprint] = bug.Count
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("counts = %v, want %v", got, want)
	}
	wantLedgerRight(t, s)
}
