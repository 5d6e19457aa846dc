package trace

import (
	"path"
	"slices"
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// An origin says where an error arose, which decides what its bug is known by.
type origin int

const (
	// originProgram is an error outside a test, or one that the program's own code
	// raised under test. It is one bug whichever tests came upon it.
	originProgram origin = iota
	// originAssertion is a test's own check. It is known by that test, since its
	// wording changes with the values and with the runner's settings.
	originAssertion
	// originTest is any other error in a test's own code, or in a library that the
	// test called. It is known by the error and the test.
	originTest
	// originUnknown is an error in a test for which the output gives no place. It is
	// known by the error alone.
	originUnknown
)

func (d Diagnosis) origin() origin {
	id := d.identity
	if id.test == "" {
		return originProgram
	}
	frames := d.identityFrames()
	at := slices.IndexFunc(frames, func(f Frame) bool { return f.Own && f.File != "" })
	outsideTests := at >= 0 && !IsTestFile(frames[at].File)
	switch {
	case id.unexplained:
		return originAssertion
	case d.isAssertion():
		// Without a test's frame below it, this may be a test in a file of any name.
		if outsideTests && testFile(frames[at:]) != "" && !inTestFolder(frames[at].File) {
			return originProgram
		}
		return originAssertion
	case id.summarised && strings.HasSuffix(d.Message, "..."):
		return originTest
	case id.summarised:
		return originUnknown
	case outsideTests:
		return originProgram
	}
	return originTest
}

// identityFrames leaves out the frames that are printed only under some settings.
func (d Diagnosis) identityFrames() []Frame {
	if d.Runtime == "rust" && d.identity.byFile { // RUST_BACKTRACE adds the rest
		return d.Frames[:min(len(d.Frames), 1)]
	}
	if d.Runtime == "ansible" { // -vv adds the task's place
		return nil
	}
	return d.Frames
}

// isAssertion reports whether a failed test's error is a check that did not hold.
func (d Diagnosis) isAssertion() bool {
	name, message := strings.ToLower(d.ErrorName), strings.ToLower(strs.Clip(d.Message, 20))
	switch {
	case strs.ContainsAny(name, "assert", "expectation", "comparisonfailure", "testfailed", "multiplefailures"), name == "failed":
		return true
	case isOneOf(name, "", "error", "panic") && hasAnyPrefix(message, "assert", "expect(", "expected "):
		return true
	}
	if d.identity.summarised && strings.HasSuffix(message, "...") && !strings.Contains(message, " ") { // cut inside the type
		return hasAnyPrefix(message, "as", "fail")
	}
	// Runners give a type for what was thrown and none for a check, but Jest gives none for a plain Error.
	return name == "" && d.Runtime != "node"
}

// testFile returns the file of the outermost frame in a test's own code, or "".
func testFile(frames []Frame) string {
	for _, f := range slices.Backward(frames) {
		if f.Own && IsTestFile(f.File) {
			return f.File
		}
	}
	return ""
}

// IsTestFile reports whether a source file holds tests. It goes by the names that test runners look for. A file of fixtures
// or helpers is none: many tests share it, as they do the program.
func IsTestFile(file string) bool {
	name := baseName(file)
	ext := path.Ext(name)
	stem := strings.TrimSuffix(name, ext)
	switch {
	case hasAnyPrefix(stem, "test_", "test-"), isOneOf(stem, "test", "tests", "spec"), ext == ".t",
		hasAnySuffix(stem, "_test", "_tests", "-test", ".test", "_spec", "-spec", ".spec", "Test", "Tests", "Spec", "IT", "_SUITE"):
		return true
	case ext == ".py": // pytest and unittest go by the name alone
		return false
	}
	return inTestFolder(file) && !strs.ContainsAny(strings.ToLower(file), "support", "helper", "fixture", "util", "setup")
}

// inTestFolder looks at the nearest folders only, since a whole checkout may be below one named "test".
func inTestFolder(file string) bool {
	const nearest = 2
	dir := path.Dir(slashed(file))
	for range nearest {
		parent, folder := path.Split(dir)
		if isOneOf(folder, "test", "tests", "spec", "__tests__") {
			return true
		}
		dir = strings.TrimSuffix(parent, "/")
	}
	return false
}

// testIdentity drops a case's parameters, which pytest and JUnit put in brackets.
func testIdentity(test, cwd string) string {
	if name, _, ok := strings.Cut(test, "["); ok && strings.HasSuffix(test, "]") && name != "" && !strings.Contains(name, " ") {
		test = name
	}
	return normalize(test, cwd, true)
}
