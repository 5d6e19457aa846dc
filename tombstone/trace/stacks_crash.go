package trace

import (
	"slices"

	"github.com/fatal-guard/fatal-guard/internal/base/crashsignal"
	"github.com/fatal-guard/fatal-guard/tombstone/internal/record"
)

// withCrash takes the place from a thread that crashed, unless the output has an
// error with as good a place. The stacks are in order of time, the latest first.
func withCrash(f *Failure, d Diagnosis, stacks []record.ProcessStacks) Diagnosis {
	var process *record.ProcessStacks
	var stack *record.Stack
	best := 0
	for i := range stacks {
		candidate := crashedThread(&stacks[i])
		if candidate == nil {
			continue
		}
		score := 2 * relevance(f, d, &stacks[i])
		if score > 0 && hasOwn(candidate.Frames) {
			score++
		}
		if score > best {
			process, stack, best = &stacks[i], candidate, score
		}
	}
	if stack == nil || d.Location != "" && !isInExtension(d, process, stack) {
		return d
	}
	onlySymptom := namesNoCause(d) || isInExtension(d, process, stack)
	d.takeFrames(process, stack)
	if hasOwn(stack.Frames) && onlySymptom {
		d.identity.weak, d.identity.stack = false, parts{"crash: " + process.Signal}
		d.identifyBy(fromRunawayRecursion(stack.Frames), f.Cwd)
	}
	return d
}

// isInExtension reports whether an interpreter has told of a signal with only its
// own frames, as faulthandler does, while the stack has the line of an extension that they called.
func isInExtension(d Diagnosis, process *record.ProcessStacks, stack *record.Stack) bool {
	own, _ := stack.OwnFrame()
	return process.Runtime == "python" && own.Module != "" && own.File != "" && crashsignal.In(d.Message) != ""
}

func crashedThread(process *record.ProcessStacks) *record.Stack {
	at := slices.IndexFunc(process.Threads, func(s record.Stack) bool { return s.State == record.ThreadCrashed && len(s.Frames) > 0 })
	if at < 0 {
		return nil
	}
	return &process.Threads[at]
}

// relevance says how surely a crash is what the diagnosis is about. It is 0 for
// one that the program expected, as a death test or a probe does, since that is
// followed by another error.
func relevance(f *Failure, d Diagnosis, crash *record.ProcessStacks) int {
	const unrelated, possible, named = 0, 1, 2
	ranIn := func(bug Diagnosis) bool { return len(bug.Tests) > 0 && bug.Tests[0] == crash.Program }
	switch {
	case f.Signal != "" && f.Signal != crash.Signal:
		return unrelated
	case slices.Contains(d.Tests, crash.Program) && (d.identity.crashed || d.identity.unexplained):
		if ranIn(d) {
			return named
		}
		return possible
	case slices.ContainsFunc(d.Others, func(other Diagnosis) bool { return slices.Contains(other.Tests, crash.Program) }):
		return unrelated
	case f.Signal != "", crashsignal.OfStatus(f.ExitCode) == crash.Signal, d.identity.crashed, namesNoCause(d), crashsignal.In(d.ErrorName+"\n"+d.Snippet) != "":
		return possible
	}
	return unrelated
}

// namesNoCause reports whether the output says no more than that something failed or crashed.
func namesNoCause(d Diagnosis) bool {
	id := d.identity
	// An error that names its function, as the JVM's does, is one bug with and without a stack.
	return !d.Found || id.weak || id.vague || id.unexplained || !hasOwn(d.Frames) && crashsignal.In(d.Message) != ""
}

// fromRunawayRecursion drops the calls above one. Which of them finds the stack full is chance.
func fromRunawayRecursion(frames []Frame) []Frame {
	const runaway = 50
	return frames[max(0, slices.IndexFunc(frames, func(f Frame) bool { return f.Own && f.Repeats >= runaway })):]
}
