package trace

import (
	"cmp"
	"encoding/hex"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
)

// ruleVersion changes whenever the same failure may get another fingerprint.
const ruleVersion = 1

// Fingerprint returns 16 hex digits that are equal for repeats of one bug, on
// any machine, and what they were made from. d is Diagnose(f).
func Fingerprint(f Failure, d Diagnosis) (string, Grouping) {
	var parts []string
	add := func(label, value string) {
		const maxPart = 300
		if value != "" {
			parts = append(parts, label+": "+clip(strings.ToValidUTF8(value, "\uFFFD"), maxPart))
		}
	}
	if d.Found {
		add("error", d.ErrorName)
		add("message", normalize(cmp.Or(d.identity.subject, d.Message), f.Cwd, d.identity.symbolic))
		add("test", normalize(d.identity.test, f.Cwd, true))
		add("detail", normalize(d.identity.detail, f.Cwd, true))
		add("in", culprit(d.Frames, f.Cwd, isOverflow(d.ErrorName+" "+d.Message)))
		for _, cause := range causeParts(d.Causes, f.Cwd) {
			add("cause", cause)
		}
	}
	// A message may also be masked away to nothing.
	silent := parts == nil
	if silent {
		add("status", f.ending())
	}
	if silent || d.identity.vague {
		add("program", program(f.Argv, f.Cwd))
	}
	return digest(strconv.Itoa(ruleVersion) + "\n" + strings.Join(parts, "\n")), Grouping{Version: ruleVersion, Parts: parts}
}

// digest returns 16 hex digits. FNV rather than SHA-256, whose package does
// work at start-up; nothing relies on a collision being hard to make.
func digest(text string) string {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(text)) // a hash never fails
	return hex.EncodeToString(hash.Sum(nil))
}

// ending names how a run ended, without durations, sizes or the signal that
// the wrapper happened to need.
func (f *Failure) ending() string {
	switch {
	case f.Cause == "start":
		return "start " + strconv.Itoa(f.ExitCode)
	case f.endedByWrapper():
		return f.Cause
	case f.Signal != "":
		return f.Signal
	}
	return cmp.Or(normalize(f.Summary, f.Cwd, false), "exit "+strconv.Itoa(f.ExitCode))
}

// causeParts describes each distinct cause. They are sorted because the members
// of a group come in the order in which they happened to fail.
func causeParts(causes []Cause, cwd string) []string {
	parts := make([]string, len(causes))
	for i, c := range causes {
		parts[i] = strings.Join(strings.Fields(c.ErrorName+" "+normalize(c.Message, cwd, false)+" "+culprit(c.Frames, cwd, false)), " ")
	}
	slices.Sort(parts)
	return slices.Compact(parts)
}

// culprit names the innermost function of the program's own, and its file.
func culprit(frames []Frame, cwd string, overflowed bool) string {
	var names []string
	for _, f := range frames {
		if f.Own {
			names = append(names, strings.TrimSpace(functionIdentity(f.Function)+" "+fileIdentity(f.File, cwd)))
		}
	}
	if names == nil {
		return ""
	}
	if !overflowed {
		return names[0]
	}
	// Runaway recursion stops at any point of its cycle, or in a function that
	// the cycle calls: take the same member of the cycle every time.
	const minRepeats = 2
	var cycle []string
	for _, name := range names {
		repeats := 0
		for _, other := range names {
			if other == name {
				repeats++
			}
		}
		if repeats >= minRepeats {
			cycle = append(cycle, name)
		}
	}
	if cycle != nil {
		return slices.Min(cycle)
	}
	return names[0]
}

// functionIdentity drops the numbers that compilers give to closures, which
// shift when another is added above.
func functionIdentity(function string) string {
	function = upTo(function, " [as ")
	if !containsAny(function, ".func", ".gowrap", "$", "__", "{closure", "-fun-", "<") {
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
	name := pathIdentity(file, "", true)
	if rest, ok := underDir(file, cwd); ok {
		name = maskIDs(baseName(rest), true)
		if folder, _, nested := cutLast(rest, "/"); nested && hasAnyPrefix(name, "index.", "__init__.", "__main__.", "mod.") {
			return maskIDs(baseName(folder), true) + "/" + name
		}
	}
	return name
}

func isOverflow(text string) bool {
	return containsAny(strings.ToLower(text), "stack overflow", "stackoverflow", "stack-overflow", "recursion", "call stack size", "stack level too deep")
}
