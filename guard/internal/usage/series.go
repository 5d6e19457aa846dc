package usage

import (
	"slices"
	"time"

	"github.com/fatal-guard/fatal-guard/tombstone"
)

const (
	// recentPoints are never thinned: the moments before a crash matter most.
	recentPoints = 20
	olderPoints  = 100
)

// point is the sum of a snapshot.
type point struct {
	at, cpu                   time.Duration // both since the start
	rss                       int64
	threads, files, processes int
}

// series keeps a bounded number of points that cover a whole life. Time is
// divided into equal spans, each standing for the point in it with the most
// memory, and the spans double in length whenever there are too many.
type series struct {
	older  []point
	recent []point
	span   time.Duration
}

func (s *series) add(p point) {
	if len(s.recent) == recentPoints {
		s.older = s.merge(s.older, s.recent[0])
		s.recent = slices.Delete(s.recent, 0, 1)
	}
	s.recent = append(s.recent, p)
	for len(s.older) > olderPoints {
		s.span = max(2*s.span, firstSample)
		thinned := s.older[:0]
		for _, old := range s.older {
			thinned = s.merge(thinned, old)
		}
		s.older = thinned
	}
}

// merge appends p, or lets it compete with the last point for their span. The
// first point always stays.
func (s *series) merge(points []point, p point) []point {
	last := len(points) - 1
	if last < 1 || s.span == 0 || points[last].at/s.span != p.at/s.span {
		return append(points, p)
	}
	if p.rss >= points[last].rss {
		points[last] = p
	}
	return points
}

// samples gives each point the average CPU use since the one before it.
func (s *series) samples() []tombstone.Sample {
	samples := make([]tombstone.Sample, 0, len(s.older)+len(s.recent))
	var before point
	for _, p := range slices.Concat(s.older, s.recent) {
		samples = append(samples, tombstone.Sample{
			ElapsedS:   round(p.at.Seconds(), 3),
			RSSMB:      megabytes(p.rss),
			CPUPercent: percent(p.cpu-before.cpu, p.at-before.at),
			Threads:    p.threads,
			OpenFiles:  p.files,
			Processes:  p.processes,
		})
		before = p
	}
	return samples
}
