package trace

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/digest"
	"github.com/fatal-guard/fatal-guard/internal/base/strs"
	"github.com/fatal-guard/fatal-guard/tombstone/internal/record"
)

// RuleVersion says which rules chose a fingerprint's parts. It is not hashed, so
// a bug whose parts are unchanged keeps its fingerprint when the version rises.
const RuleVersion = 2

// hashPrefix is hashed before the parts. Users' drafts and stores are found by
// the result, so it must never change.
const hashPrefix = "1\n"

// Fingerprint returns 16 hex digits that are equal for repeats of one bug, on
// any machine, and what they were made from. d is Diagnose(f).
func Fingerprint(f Failure, d Diagnosis) (string, Grouping) {
	p := slices.Clone(d.identity.stack)
	if d.Found && p == nil {
		p = errorParts(d, f.Cwd)
	}
	silent := p == nil // also when the message is masked away to nothing
	if silent {
		p.add("status", f.ending())
	}
	switch {
	case Weak(f, d):
		p.add("command", command(f.Argv, f.Cwd))
		p.add("project", f.projectIdentity())
	case silent || d.identity.vague:
		p.add("program", program(f.Argv, f.Cwd))
	}
	return hashOf(p), Grouping{Version: RuleVersion, Parts: p}
}

func hashOf(parts []string) string { return digest.FNV(hashPrefix + strings.Join(parts, "\n")) }

// Mask returns a message as it goes into a fingerprint, with # for each value
// that changes between repeats.
func Mask(message string) string { return normalize(message, "", false) }

// Weak reports whether a bug is known only by how the run ended, with no error
// and no stack. Two such runs may have nothing else in common.
func Weak(f Failure, d Diagnosis) bool {
	return d.identity.weak || !d.Found && d.identity.stack == nil && f.Cause != record.CauseStart
}

// projectIdentity tells work trees apart by their whole paths. A folder outside git
// is most often one of many deployed copies, so it goes by its name.
func (f *Failure) projectIdentity() string {
	name := strs.Clip(baseName(f.Project), 100)
	if f.InGit {
		return name + " " + digest.FNV(f.Project)
	}
	return name
}

// parts are what a fingerprint is made from, each as "label: value".
type parts []string

func (p *parts) add(label, value string) {
	const maxPart = 300
	if value != "" {
		*p = append(*p, label+": "+strs.Clip(validUTF8(value), maxPart))
	}
}

func errorParts(d Diagnosis, cwd string) parts {
	var p parts
	id, name, origin := d.identity, commonName(d.ErrorName), d.origin()
	if origin == originAssertion {
		p.add("test", testIdentity(id.test, cwd))
		if file := cmp.Or(testFile(d.identityFrames()), firstOwnFile(d.identityFrames())); file != "" {
			p.add("in", fileIdentity(file, cwd))
		}
		return p
	}
	message := cmp.Or(id.subject, d.Message)
	if message == d.ErrorName {
		message = name
	}
	// Some test reporters leave out the name of JavaScript's plain Error.
	if origin == originProgram && id.test != "" && d.Runtime == "node" {
		name = cmp.Or(name, "Error")
	}
	if name != "Error" || origin == originProgram {
		p.add("error", name)
	}
	p.add("message", normalize(message, cwd, id.symbolic))
	if origin == originTest {
		p.add("test", testIdentity(id.test, cwd))
	}
	if origin == originUnknown {
		return p
	}
	if id.byFile && origin == originProgram {
		// One file can have the same slip in two places. Rust's column tells them apart, and Python's function.
		id.detail, id.byFile = cmp.Or(id.column, id.detail), d.Runtime != "python"
	}
	p.add("detail", normalize(id.detail, cwd, true))
	if own := ownPlaces(d.identityFrames(), cwd, id.byFile); isOverflow(d.ErrorName + " " + d.Message) {
		p.add("in", cycleMember(own))
	} else {
		p.add("in", firstOf(own))
	}

	// The members of a group come in the order in which they happened to fail.
	var causes parts
	for _, c := range d.Causes {
		if name == "TimeoutError" && c.ErrorName == "asyncio.exceptions.CancelledError" {
			continue // how asyncio stops the task, which it shows only since Python 3.9
		}
		words := commonName(c.ErrorName) + " " + normalize(c.Message, cwd, false) + " " + firstOf(ownPlaces(c.Frames, cwd, id.byFile))
		causes.add("cause", strings.Join(strings.Fields(words), " "))
	}
	slices.Sort(causes)
	return append(p, slices.Compact(causes)...)
}

// ownPlaces names the function and file of each of the program's own frames.
func ownPlaces(frames []Frame, cwd string, byFile bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, f := range frames {
			// Since Python 3.12 a comprehension has no frame.
			if !f.Own || isOneOf(f.Function, "<listcomp>", "<dictcomp>", "<setcomp>") {
				continue
			}
			place := fileIdentity(f.File, cwd)
			if !byFile {
				place = strings.TrimSpace(functionIdentity(f) + " " + place)
			}
			if !yield(place) {
				return
			}
		}
	}
}

func firstOwnFile(frames []Frame) string {
	if at := slices.IndexFunc(frames, func(f Frame) bool { return f.Own }); at >= 0 {
		return frames[at].File
	}
	return ""
}

func firstOf(places iter.Seq[string]) string {
	for place := range places {
		return place
	}
	return ""
}

// cycleMember picks the same place every time from a runaway recursion, which
// stops at any point of its cycle, or in a function that the cycle calls.
func cycleMember(places iter.Seq[string]) string {
	sorted := slices.Sorted(places)
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			return sorted[i]
		}
	}
	return firstOf(places)
}

// functionIdentity drops the numbers that compilers give to closures, which
// shift when another is added above.
func functionIdentity(f Frame) string {
	function := upTo(f.Function, " [as ")
	if strings.HasSuffix(f.File, ".rb") { // Ruby 3.4 began to write "block in Order#total"
		if dot := strings.LastIndexAny(function, "#."); dot >= 0 {
			function = function[:strings.LastIndexByte(function[:dot], ' ')+1] + function[dot+1:]
		}
	}
	if !strs.ContainsAny(function, ".func", ".gowrap", "$", "__", "{closure", "-fun-", "<") {
		return function
	}
	return strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' {
			return -1
		}
		return r
	}, upTo(function, "{closure:"))
}

// fileIdentity is a file's name, with its folder when that is what names the module.
func fileIdentity(file, cwd string) string {
	relative, inside := underDir(file, cwd)
	if !inside && (isAbsolute(file) || strings.Contains(file, ":")) {
		return pathIdentity(file, "", true)
	}
	name := maskIDs(baseName(relative), true)
	folder, _, nested := cutLast(strings.TrimPrefix(slashed(relative), "./"), "/")
	if nested && hasAnyPrefix(name, "index.", "__init__.", "__main__.", "mod.") {
		return maskIDs(baseName(folder), true) + "/" + name
	}
	return name
}

func isOverflow(text string) bool {
	return strs.ContainsAny(strings.ToLower(text), "stack overflow", "stackoverflow", "stack-overflow", "recursion", "call stack size", "stack level too deep")
}
