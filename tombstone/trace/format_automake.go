package trace

import "strings"

// automake reads a test that died under Automake's harness. Its output goes to a
// file, so all that shows is the shell's remark on the harness's own line:
//
//	../build-aux/test-driver: line 112: 4711 Aborted   "$@" >> "$log_file" 2>&1
//	FAIL: test-cart
type automake struct{}

const automakeDriver = "test-driver: line "

func init() { register(automake{}) }

func (automake) clues() []clue { return []clue{{automakeDriver, tierFatal}, {"FAIL: ", 0}} }

func (automake) read(o *output, i int) *report {
	// The general reader takes a run in which no test died. In any other, the rest join the series.
	if test, failed := strings.CutPrefix(o.line(i), "FAIL: "); failed {
		if o.lastReport == nil && o.next(i, maxBlock, isAutomakeRemark) < 0 || o.next(i, maxBlock, startsWith("Testsuite summary")) < 0 {
			return nil
		}
		r := newFailedTest("", test, i, i+1)
		r.explainByVerdict("failed")
		return r
	}
	if !isAutomakeRemark(o.line(i)) {
		return nil
	}
	died := shell{}.read(o, i)
	if died == nil || !died.weak {
		return nil
	}
	const parallelTests = 8 // whose outcomes may come between
	outcome := o.next(i+1, parallelTests, startsWith("FAIL: ", "XFAIL: "))
	test, failed := strings.CutPrefix(o.line(outcome), "FAIL: ")
	if !failed {
		return ignored(i, i+1)
	}
	r := newFailedTest("", test, i, outcome+1)
	r.crashed = true
	r.explainByVerdict("failed: " + upTo(died.message, ": "))
	return r
}

func isAutomakeRemark(line string) bool { return strings.Contains(line, automakeDriver) }
