package worktree

import (
	"bytes"
	"context"
	"strings"
)

// Edit is the text of a file in a commit and now.
type Edit struct{ before, now []byte }

// Edits returns those of the small text files among paths. It runs git once, and so takes a file
// that git cannot give for a new one: it is good for ranking files, and not for a diff.
func (t Tree) Edits(ctx context.Context, commit string, paths []string) map[string]Edit {
	edits, names := map[string]Edit{}, map[string]string{}
	for _, path := range paths {
		if now, ok := t.readText(path); ok && !strings.ContainsAny(path, "\r\n") {
			edits[path], names[path] = Edit{now: now}, commit+":"+path
		}
	}
	if isObjectID(commit) {
		for path, before := range t.contents(ctx, names) {
			edits[path] = Edit{before, edits[path].now}
		}
	}
	return edits
}

// SameAround reports whether the lines that lead up to a line are as they were.
func (e Edit) SameAround(line int) bool {
	const above = 15 // about the length of a test
	lines := bytes.SplitAfter(e.now, []byte("\n"))
	return e.now != nil && 1 <= line && line <= len(lines) && bytes.Contains(e.before, bytes.Join(lines[max(line-1-above, 0):line], nil))
}

// OnlyAdded reports whether the file still has every line that it had.
func (e Edit) OnlyAdded() bool {
	left := e.before
	for line := range bytes.Lines(e.now) {
		left = bytes.TrimPrefix(left, line)
	}
	return e.now != nil && len(left) == 0
}
