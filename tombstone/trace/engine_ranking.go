package trace

import (
	"cmp"
	"strings"
)

// A ranking is the general reader: it scores every line of an output by its
// evidence and its position, whatever program printed it.
type ranking struct {
	*output
	entries []entry
	scores  []score
	// lastVerdict is the last line that says that something failed, or -1.
	lastVerdict int
}

func newRanking(o *output, reports []*report) *ranking {
	k := &ranking{output: o, entries: make([]entry, len(o.lines)), scores: make([]score, len(o.lines))}
	claimed := make([]bool, len(o.lines))
	for _, r := range reports {
		for i := r.start; i < r.end; i++ {
			claimed[i] = true
		}
		if e := &k.entries[r.start]; r.rank != rankNone && (e.report == nil || r.beats(e.report)) {
			*e = reportEntry(r)
		}
	}
	for i := range k.entries {
		if !claimed[i] {
			k.entries[i] = o.classify(i)
		}
	}
	k.skipUsage()
	k.joinPlaces()
	k.addContext()
	k.skipRepeats()
	k.lastVerdict = -1
	for i, e := range k.entries {
		if e.role == roleVerdict {
			k.lastVerdict = i
		}
	}
	k.scoreEntries()
	return k
}

// reportEntry enters a format's report at its first line.
func reportEntry(r *report) entry {
	e := entry{role: roleCandidate, report: r, name: r.name, text: r.message}
	lower := strings.ToLower(r.message)
	switch {
	case r.rank == rankPlain:
	case isCrash(lower) && r.rank <= rankLine && r.rank > rankFooter:
		e.evidence = crashed
	case r.test != "":
		e.evidence = failedTest
	case r.rank >= rankTrace && isLauncherError(r) && (hasOwn(r.frames) || r.name != ""):
		e.evidence = relayed
	case r.rank == rankFooter || isLauncherError(r):
		return entry{role: roleVerdict, footer: true}
	case r.rank <= rankTrace && r.name == "" && r.causes == nil && isEpilogue(lower):
		return entry{role: roleVerdict}
	}
	return e
}

// best returns the report for the eligible line with the highest score, or nil.
// The later line wins a tie, and a line that gives up rules out the traces before it.
func (k *ranking) best(eligible func(*report) bool) *report {
	var best, lastFinal *report
	bestAt := -1
	for i := len(k.entries) - 1; i >= 0; i-- {
		e := &k.entries[i]
		points := k.scores[i]
		if e.report != nil && e.report.rank != rankPlain || e.has(marked) {
			points = max(points, scoreLeast) // an error stays one, however long ago
		}
		if e.role != roleCandidate || points < scoreLeast || best != nil && points <= best.score {
			continue
		}
		r := k.reportAt(i)
		if r == nil || !eligible(r) {
			continue
		}
		r.score = points
		if best != nil && best.final {
			lastFinal = cmp.Or(lastFinal, best)
		}
		if lastFinal == nil || !lastFinal.overrules(r) {
			best, bestAt = r, i
		}
	}
	if best == nil {
		return nil
	}
	if first := k.reportOfRun(bestAt); first != nil && eligible(first) {
		first.score = best.score
		return first
	}
	return best
}

// reportAt returns the report for the candidate at line i, or nil if it says nothing.
func (k *ranking) reportAt(i int) *report {
	e := &k.entries[i]
	if e.report != nil {
		return e.report
	}
	r := &report{name: e.name, message: e.text, rank: e.rank(), start: i, end: i + 1}
	if e.at.file != "" {
		r.runtime, r.symbolic, r.frames = languageOf(e.at.file), e.has(placed), []Frame{k.frame("", e.at.file, e.at.line)}
	}
	if !e.has(plain) && (r.message == "" || strings.HasSuffix(r.message, ":")) {
		r.message = sentence(r.message, k.slice(i+1, k.explanationEnd(i)))
	}
	if r.message == "" {
		return nil
	}
	r.vague, r.weak = e.has(plain|terse), isBareDeath(strings.ToLower(r.message))
	r.final = e.final && !e.has(survived)
	// On stdout, "error: ..." is a report only among the program's last lines.
	const nearEnd = 3
	isRecord := e.logged || e.has(marked) && e.name == "" && k.next(i+nearEnd, len(k.lines), notBlank) < 0
	r.mayBeData = !isRecord && !e.has(placed) && k.scores[i] != scoreCounted
	return r
}

// explanationEnd returns the end of the few lines after line i that may complete its sentence.
func (k *ranking) explanationEnd(i int) int {
	const reach = 3
	end := i + 1
	for end < min(i+1+reach, len(k.entries)) && k.entries[end].role != roleVerdict && k.entries[end].role != rolePassed {
		end++
	}
	return end
}

// rank places a line among the formats' reports.
func (e *entry) rank() rank {
	switch {
	case e.has(survived):
		return rankHandled
	case e.fatal:
		return rankTrace
	case e.has(marked | placed | crashed | failedTest | fromProgram):
		return rankLine
	case e.has(plain):
		return rankPlain
	}
	return rankWordy
}
