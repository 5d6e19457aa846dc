//go:build unix

package relay

import (
	"time"

	"github.com/fatal-guard/fatal-guard/guard/internal/fdio"
)

const (
	// floodBytes of output earn a larger pipe. Pipe memory has a limit for each
	// user, so quiet commands must not take any.
	floodBytes = 256 << 10
	// A batch under smallBatch is worth a nap to let the next one grow.
	smallBatch = 32 << 10
	napLength  = 250 * time.Microsecond
	// restAfterMiss is how many batches go unpaced after a nap gathered little.
	restAfterMiss = 200
)

// pacer makes a stream of small writes cheap. A relay that keeps up with it is
// woken for every write, and the command pays for each waking. A command that
// waits for answers gains nothing from naps, so it gets next to none.
type pacer struct {
	total  int
	napped bool
	rest   int
}

// moved is told the size of each batch that was taken from the source pipe.
func (p *pacer) moved(source, size int) {
	if p.total < floodBytes {
		if p.total += size; p.total >= floodBytes {
			growPipe(source, bufferSize)
		}
		return
	}
	switch {
	case p.napped && size <= fdio.PipeBuf:
		p.napped, p.rest = false, restAfterMiss
	case p.rest > 0:
		p.rest--
	default:
		if p.napped = size < smallBatch; p.napped {
			nap(napLength)
		}
	}
}
