package store

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/internal/base/userfs"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// A tombstone is filed under its main bug, but it can count for others too: the
// rest of its run's failures, and the bug that today's rule makes of a tombstone
// from before. The summary that files it keeps these shares, so one write counts
// a crash for all of its bugs. Each of those has an index file that names the
// summaries in which it has a share.

const (
	indexExt = ".shared"
	// maxShares bounds a summary whose crashes keep bringing new neighbours.
	maxShares = 1000
	// shareSize is about what a share takes in a summary's file.
	shareSize = 512
)

// share is how many of a summary's crashes count for another bug.
type share struct {
	Count     int       `json:"count"`
	Moved     int       `json:"moved,omitempty"` // those of Count that now count for this bug instead
	FirstSeen time.Time `json:"first_seen"`
	Latest    Crash     `json:"latest"`

	unindexed bool // the bug's index file may not name this summary yet
}

// crashOf describes a crash as one of its bugs.
func crashOf(c Crash, bug tombstone.Bug) Crash {
	const most = 500 // characters of each field
	c.Fingerprint = bugKey(bug)
	c.ErrorName, c.Message, c.Location = plaintext.Head(bug.ErrorName, most), plaintext.Head(bug.Message, most), plaintext.Tail(bug.Location, most)
	return c
}

// bugsOf returns the bugs that a tombstone counts for today.
func bugsOf(t *tombstone.Tombstone) []tombstone.Bug {
	if bugs := t.Regroup(); bugs != nil {
		return bugs
	}
	return t.Bugs()
}

// share counts the crash of an entry, and more crashes like it from since, for
// each of bugs other than the summary's own.
func (sum *summary) share(e *entry, bugs []tombstone.Bug, count int, since time.Time) {
	e.Also = nil
	e.Moved = len(bugs) > 0 && !slices.ContainsFunc(bugs, func(b tombstone.Bug) bool { return bugKey(b) == sum.Fingerprint })
	if e.Moved {
		sum.Moved += count
	}
	for _, bug := range bugs {
		key := bugKey(bug)
		if key == sum.Fingerprint || slices.Contains(e.Also, key) {
			continue
		}
		e.Also = append(e.Also, key)
		sh := sum.shareOf(key)
		if sh.Count == 0 || since.Before(sh.FirstSeen) {
			sh.FirstSeen = since
		}
		if byTime(sh.Latest, e.Crash) <= 0 {
			sh.Latest = crashOf(e.Crash, bug)
		}
		sh.Count += count
		if e.Moved {
			sh.Moved += count
		}
	}
}

// shareOf returns a bug's share, making room for it if it is new.
func (sum *summary) shareOf(key string) *share {
	if sum.Shares[key] != nil {
		return sum.Shares[key]
	}
	if sum.Shares == nil {
		sum.Shares = map[string]*share{}
	}
	if len(sum.Shares) >= maxShares {
		delete(sum.Shares, slices.MinFunc(slices.Collect(maps.Keys(sum.Shares)), func(a, b string) int {
			return byTime(sum.Shares[a].Latest, sum.Shares[b].Latest)
		}))
	}
	sum.Shares[key] = &share{unindexed: true}
	return sum.Shares[key]
}

// reclaim takes back the crashes that regrouping moved away. It is for a bug
// that turns out to have kept its fingerprint: regrouping sees only a tail.
func (sum *summary) reclaim() {
	for key, sh := range sum.Shares {
		sh.Count, sh.Moved = sh.Count-sh.Moved, 0
		if sh.Count == 0 {
			delete(sum.Shares, key)
		}
	}
	for i := range sum.Entries {
		if e := &sum.Entries[i]; e.Moved {
			e.Moved, e.Also = false, nil
		}
	}
	sum.Moved = 0
}

// upgrade gives a summary in format 1 its shares. Its pruned crashes go with the
// kept ones where the first and the last of those agree, and otherwise stay.
func (s *Store) upgrade(sum *summary) {
	if sum.Version >= formatVersion {
		return
	}
	sum.Version, sum.changed = formatVersion, true
	regroup := func(e *entry) []tombstone.Bug {
		t, err := s.read(e.file())
		if err != nil {
			return nil // the survey reports it
		}
		return t.Regroup()
	}
	if len(sum.Entries) == 0 {
		return
	}
	first, last := &sum.Entries[0], &sum.Entries[len(sum.Entries)-1]
	bugs := regroup(last)
	sameBug := func(a, b tombstone.Bug) bool { return a.Fingerprint == b.Fingerprint }
	agree := first == last || slices.EqualFunc(regroup(first), bugs, sameBug)
	for i := range sum.Entries {
		switch e := &sum.Entries[i]; {
		case !agree:
			sum.share(e, regroup(e), 1, e.Timestamp)
		case e == first:
			sum.share(e, bugs, 1+sum.Count-len(sum.Entries), sum.FirstSeen)
		default:
			sum.share(e, bugs, 1, e.Timestamp)
		}
	}
}

// addShare adds to a bug what a summary counts for it.
func (bug *Bug) addShare(sum *summary, key string) {
	sh := sum.Shares[key]
	if sh == nil {
		return
	}
	if bug.Count == 0 || sh.FirstSeen.Before(bug.FirstSeen) {
		bug.FirstSeen = sh.FirstSeen
	}
	if bug.Count == 0 || sh.Latest.Timestamp.After(bug.LastSeen) {
		bug.LastSeen, bug.Latest = sh.Latest.Timestamp, sh.Latest
	}
	bug.Count += sh.Count
	described := tombstone.Bug{Fingerprint: key, ErrorName: sh.Latest.ErrorName, Message: sh.Latest.Message, Location: sh.Latest.Location}
	for _, e := range sum.Entries {
		if e.kept() && slices.Contains(e.Also, key) {
			bug.Kept = append(bug.Kept, crashOf(e.Crash, described))
		}
	}
	slices.SortFunc(bug.Kept, byTime)
	if len(bug.Kept) > 0 {
		bug.Latest = bug.Kept[len(bug.Kept)-1]
	}
}

// whole returns a summary's bug with its shares in other summaries.
func (s *Store) whole(sum *summary) Bug { return s.wholeFrom(sum, s.load) }

func (s *Store) wholeFrom(sum *summary, load func(key string) (*summary, error)) Bug {
	bug := sum.bug()
	index, _ := readRegular(s.indexPath(sum.Fingerprint)) // most bugs have none
	for _, key := range slices.Compact(slices.Sorted(strings.FieldsSeq(string(index)))) {
		if !isPlainName(key) {
			continue
		}
		if other, err := load(key); err == nil { // the next survey reports a damaged one
			bug.addShare(other, sum.Fingerprint)
		}
	}
	return bug
}

// bugs returns every bug of a survey with its shares, in no order.
func (v *survey) bugs() []Bug {
	byKey := make(map[string]*Bug, len(v.summaries))
	for key, sum := range v.summaries {
		byKey[key] = new(sum.bug())
	}
	for _, sum := range v.summaries {
		for key := range sum.Shares {
			if byKey[key] == nil {
				byKey[key] = new(Bug)
			}
			byKey[key].addShare(sum, key)
		}
	}
	bugs := make([]Bug, 0, len(byKey))
	for _, bug := range byKey {
		if bug.Count > 0 {
			bugs = append(bugs, *bug)
		}
	}
	return bugs
}

func (s *Store) indexPath(key string) string { return filepath.Join(s.summaryDir(), key+indexExt) }

// indexShares names a summary in the index file of each new share. It comes before
// the summary is saved, because an index may name too much but never too little.
func (s *Store) indexShares(sum *summary) error {
	for key, sh := range sum.Shares {
		if !sh.unindexed {
			continue
		}
		file, err := userfs.OpenFile(s.indexPath(key), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		// The space in front sets the name apart from one that a full disk cut short.
		_, err = file.WriteString(" " + sum.Fingerprint + "\n")
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		sh.unindexed = false
	}
	return nil
}

// sweepIndexes removes the index files of bugs that have no share left.
func (s *Store) sweepIndexes(plans []*plan) {
	shared := map[string]bool{}
	for _, p := range plans {
		for key := range p.sum.Shares {
			shared[key] = shared[key] || !p.forget
		}
	}
	names, _ := namesIn(s.summaryDir(), indexExt)
	for _, name := range names {
		if key := strings.TrimSuffix(name, indexExt); !shared[key] {
			os.Remove(s.indexPath(key))
		}
	}
}
