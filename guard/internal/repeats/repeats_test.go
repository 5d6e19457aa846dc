package repeats

import (
	"strconv"
	"testing"
	"time"

	"github.com/fatal-guard/fatal-guard/tombstone"
)

func sighting(key, site, fingerprint string, count int) Sighting {
	return Sighting{Key: key, Site: site, Count: count, Build: func() *tombstone.Tombstone { return &tombstone.Tombstone{Fingerprint: fingerprint} }}
}

func errorsIn(records []*tombstone.Tombstone) (total int) {
	for _, t := range records {
		total += 1 + t.Repeats
	}
	return total
}

func TestEveryRepeatIsCountedInFewTombstones(t *testing.T) {
	c, now := NewCounter(), time.Unix(0, 0)
	var records []*tombstone.Tombstone
	for second := range 600 {
		now = now.Add(time.Second)
		c.Add(sighting(strconv.Itoa(second%2), "site", "bug", 10_000), now) // two keys, as when a secret differs
		records = append(records, c.Due(now)...)
	}
	records = append(records, c.Rest()...)
	if most := bugBurst + int(600*time.Second/bugInterval) + 1; errorsIn(records) != 6_000_000 || len(records) > most {
		t.Errorf("%d errors in %d tombstones", errorsIn(records), len(records))
	}
}

func TestEndlessMessagesFromOnePlaceLeaveRoomForAnotherBug(t *testing.T) {
	c, now := NewCounter(), time.Unix(0, 0)
	for i := range 1000 {
		c.Add(sighting(strconv.Itoa(i), "login", strconv.Itoa(i), 1), now)
	}
	c.Add(sighting("other", "cart", "other", 1), now)
	if due := c.Due(now); len(due) != siteBurst+1 || due[siteBurst].Fingerprint != "other" || c.Dropped != 1000-siteBurst {
		t.Errorf("%d tombstones, and %d errors dropped", len(due), c.Dropped)
	}
}

func TestALongRunStillRecordsNewBugsInBoundedMemory(t *testing.T) {
	c, now := NewCounter(), time.Unix(0, 0)
	for i := range 3 * maxKeys {
		now = now.Add(newInterval)
		name := strconv.Itoa(i)
		c.Add(sighting(name, name, name, 1), now)
		if due := c.Due(now); len(due) != 1 || len(c.byKey) > maxKeys || len(c.sites) > maxKeys {
			t.Fatalf("bug %d: %d tombstones, %d keys, %d sites", i, len(due), len(c.byKey), len(c.sites))
		}
	}
}

func TestADayOfEndlessMessagesMakesFewBugs(t *testing.T) {
	c, now, bugs := NewCounter(), time.Unix(0, 0), 0
	add := func(name string) {
		c.Add(sighting(name, "login", name, 1), now)
		bugs += len(c.Due(now))
	}
	for i := range 24 * 60 * 60 / 5 {
		now = now.Add(5 * time.Second)
		add(strconv.Itoa(i))
	}
	if bugs <= siteBurst || bugs > 2*siteBurst+2 {
		t.Errorf("%d bugs", bugs)
	}
	now, bugs = now.Add(siteBurst*siteInterval), 0
	add("after a pause")
	if bugs != 1 {
		t.Error("the place is still held back once it has been quiet")
	}
}
