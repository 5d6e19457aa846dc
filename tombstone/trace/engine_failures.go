package trace

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// A run of tests can show several bugs. Each failed test is diagnosed alone, and
// the tests whose errors have one fingerprint are put together.

// Limits on the bugs of one run.
const (
	maxBugs = 100
	// MaxTestsPerBug is how many of a bug's tests are named.
	MaxTestsPerBug = 100
)

// testBug is one bug and the failed tests that show it.
type testBug struct {
	report    *report
	diagnosis Diagnosis
	tests     []string
}

// testBugs returns the bugs in a series of failed tests, the main one first,
// and how many tests failed.
func (o *output) testBugs(first *report) (bugs []*testBug, tests int) {
	byParts := map[string]*testBug{}
	type testID struct{ name, file string }
	seen, seenNames := map[testID]bool{}, map[string]bool{}
	tally, inFull := o.failedTally(), 0
	for i, r := range append([]*report{first}, first.followers...) {
		if i > 0 && r.test == "" && r.runtime == "" || r.name == "" && strings.TrimSpace(r.message) == "" {
			continue
		}
		// Across a gap, one test's title would be read with another's error.
		if len(first.followers) > 0 && slices.Contains(o.slice(r.start, r.end), Gap) {
			continue
		}
		id := testID{r.test, baseName(testFile(r.frames))}
		// A summary repeats a test, often with less of its error.
		if r.test != "" && (seen[id] || seen[testID{name: r.test}] || id.file == "" && seenNames[r.test]) {
			continue
		}
		// It may also name it differently, but adds none once all that failed are known.
		if r.summarised && tally > 0 && inFull >= tally {
			continue
		}
		if r.test != "" && !r.summarised {
			inFull++
		}
		if r.test != "" {
			seen[id], seenNames[r.test] = true, true
			tests += 1 + len(r.alike)
		}
		d := o.diagnosisOf(r)
		key := strings.Join(errorParts(d, o.failure.Cwd), "\n")
		bug := byParts[key]
		if bug == nil && r.summarised {
			bug = explainedBy(bugs, d, o.failure.Cwd)
		}
		if bug == nil {
			bug = &testBug{report: r, diagnosis: d}
			bugs = append(bugs, bug)
		}
		byParts[key] = bug
		if r.test != "" {
			bug.tests = append(append(bug.tests, r.test), r.alike...)
		}
	}
	// A test that is only listed, without its error, is no bug beside those that have one.
	if explained := slices.DeleteFunc(slices.Clone(bugs), func(b *testBug) bool { return b.report.unexplained }); len(explained) > 0 {
		bugs = explained
	}
	slices.SortStableFunc(bugs, func(a, b *testBug) int {
		return cmp.Or(trueFirst(a.report.crashed, b.report.crashed), cmp.Compare(b.weight(), a.weight()))
	})
	return bugs[:min(len(bugs), maxBugs)], max(tests, tally)
}

// weight is how many tests a bug explains. One that stopped tests from being run counts as one.
func (b *testBug) weight() int { return max(len(b.tests), 1) }

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// explainedBy returns the bug whose error a summary's line repeats. Such a line
// has no place, and may be cut short. Its test's full report can be missing
// because it was not asked for, or was not kept.
func explainedBy(bugs []*testBug, summary Diagnosis, cwd string) *testBug {
	start, cut := strings.CutSuffix(headline(summary), "...")
	whole := normalize(start, cwd, false)
	if summary.isAssertion() {
		return nil
	}
	for _, b := range bugs {
		if b.diagnosis.origin() == originAssertion {
			continue
		}
		text, alsoCut := strings.CutSuffix(headline(b.diagnosis), "...")
		switch {
		case alsoCut && strings.HasPrefix(start, text):
			b.diagnosis = summary // which says more
			return b
		case cut && strings.HasPrefix(text, start), !cut && normalize(text, cwd, false) == whole:
			return b
		}
	}
	return nil
}

func headline(d Diagnosis) string {
	if d.ErrorName == "" || d.ErrorName == d.Message {
		return d.Message
	}
	return d.ErrorName + ": " + d.Message
}

// testDiagnoses returns a Diagnosis for each bug that a series of failed tests
// shows, the main one first, and how many tests failed.
func (o *output) testDiagnoses(first *report) ([]Diagnosis, int) {
	bugs, failed := o.testBugs(first)
	var all []Diagnosis
	for _, bug := range bugs {
		d := bug.diagnosis
		d.Tests = bug.tests[:min(len(bug.tests), MaxTestsPerBug)]
		d.Snippet = o.snippet(bug.report)
		all = append(all, d)
	}
	return all, failed
}

var (
	countThenWord = pattern{expr: `(?i)\b(\d+) (?:out of \d+ )?(?:tests? |examples? )?(failed|failing|failures?|errors?)\b`}
	wordThenCount = pattern{expr: `(?i)\b(failed|failures|errors)(?:: +|=)(\d+)|(^[#ℹ] fail|, failed|, errors) (\d+)(?:$|,)`}
)

// failedTally returns the number of failed tests by the runner's own count,
// which also covers those whose reports have left the tail.
func (o *output) failedTally() int {
	const reach, longest = 150, 200
	most := perlFailedTests(o.lines)
	for _, line := range o.slice(len(o.lines)-reach, len(o.lines)) {
		line = strings.TrimSpace(upTo(withoutSbtLevel(line), ", Duration: ")) // after which dotnet test names a file
		if len(line) > longest || !isTestTally(strings.ToLower(line)) {
			continue
		}
		count := 0
		for _, m := range wordThenCount.compiled().FindAllStringSubmatch(line, -1) {
			count += number(m[2] + m[4])
		}
		if count == 0 {
			for _, m := range countThenWord.compiled().FindAllStringSubmatch(line, -1) {
				count += number(m[1])
			}
		}
		most = max(most, count)
	}
	return most
}

// isTestTally tells a runner's count from an error that has a number in it: it
// is made of numbers and a few words.
func isTestTally(lower string) bool {
	const words = " test tests example examples spec specs run runs ran assertion assertions result total of out in and with s ms m sec seconds" +
		" fail failed failing failure failures error errors passed passing skipped skips pending todo ignored measured filtered finished" +
		" completed deselected xfailed xpassed warning warnings rerun incomplete risky duration succeeded canceled unexpected summary "
	if !strings.Contains(lower, "fail") && !strings.Contains(lower, "error") {
		return false
	}
	for word := range strings.FieldsFuncSeq(lower, func(r rune) bool { return r < 'a' || r > 'z' }) {
		if !strs.InList(words, word) {
			return false
		}
	}
	return true
}
