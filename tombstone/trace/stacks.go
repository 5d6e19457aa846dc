package trace

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/strs"
	"github.com/fatal-guard/fatal-guard/tombstone/internal/record"
)

// WithStacks adds to d = Diagnose(f) what the stacks of a hang or a crash say.
// In stacks, it clears Own on the frames that are not the program's, and marks
// the stack that explains the end.
func WithStacks(f Failure, d Diagnosis, stacks []record.ProcessStacks) Diagnosis {
	o := &output{failure: &f}
	for _, process := range stacks {
		for _, stack := range process.Threads {
			o.markOwn(process.Runtime, stack.Frames)
		}
		if test := runningJVMTest(process); test != "" {
			for _, stack := range process.Threads {
				claimPackage(stack.Frames, test)
			}
		}
	}
	if f.Cause == record.CauseTimeout || f.Cause == record.CauseStall {
		return o.withHang(d, stacks)
	}
	if f.endedByWrapper() {
		return d
	}
	return withCrash(&f, d, stacks)
}

// withHang takes the place from the hung process. If that has no code of the
// project's, as sleep or curl has not, the place is where an ancestor waits for it.
func (o *output) withHang(d Diagnosis, stacks []record.ProcessStacks) Diagnosis {
	cwd := o.failure.Cwd
	at := slices.IndexFunc(stacks, func(p record.ProcessStacks) bool { return p.Hung })
	if at < 0 {
		return d
	}
	hung := &stacks[at]
	process, stack := hung, likeliest(hung, cwd)
	for steps := 0; at >= 0 && steps < len(stacks); steps++ {
		candidate := &stacks[at]
		if best := likeliest(candidate, cwd); best != nil && o.isProjects(candidate.Runtime, *best) {
			process, stack = candidate, best
			break
		}
		at = slices.IndexFunc(stacks, func(p record.ProcessStacks) bool { return p.PID == candidate.PPID })
	}
	d.Runtime = cmp.Or(d.Runtime, hung.Runtime)
	if stack == nil || process.Idle && !hasOwn(stack.Frames) {
		return d
	}
	d.takeFrames(process, stack)
	if !hasOwn(stack.Frames) {
		return d
	}
	d.identity.stack = parts{"hang: blocked"}
	if stack.State == record.ThreadRunning {
		d.identity.stack = parts{"hang: spinning"}
	}
	if process != hung {
		d.identity.stack.add("waits for", hung.Program)
	}
	d.identifyBy(stack.Frames, cwd)
	return d
}

// isProjects reports whether a stack has own code that is no installed tool's. Any
// compiled program has own code, also go, cargo or an inner fatal-guard.
func (o *output) isProjects(runtime string, stack record.Stack) bool {
	own, found := stack.OwnFrame()
	if own.Module == "" && runtime != "go" {
		return found
	}
	return o.local(own.File) != own.File || o.local(own.Module) != own.Module
}

// likeliest returns the stack that best explains a process's hang, or nil. Equals
// are ordered by their places, since the order of threads may be chance.
func likeliest(process *record.ProcessStacks, cwd string) (best *record.Stack) {
	places := make([]string, len(process.Threads))
	blockedIn := make(map[string]bool)
	for i, stack := range process.Threads {
		places[i] = stackIdentity(stack.Frames, cwd)
		blockedIn[places[i]] = blockedIn[places[i]] || stack.State == record.ThreadBlocked
	}
	var bestPlace string
	var bestRank int
	for i := range process.Threads {
		stack, place := &process.Threads[i], places[i]
		rank := stack.Rank()
		// In an idle pool, one worker waits for a job while the others queue for its lock.
		if stack.State == record.ThreadLocking && blockedIn[place] {
			rank = record.Stack{State: record.ThreadBlocked, Main: stack.Main}.Rank()
		}
		if len(stack.Frames) > 0 && (best == nil || cmp.Or(
			cmp.Compare(min(len(place), 1), min(len(bestPlace), 1)), cmp.Compare(rank, bestRank), cmp.Compare(bestPlace, place),
		) > 0) {
			best, bestPlace, bestRank = stack, place, rank
		}
	}
	return best
}

func (d *Diagnosis) takeFrames(process *record.ProcessStacks, stack *record.Stack) {
	stack.Explains = true
	d.Frames, _ = innermost(slices.Clone(stack.Frames))
	own, _ := stack.OwnFrame()
	d.Location, d.Runtime = own.Place(), cmp.Or(process.Runtime, d.Runtime, languageOf(own.File))
}

// identifyBy completes the identity of a bug that is known by a stack.
func (d *Diagnosis) identifyBy(frames []Frame, cwd string) {
	d.identity.stack.add("in", stackIdentity(frames, cwd))
	// Unrelated programs have a main in a file of the same name.
	own, _ := record.Stack{Frames: frames}.OwnFrame()
	d.identity.vague = isOneOf(own.Function, "main", "main.main", "<module>", "<anonymous>")
}

// stackIdentity names the innermost own function of a stack, or returns "".
func stackIdentity(frames []Frame, cwd string) string {
	// Without names, the program's functions cannot be told from a library's that is linked in.
	const unnamedFrames = 6
	var places, recurring []string
	unnamed := false
	for _, f := range frames {
		if !f.Own || isOneOf(f.Function, "<listcomp>", "<dictcomp>", "<setcomp>") {
			continue
		}
		place := functionIdentity(f)
		switch {
		case f.File != "":
			place += " " + fileIdentity(f.File, cwd)
		case f.Function == "":
			place = baseName(f.Module) + "+" + cmp.Or(f.Entry, f.Offset).String()
			unnamed = unnamed || len(places) == 0
		}
		if f.Repeats > 0 || slices.Contains(places, place) {
			recurring = append(recurring, place)
		}
		places = append(places, place)
	}
	switch {
	case len(places) == 0:
		return ""
	case slices.Contains(recurring, places[0]): // A recursion is caught at any point of its cycle.
		return slices.Min(recurring)
	case unnamed:
		return strings.Join(places[:min(len(places), unnamedFrames)], " ")
	}
	return places[0]
}

// markOwn applies each language's rule of ownership to the frames that may be the program's.
func (o *output) markOwn(runtime string, frames []Frame) {
	hasSource := make(map[string]bool) // the modules in which own code has source lines
	for i := range frames {
		f := &frames[i]
		switch {
		case !f.Own:
		case f.Module != "":
			f.Own = o.ownNative(*f)
			hasSource[f.Module] = hasSource[f.Module] || f.Own && f.File != ""
		case runtime == "python":
			f.Own = pythonFrameAt(o, f.Function, f.File, f.Line).Own
		case runtime == "node":
			judged := jsFrameAt(o, f.Function, f.File, f.Line)
			f.File, f.Own = judged.File, judged.Own
		case runtime == "go":
			f.Own = o.own(f.File) && ownGoCode(o, f.Function, f.File)
		case runtime == "java":
			f.Own = f.File != "" && ownJVMCode(f.Function)
		}
	}
	// Beside code that has lines, code that has none is from a static library.
	for i, f := range frames {
		frames[i].Own = f.Own && (f.File != "" || !hasSource[f.Module])
	}
}

// runningJVMTest returns a test method that a runner has called by reflection, or "".
func runningJVMTest(process record.ProcessStacks) string {
	for _, stack := range process.Threads {
		for i := 1; i < len(stack.Frames) && process.Runtime == "java"; i++ {
			callee, caller := stack.Frames[i-1], stack.Frames[i]
			if hasAnyPrefix(caller.Function, "jdk.internal.reflect.", "sun.reflect.", "java.lang.invoke.") &&
				(IsTestFile(callee.File) || strings.HasPrefix(callee.File, "Test")) {
				return callee.Function
			}
		}
	}
	return ""
}

func (o *output) ownNative(f Frame) bool {
	switch {
	case !o.own(f.Module):
		return false
	case f.File != "":
		return rustFrameAt(o, f.Function, f.File, f.Line).Own && !strs.ContainsAny(f.File, "/include/c++/", "/nptl/", "/sysroot/usr/include/", "/lib/gcc/", "/lib/clang/")
	}
	const libc = " abort raise gsignal syscall read write poll select pause sleep usleep nanosleep clock_nanosleep clock_gettime epoll_wait" +
		" accept connect recv wait4 waitpid sem_wait futex_wait start_thread clone clone3 malloc calloc realloc free "
	return !hasAnyPrefix(strings.TrimLeft(f.Function, "<&"), "_", "pthread_", "std::", "core::", "alloc::", "test::", "rust_") && !strs.InList(libc, f.Function)
}
