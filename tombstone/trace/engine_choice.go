package trace

import (
	"strings"

	"github.com/fatal-guard/fatal-guard/tombstone/internal/record"
)

// fatalReport returns the report that best explains the failure, or nil. A
// runtime's or test runner's own report settles it. Otherwise the other reports
// compete with the lines that no format knows.
func (o *output) fatalReport(isStdout bool) *report {
	reports := o.reports()
	eligible := func(r *report) bool { return o.failure.admits(r) && (!isStdout || !r.mayBeData) }
	var certain *report
	for _, r := range reports {
		if r.rank >= rankFatal && eligible(r) && !isLauncherError(r) && r.beats(certain) {
			certain = r
		}
	}
	if o.failure.cutShort() && (certain == nil || strings.HasSuffix(certain.name, "Interrupt") && certain.rank != rankTest) {
		if tests := newRanking(o, reports).testsFailedSoFar(); tests != nil {
			return tests
		}
	}
	best := certain
	if certain == nil || o.mayBeExpected(certain) {
		ranking := newRanking(o, reports)
		best = ranking.best(eligible)
		if best != nil && o.failure.Cause == record.CauseLogged && ranking.showsNoFailure(best) {
			best = ranking.best(func(r *report) bool { return r.rank != rankWordy && !ranking.showsNoFailure(r) && eligible(r) })
		}
	} else {
		best.score = best.rank.score()
	}
	if best != nil {
		o.addChildsError(best)
	}
	return best
}

// showsNoFailure reports whether a run that passes may well print r: a warning, or an
// error word that is not among its last, with no verdict of failure after it.
func (k *ranking) showsNoFailure(r *report) bool {
	const amongLastWords score = 22
	e := &k.entries[r.start]
	if e.has(underHeading|blamed) || r.start <= k.lastVerdict {
		return false
	}
	return e.has(warning) || r.rank == rankWordy && r.score < amongLastWords && !e.has(citesPlace)
}

// mayBeExpected reports whether a crash was followed by a test that passed, as
// when the test provokes it in a child process.
func (o *output) mayBeExpected(r *report) bool {
	if r.rank == rankTest || r.inSeries || o.failure.leastRank() == rankFatal {
		return false
	}
	const reach = 50
	for i := r.end; i < min(r.end+reach, len(o.lines)); i++ {
		if e := o.classify(i); e.role == rolePassed || e.role == roleVerdict || e.has(failedTest) {
			return e.role == rolePassed
		}
	}
	return false
}
