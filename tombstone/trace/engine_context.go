package trace

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// What the lines around a line add to the general reader's view of it.

// skipUsage marks the help text that programs print after a wrong option, whose words are about anything.
func (k *ranking) skipUsage() {
	inUsage := false
	for i, line := range k.lines {
		inUsage = hasAnyPrefix(line, "usage:", "Usage:", "USAGE:", "Usage of ", "Synopsis:", "Options:") ||
			inUsage && (line == "" || indentOf(line) > 0 || strings.HasSuffix(line, ":"))
		if e := &k.entries[i]; inUsage && e.report == nil && !e.has(marked|placed) && e.role != roleVerdict {
			*e = entry{role: roleDetail}
		}
	}
}

// joinPlaces makes one entry of a place that stands alone and the text above or below it.
func (k *ranking) joinPlaces() {
	for i := range k.entries {
		e := &k.entries[i]
		at, alone := e.at, e.has(placed) && isOneOf(e.text, "", "Failure", "FAILED:")
		if !alone && e.report == nil && !e.has(placed) {
			at, alone = placeAlone(k.line(i))
		}
		if !alone {
			continue
		}
		if k.placeLineAbove(i, at) {
			*e = entry{role: roleDetail}
		} else if e.has(placed) {
			k.takeTextFromBelow(i)
		}
	}
}

// placeLineAbove gives the place at line i to the error above it, and reports whether there was one.
func (k *ranking) placeLineAbove(i int, at site) bool {
	const reach = 3
	above := k.nearest(i, -1, reach)
	if above < 0 {
		return false
	}
	e, message := &k.entries[i], &k.entries[above]
	switch {
	case message.role != roleCandidate || message.report != nil || message.at.file != "":
		return false
	case above == i-1 && isArrow(k.line(i)):
		message.evidence = message.evidence&^plain | placed
	case message.has(marked) && !e.has(marked) && (indentOf(k.line(i)) > 0 || !e.has(placed)):
		message.evidence |= citesPlace
	default:
		return false
	}
	message.at = at
	return true
}

// takeTextFromBelow completes the place at line i with what follows it and the source that it quotes.
func (k *ranking) takeTextFromBelow(i int) {
	const reach = 8
	e, below := &k.entries[i], k.nearest(i, 1, reach)
	if caret := k.next(i+1, reach, isCaret); caret >= 0 && (caret < below || below < 0) && !e.has(marked) {
		if label := strings.TrimLeft(k.line(caret), " ^~-|"); strings.Contains(label, " ") {
			e.text = label
			return
		}
	}
	var next entry
	if below >= 0 {
		next = k.entries[below]
	}
	if next.role != roleOrdinary && next.role != roleCandidate || next.has(placed|failedTest) || next.report != nil || next.numbered {
		if next.numbered {
			k.entries[below].at = e.at
		}
		*e = entry{role: roleDetail}
		return
	}
	e.name, e.text = next.name, sentence(cmp.Or(next.text, k.line(below)), k.slice(below+1, k.explanationEnd(below)))
	if !e.has(warning) {
		e.evidence |= next.evidence & (marked | worded | warning)
	}
	k.entries[below] = entry{role: roleDetail}
}

// nearest returns the first line from i in one direction that is more than a detail, or -1.
func (k *ranking) nearest(i, direction, reach int) int {
	for at := i + direction; at >= 0 && at < len(k.entries) && (at-i)*direction <= reach; at += direction {
		if k.entries[at].role != roleDetail {
			return at
		}
	}
	return -1
}

// endsOnWarnings reports whether the last lines blame warnings, as under -Werror or --strict.
func (k *ranking) endsOnWarnings() bool {
	const reach = 20
	return slices.ContainsFunc(k.entries[max(len(k.entries)-reach, 0):], func(e entry) bool { return e.warnings })
}

// addContext adds the evidence that lies in the lines around each.
func (k *ranking) addContext() {
	hasTests := k.failure.cutShort()
	for _, e := range k.entries {
		hasTests = hasTests || e.tally && e.role == roleVerdict
	}
	strict := k.endsOnWarnings()
	const headingReach = 4
	heading := -headingReach - 1
	for i := range k.entries {
		e := &k.entries[i]
		if e.heading {
			heading = i
		}
		if e.role != roleCandidate || e.report != nil {
			continue
		}
		if e.has(marked) && strings.HasSuffix(e.text, ":") && i+1 < len(k.entries) && k.entries[i+1].has(marked) && isUnindented(k.line(i+1)) {
			*e = entry{role: roleDetail} // it only introduces the next error
			continue
		}
		const footerReach = 6
		if above := k.nearest(i, -1, footerReach); above >= 0 && k.entries[above].footer && e.evidence != 0 && !e.has(placed|failedTest|crashed) {
			e.evidence |= afterFooter
		}
		if strict && e.has(warning) {
			e.evidence |= blamed
		}
		if i-heading <= headingReach && !e.has(warning) {
			e.evidence, heading = e.evidence&^plain|underHeading, -headingReach-1
		}
		if hasTests && !e.has(placed) && (e.numbered || hasCross(e.text)) {
			e.evidence = failedTest
		}
		if !e.has(placed|failedTest) && k.quotesSource(i) {
			e.evidence |= citesPlace
		}
		if e.evidence == 0 {
			e.role = roleOrdinary
		}
	}
}

// skipRepeats takes a plain line for progress if many lines beside it differ only in
// their numbers, as in "copied file 17 of the set".
func (k *ranking) skipRepeats() {
	const fewest = 20 // a short list may be of complaints
	withoutDigits := func(line string) string {
		return strings.Join(strings.FieldsFunc(line, unicode.IsDigit), "#")
	}
	run := 0
	for i := range k.entries {
		e := &k.entries[i]
		if e.evidence != plain || e.report != nil {
			run = 0
			continue
		}
		if run > 0 && (k.line(i) == k.line(i-1) || withoutDigits(k.line(i)) != withoutDigits(k.line(i-1))) {
			run = 0
		}
		run++
		if run >= fewest {
			for at := i + 1 - fewest; at <= i; at++ {
				k.entries[at] = entry{role: roleOrdinary}
			}
		}
	}
}

// quotesSource reports whether source with a caret stands just below line i.
func (k *ranking) quotesSource(i int) bool {
	return k.line(i+1) != "" && k.entries[i+1].role == roleDetail && isCaret(k.line(i+2))
}
