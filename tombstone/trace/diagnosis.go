// Package trace finds the real error in a failed command's output and gives
// the bug behind it a stable identity.
package trace

// Diagnosis is what a command's output says about its failure. A field that
// the output does not give is empty, never guessed.
type Diagnosis struct {
	Runtime   string  // "node", "python", "go"...
	ErrorName string  // the error's type as its runtime prints it
	Message   string  // the error's own sentence
	Location  string  // path:line of the innermost frame in the program's own code
	Frames    []Frame // innermost first
	Causes    []Cause // the direct cause first, the root cause last
}

// Frame is one call in a stack trace.
type Frame struct {
	Function string `json:"function,omitempty"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	// Own is set for the program's code, as opposed to its runtime or a dependency.
	Own bool `json:"own,omitempty"`
}

// Cause is an error that led to the fatal one, or a member of its group.
type Cause struct {
	ErrorName string  `json:"errorName,omitempty"`
	Message   string  `json:"message,omitempty"`
	Location  string  `json:"location,omitempty"`
	Frames    []Frame `json:"frames,omitempty"`
}

// Grouping records what a fingerprint was made from.
type Grouping struct {
	Version int      `json:"version"` // of the rule
	Parts   []string `json:"parts"`
}
