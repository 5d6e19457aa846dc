package report

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/tombstone"
	"github.com/fatal-guard/fatal-guard/tombstone/trace"
)

// maxThreadRows bounds the other threads that a report names. Show has them all.
const maxThreadRows = 3

// hangFindings says which process hung, and where. The results are not yet safe.
func hangFindings(t *tombstone.Tombstone) []Fact {
	var found []Fact
	p, known := hungProcess(t)
	process, stack := t.ExplainingStack()
	switch {
	case known && placesHang(t):
		text := fmt.Sprintf("pid %d %s %s", p.PID, threadActivity(p, *stack), ownPlace(*stack, t.Cwd))
		if stack.Count > 1 {
			text += fmt.Sprintf(" (%s)", Count(stack.Count, stackNoun(process, *stack)))
		}
		if p.PID != t.PID {
			text += ": " + briefCommand(p.Command)
		}
		return slices.Concat([]Fact{{"hung", text}}, runningTest(*stack, t.Cwd), otherThreads(process, stack, t.Cwd))
	case known && len(t.Stacks) > 0 && t.Stacks[0].Idle:
		text := idleness(t.Stacks[0])
		if p.GrowthMBPerS > 0 {
			text = growth(p) + " and " + text
		}
		found = append(found, Fact{"hung", fmt.Sprintf("pid %d was %s: %s", p.PID, text, briefCommand(p.Command))})
	case known:
		found = append(found, Fact{"hung", fmt.Sprintf("pid %d was %s: %s", p.PID, activity(p), briefCommand(p.Command))})
	}
	if len(t.Stacks) > 0 && t.Stacks[0].Signal == "" && t.Location == "" {
		why := t.Stacks[0].Problem
		if threads := t.Stacks[0].Threads; len(threads) > 0 {
			why = cmp.Or(why, threads[0].Problem)
		}
		if why != "" {
			found = append(found, Fact{"no stack", why})
		}
	}
	return found
}

// briefCommand shortens a command line, which launchers fill with long paths. The
// table of processes has more of it.
func briefCommand(command string) string {
	const longest = 60
	// The go command gives every test binary the same flags.
	words := slices.DeleteFunc(strings.Split(command, " "), func(word string) bool { return strings.HasPrefix(word, "-test.") })
	for i, word := range words {
		if strings.HasPrefix(word, "/") {
			words[i] = path.Base(word)
		}
	}
	return plaintext.Head(strings.Join(words, " "), longest)
}

// runningTest names the test that a stack is in, which a runner that is cut short does not.
func runningTest(stack tombstone.Stack, dir string) []Fact {
	innermost, _ := stack.OwnFrame()
	for _, f := range slices.Backward(stack.Frames) {
		name := f.Function[strings.LastIndexAny(f.Function, ".:")+1:]
		byName := trace.IsTestFile(f.File) && strings.HasPrefix(strings.ToLower(name), "test") && name != "TestMain"
		byModule := strings.HasSuffix(f.Function, "::tests::"+name) // Rust's tests stand beside the code
		if f.Own && f != innermost && (byName || byModule) {
			return []Fact{{"in test", name + " at " + relative(f.Place(), dir)}}
		}
	}
	return nil
}

func hungProcess(t *tombstone.Tombstone) (tombstone.Process, bool) {
	if t.Resources != nil {
		for _, p := range t.Resources.Processes {
			if p.Hung {
				return p, true
			}
		}
	}
	return tombstone.Process{}, false
}

// placesHang reports whether the location is in the hung process, so that the finding about it has the place.
func placesHang(t *tombstone.Tombstone) bool {
	process, _ := t.ExplainingStack()
	_, known := hungProcess(t)
	return known && process != nil && process.Hung && t.Location != ""
}

// otherThreads gives the places of the threads that a blocked one may be waiting for.
func otherThreads(process *tombstone.ProcessStacks, hung *tombstone.Stack, dir string) (found []Fact) {
	for _, stack := range process.Threads {
		_, hasPlace := stack.OwnFrame()
		involved := stack.State == hung.State || hung.State != tombstone.ThreadDeadlocked && hung.State != tombstone.ThreadRunning
		if stack.Explains || !hasPlace || !involved || stack.State == tombstone.ThreadJoining || len(found) == maxThreadRows {
			continue
		}
		who := Count(stack.Count, stackNoun(process, stack))
		if stack.Count == 1 && len(stack.IDs) > 0 {
			who = fmt.Sprint(threadNoun(process), " ", stack.IDs[0])
		}
		found = append(found, Fact{"with", who + " " + threadActivity(tombstone.Process{}, stack) + " " + ownPlace(stack, dir)})
	}
	return found
}

// stackNoun is threadNoun, but for an asyncio task, which is on no thread.
func stackNoun(process *tombstone.ProcessStacks, stack tombstone.Stack) string {
	if process.Runtime == "python" && len(stack.IDs) == 0 {
		return "task"
	}
	return threadNoun(process)
}

func threadNoun(process *tombstone.ProcessStacks) string {
	if process.Runtime == "go" {
		return "goroutine"
	}
	return "thread"
}

// ownPlace returns "in FUNCTION at PLACE" for a stack's innermost own frame.
func ownPlace(stack tombstone.Stack, dir string) string {
	f, _ := stack.OwnFrame()
	text := "at " + relative(f.Place(), dir)
	if f.Function != "" {
		text = "in " + functionName(f) + " " + text
	}
	return text
}

func threadActivity(p tombstone.Process, stack tombstone.Stack) string {
	switch {
	case p.State == "stopped":
		return p.State
	case stack.State == tombstone.ThreadDeadlocked:
		return "deadlocked"
	case p.GrowthMBPerS > 0:
		return growth(p)
	case stack.State == tombstone.ThreadRunning:
		return "spinning"
	}
	return "blocked"
}

// spinningPercent is low because on a loaded machine a busy loop gets only its share.
const spinningPercent = 25

func activity(p tombstone.Process) string {
	switch {
	case p.State == "stopped" || p.State == "zombie":
		return p.State
	case p.GrowthMBPerS > 0:
		return growth(p)
	case p.CPUPercent >= spinningPercent:
		return fmt.Sprintf("spinning at %.0f%% CPU", p.CPUPercent)
	case p.State == "running":
		return "spinning"
	case p.WaitsIn != "":
		return "blocked in " + p.WaitsIn
	}
	return "blocked"
}

func growth(p tombstone.Process) string {
	return fmt.Sprintf("growing (%s/s, now %s)", Megabytes(p.GrowthMBPerS), Megabytes(p.RSSMB))
}

func idleness(process tombstone.ProcessStacks) string {
	text, handles := "idle in the event loop", slices.Clone(process.KeptAliveBy)
	if last := len(handles) - 1; last > 0 {
		handles = append(handles[:last-1], handles[last-1]+" and "+handles[last])
	}
	if len(handles) > 0 {
		text += ", kept alive by " + strings.Join(handles, ", ")
	}
	return text
}
