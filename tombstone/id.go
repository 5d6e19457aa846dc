package tombstone

import (
	"math/rand/v2"
	"time"
)

// newID returns 20 characters: 52 bits of microseconds, which last until 2112,
// then 48 random ones. No bit is spent on leading zeros, so the first six
// characters already tell apart crashes a few seconds apart.
func newID(at time.Time) string {
	const alphabet = "0123456789abcdefghjkmnpqrstvwxyz" // Crockford's: in order, and no look-alikes
	high, low := uint64(max(at.UnixMicro(), 0))<<12|rand.Uint64N(1<<12), rand.Uint64()
	var id [20]byte
	for i := range id {
		id[i] = alphabet[high>>59]
		high, low = high<<5|low>>59, low<<5
	}
	return string(id[:])
}
