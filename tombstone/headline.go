package tombstone

import "strings"

// Headline returns the error in one line, as in "TypeError: x is not a function".
func (t *Tombstone) Headline() string {
	switch {
	case t.Message == "":
		return t.ErrorName
	case t.ErrorName == "", t.Message == t.ErrorName, strings.HasPrefix(t.Message, t.ErrorName+":"):
		return t.Message
	}
	return t.ErrorName + ": " + t.Message
}

// ErrorFound is false when the command only exited with a non-zero status and
// its output names no error, as grep does when nothing matches.
func (t *Tombstone) ErrorFound() bool {
	return t.Cause != CauseExit || t.ErrorName != "" || t.Snippet != ""
}
