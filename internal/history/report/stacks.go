package report

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// stacks prints the threads of each process, those with equal stacks as one. Unless all
// is set, those of launchers and runtimes get one line each.
func (p *page) stacks(t *tombstone.Tombstone, all bool) {
	folded := false
	for _, process := range t.Stacks {
		title := "Stacks"
		if process.PID != 0 {
			title += " of pid " + strconv.Itoa(process.PID)
		}
		if process.Program != "" {
			title += ", " + process.Program
		}
		if process.Signal != "" {
			title += ", which crashed of " + process.Signal
		}
		p.heading(cutEnd(Safe(title), p.room(0)))
		if process.Idle {
			p.rows(row{label: "state", text: idleness(process), colour: yellow})
		}
		p.rows(row{label: "core", text: cmp.Or(process.Core, process.CoreViewer), whole: true})
		p.rows(row{label: "note", text: process.Problem})
		p.quote(safeLines(process.Deadlock))
		// All of a compiled program's code counts as its own, also that of go or cargo.
		isLauncher := process.PID == t.PID && !process.Hung && process.Signal == "" && (process.Runtime == "" || process.Runtime == "go")
		for i, stack := range process.Threads {
			colour := plain
			if stack.Explains {
				colour = yellow
			}
			p.WriteString("  " + p.paint(colour, cutEnd(Safe(threadTitle(&process, stack)), p.room(2))) + "\n")
			_, hasOwn := stack.OwnFrame()
			hasOwn = hasOwn && !isLauncher
			atFault := i == 0 && (process.Hung || process.Signal != "") || stack.Explains || stack.State == tombstone.ThreadDeadlocked
			if !all && !hasOwn && !atFault && len(stack.Frames) > 0 {
				folded = true
				continue
			}
			p.frames(stack.Frames, t.Cwd)
			if stack.Problem != "" {
				p.WriteString("    " + p.paint(dim, cutEnd(Safe("("+stack.Problem+")"), p.room(4))) + "\n")
			}
		}
		if process.ThreadsLeftOut > 0 {
			p.WriteString("  and " + Count(process.ThreadsLeftOut, "more "+threadNoun(&process)) + "\n")
		}
	}
	if folded {
		p.WriteString("\n  " + p.paint(dim, cutEnd("--lines 0 also shows the frames of threads outside the program's code", p.room(2))) + "\n")
	}
}

// threadTitle returns text such as `thread 1234 "worker": blocked` or `40 threads (7, 8, …): running`.
func threadTitle(process *tombstone.ProcessStacks, stack tombstone.Stack) string {
	var ids []string
	for _, id := range stack.IDs {
		ids = append(ids, strconv.Itoa(id))
	}
	if len(ids) < stack.Count {
		ids = append(ids, plaintext.Ellipsis)
	}
	title := threadNoun(process) + " " + strings.Join(ids, ", ")
	if len(stack.IDs) == 0 {
		title = Count(stack.Count, stackNoun(process, stack))
	} else if stack.Count > 1 {
		title = fmt.Sprintf("%s (%s)", Count(stack.Count, threadNoun(process)), strings.Join(ids, ", "))
	}
	if stack.Name != "" && !strings.HasPrefix(process.Program, stack.Name) {
		title += ` "` + stack.Name + `"`
	}
	switch stack.State {
	case tombstone.ThreadLocking:
		return title + ": waiting for a lock"
	case tombstone.ThreadJoining:
		return title + ": waiting for others to finish"
	}
	return title + ": " + string(stack.State)
}

// frameNote says what sets a frame apart from a plain call.
func frameNote(f tombstone.Frame) (note string) {
	if f.Inlined {
		note = " (inlined)"
	}
	if f.Repeats > 0 {
		note += fmt.Sprintf(" (%d times)", f.Repeats)
	}
	return note
}
