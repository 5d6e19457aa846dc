package aftermath

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fatal-guard/fatal-guard/internal/actions"
	"github.com/fatal-guard/fatal-guard/internal/handler"
	"github.com/fatal-guard/fatal-guard/internal/plaintext"
	"github.com/fatal-guard/fatal-guard/tombstone"
	"github.com/fatal-guard/fatal-guard/tombstone/store"
)

// How long after an inner crash a failure with no error of its own is still laid
// to it: at once with any status, or after cleaning up with the same status.
const (
	atOnce       = 3 * time.Second
	afterCleanUp = 5 * time.Minute
)

// innerCrash returns the crash of a wrapper inside this one that t merely
// repeats, or nil if t is a failure of its own.
func innerCrash(t *tombstone.Tombstone, run string) *note {
	notes := takeNotes(run)
	notes = append(notes, notesInOutput(t, notes)...)
	slices.SortStableFunc(notes, func(a, b *note) int { return b.Left.Compare(a.Left) })
	notes = slices.DeleteFunc(notes, func(n *note) bool { return !couldPassOn(n.tombstone, t) })
	for _, explains := range []func(*note, *tombstone.Tombstone) bool{sameError, onlyAStatus} {
		for _, n := range notes {
			if explains(n, t) {
				return n
			}
		}
	}
	return nil
}

// couldPassOn reports whether the way that outer ended can come from inner at all.
func couldPassOn(inner, outer *tombstone.Tombstone) bool {
	switch outer.Cause {
	case tombstone.CauseExit:
		return true
	case tombstone.CauseSignal:
		return inner.Signal == outer.Signal
	case tombstone.CauseOOM:
		return inner.Cause == tombstone.CauseOOM
	}
	return false // our own time limit, or a command that never ran
}

// sameError does not need equal fingerprints, which also depend on the command
// and its folder, and these differ between the wrappers.
func sameError(n *note, outer *tombstone.Tombstone) bool {
	inner := n.tombstone
	if outer.Cause == tombstone.CauseOOM {
		return true
	}
	return outer.ErrorFound() && (inner.Fingerprint == outer.Fingerprint ||
		inner.ErrorName == outer.ErrorName && inner.Message == outer.Message && samePlace(inner.Location, outer.Location))
}

// samePlace allows for paths that are relative to different folders.
func samePlace(a, b string) bool {
	return a == "" || b == "" || filepath.Base(a) == filepath.Base(b)
}

// onlyAStatus reports whether outer, soon after the inner crash, failed without
// an error of its own.
func onlyAStatus(n *note, outer *tombstone.Tombstone) bool {
	inner, since := n.tombstone, outer.Timestamp.Sub(n.Left)
	passedOn := inner.ExitCode == outer.ExitCode
	if outer.ErrorFound() {
		switch {
		case tellsOfAChild(outer):
			passedOn = true
		case outer.Message == inner.Message, !printedBy(inner, outer.Message):
			return false
		}
	}
	return since < atOnce || passedOn && since < afterCleanUp
}

// tellsOfAChild reports whether the error is only the word of a shell or a task
// runner that something it ran has failed.
func tellsOfAChild(t *tombstone.Tombstone) bool {
	text := strings.ToLower(t.Headline())
	if strings.Contains(text, "] error ") || t.Runtime == "make" && strings.Contains(text, "]") {
		return true // make: *** [Makefile:2: test] Error 1
	}
	// An error with a place in a program is that program's own, whatever it says.
	return len(t.Frames) == 0 && (t.Location == "" || t.Runtime == "shell") && slices.ContainsFunc([]string{
		"exit status", "exit code", "exited with", "command failed", "lifecycle", "subcommand failed",
		"segmentation fault", "core dumped", "aborted", "killed", "bus error", "illegal instruction", "floating point exception",
	}, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// printedBy reports whether message was in the output of inner's command, where
// the two wrappers have picked different lines of it.
func printedBy(inner *tombstone.Tombstone, message string) bool {
	message = strings.TrimSuffix(plaintext.OneLine(message), plaintext.Ellipsis)
	return message != "" && slices.ContainsFunc(outputs(inner), func(text string) bool {
		return strings.Contains(plaintext.OneLine(text), message)
	})
}

func outputs(t *tombstone.Tombstone) []string {
	if t.Output == nil {
		return []string{t.Snippet, t.StackSnippet}
	}
	var texts []string
	for _, tail := range []*tombstone.Tail{t.Output.Combined, t.Output.Stderr, t.Output.Stdout} {
		if tail != nil {
			texts = append(texts, tail.Text)
		}
	}
	return texts
}

// notesInOutput finds the lines of inner wrappers that could leave no note: they
// ran in a container, on another host or as another user, or could write nowhere.
func notesInOutput(outer *tombstone.Tombstone, known []*note) []*note {
	// An old log that the command printed is no crash of this run.
	started := outer.Timestamp.Add(-time.Duration(outer.ElapsedS*float64(time.Second)) - 2*time.Millisecond)
	var notes []*note
	for _, text := range outputs(outer) {
		for line := range strings.Lines(text) {
			start := strings.Index(line, `{"schemaVersion":`)
			if start < 0 {
				continue
			}
			inner, err := tombstone.Decode([]byte(line[start:]))
			if err != nil || inner.ID == "" || inner.Fingerprint == "" || inner.Timestamp.Before(started) ||
				slices.ContainsFunc(known, func(n *note) bool { return n.tombstone.Fingerprint == inner.Fingerprint }) {
				continue
			}
			notes = append(notes, &note{Left: inner.Timestamp, tombstone: complete(inner, outer), Done: deedsUnseen(text)})
		}
	}
	return notes
}

// complete returns the full tombstone for an inner wrapper's line: from the
// store, or else with what this wrapper saw.
func complete(line, outer *tombstone.Tombstone) *tombstone.Tombstone {
	if dir, err := store.DefaultDir(); err == nil {
		if full, err := store.Open(dir).Get(line.ID); err == nil {
			return full
		}
	}
	line.Argv, line.Cwd, line.Output, line.Resources, line.Context = outer.Argv, outer.Cwd, outer.Output, outer.Resources, outer.Context
	if line.ErrorName == outer.ErrorName && line.Message == outer.Message {
		line.Frames, line.Causes = outer.Frames, outer.Causes
	}
	return line
}

// deedsUnseen works out what an inner wrapper that left no note has done. If
// notes can be left here, it did not share our environment, nor our handler.
func deedsUnseen(output string) deeds {
	annotated := strings.Contains(output, actions.TitleMark)
	done := deeds{Annotated: annotated, Summarised: annotated}
	if h, _ := handler.Find(""); h != nil && !slices.ContainsFunc(mailboxes(), openMailbox) {
		done.Handlers = []string{handlerKey(h)}
	}
	return done
}
