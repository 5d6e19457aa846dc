package origin

import (
	"sync"
	"time"

	"github.com/fatal-guard/fatal-guard/draft/internal/strict"
)

// These spare a batch of tombstones from reading the same files for each.
var (
	folders  = cache[*folder]{most: 8}
	files    = cache[*strict.Code]{most: 256}
	programs = cache[*strict.Code]{most: 8}
)

// cache keeps what was read for a moment, since a watcher must see edits. The
// moment grows with the time that reading took, so that is never most of the work.
type cache[T any] struct {
	most int

	mutex   sync.Mutex
	entries map[string]func() T
	until   time.Time
}

func (c *cache[T]) get(path string, read func(path string) T) T {
	c.mutex.Lock()
	if time.Now().After(c.until) || len(c.entries) > c.most {
		c.entries, c.until = map[string]func() T{}, time.Now().Add(time.Second)
	}
	entry := c.entries[path]
	if entry == nil {
		entry = sync.OnceValue(func() T {
			defer c.spend(time.Now())
			return read(path)
		})
		c.entries[path] = entry
	}
	c.mutex.Unlock()
	return entry()
}

// spend notes that some reading went on from start until now.
func (c *cache[T]) spend(start time.Time) {
	const times = 5
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.until = c.until.Add(times * time.Since(start))
}
