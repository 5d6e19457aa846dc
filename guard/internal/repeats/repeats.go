// Package repeats decides which of the errors that a running command prints get
// a tombstone. Each tombstone counts the repeats since the one before.
package repeats

import (
	"maps"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/fatal-guard/fatal-guard/tombstone"
)

// Each limit allows a burst at once, and then one in each interval.
const (
	// For the tombstones of one bug.
	bugBurst, bugInterval = 5, 30 * time.Second
	// For new bugs of one type and place, which a word from a request in the message makes without end.
	// While they keep coming the interval doubles, so that a server does not fill the store and the drafts.
	siteBurst, siteInterval = 10, time.Minute
	// For all new bugs.
	newBurst, newInterval = 100, 10 * time.Second
)

// maxKeys bounds the errors that are remembered.
const maxKeys = 500

// Sighting is an error that was printed, once or more.
type Sighting struct {
	Key   string // equal for repeats; several may turn out to be one bug once they are redacted
	Site  string // its type and place
	Count int
	// Build returns its tombstone, or nil if it is no error after all.
	Build func() *tombstone.Tombstone
}

// Counter counts the errors of one run. It is for one goroutine at a time.
type Counter struct {
	// Dropped counts the errors that were too many to be recorded, or counted for a bug.
	Dropped int

	byKey   map[string]*bug // nil for what is no error
	sites   map[string]*siteLimit
	newBugs *rate.Limiter
	pending []*bug // those with a count, the oldest first
}

type bug struct {
	fingerprint string
	limit       *rate.Limiter
	count       int // since its last tombstone
	build       func() *tombstone.Tombstone
}

// NewCounter returns a Counter that has seen nothing.
func NewCounter() *Counter {
	return &Counter{byKey: map[string]*bug{}, sites: map[string]*siteLimit{}, newBugs: rate.NewLimiter(rate.Every(newInterval), newBurst)}
}

// Add counts a sighting.
func (c *Counter) Add(s Sighting, now time.Time) {
	b, known := c.byKey[s.Key]
	if !known {
		if !c.admit(s.Site, now) {
			c.Dropped += s.Count
			return
		}
		t := s.Build()
		b, s.Build = c.bugOf(t), func() *tombstone.Tombstone { return t }
		c.byKey[s.Key] = b
	}
	if b == nil {
		return
	}
	if b.count == 0 {
		c.pending = append(c.pending, b)
	}
	b.count, b.build = b.count+s.Count, s.Build
}

// admit reports whether there is room for a new error now.
func (c *Counter) admit(site string, now time.Time) bool {
	if c.newBugs.TokensAt(now) < 1 {
		return false
	}
	if len(c.byKey) >= maxKeys {
		maps.DeleteFunc(c.byKey, func(_ string, b *bug) bool { return b == nil || b.count == 0 })
		clear(c.sites)
	}
	if c.sites[site] == nil {
		c.sites[site] = &siteLimit{}
	}
	return len(c.byKey) < maxKeys && c.sites[site].allow(now) && c.newBugs.AllowN(now, 1)
}

// siteLimit limits the new bugs of one type and place.
type siteLimit struct {
	limiter *rate.Limiter
	asked   time.Time // when it last had a new one
	refused bool      // since the last that was allowed
}

func (s *siteLimit) allow(now time.Time) bool {
	if s.limiter == nil || now.Sub(s.asked) >= siteBurst*siteInterval {
		*s = siteLimit{limiter: rate.NewLimiter(rate.Every(siteInterval), siteBurst)}
	}
	allowed := s.limiter.AllowN(now, 1)
	if allowed && s.refused {
		s.limiter.SetLimitAt(now, s.limiter.Limit()/2)
	}
	s.asked, s.refused = now, !allowed
	return allowed
}

func (c *Counter) bugOf(t *tombstone.Tombstone) *bug {
	if t == nil {
		return nil
	}
	for _, b := range c.byKey {
		if b != nil && b.fingerprint == t.Fingerprint {
			return b
		}
	}
	return &bug{fingerprint: t.Fingerprint, limit: rate.NewLimiter(rate.Every(bugInterval), bugBurst)}
}

// Due returns a tombstone for each bug that has been seen again and may have one now.
func (c *Counter) Due(now time.Time) []*tombstone.Tombstone {
	return c.take(func(b *bug) bool { return b.limit.AllowN(now, 1) })
}

// Rest returns a tombstone for each bug that has been seen since its last.
func (c *Counter) Rest() []*tombstone.Tombstone { return c.take(func(*bug) bool { return true }) }

func (c *Counter) take(isDue func(*bug) bool) (due []*tombstone.Tombstone) {
	c.pending = slices.DeleteFunc(c.pending, func(b *bug) bool {
		if !isDue(b) {
			return false
		}
		if t := b.build(); t != nil {
			t.Repeats = b.count - 1
			due = append(due, t)
		}
		b.count, b.build = 0, nil
		return true
	})
	return due
}
