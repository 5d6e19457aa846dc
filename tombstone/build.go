package tombstone

import (
	"cmp"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/internal/base/project"
	"github.com/fatal-guard/fatal-guard/tombstone/redact"
	"github.com/fatal-guard/fatal-guard/tombstone/trace"
)

// Run holds the facts of a failed run as they are, secrets included.
type Run struct {
	Argv []string
	Env  []string // the command's; read for secrets, the node's id and a CI link, and never stored
	Cwd  string
	PID  int // 0 if the command never started

	Started, Ended time.Time

	Cause    Cause // if empty, CauseSignal or CauseExit by whether Signal is set
	ExitCode int
	Signal   Signal
	// Summary is the wrapper's own account, such as "timed out after 50ms". It becomes the message.
	Summary string

	// A stream is nil when it was not recorded. Stdout may be data, so only a
	// failure report found in it is kept.
	Stdout, Stderr, Combined *trace.Capture

	// OtherOutput is more of the run's output, which is read only for the secrets that it marks.
	OtherOutput []*trace.Capture

	// Stacks were read from the processes. In them, Own marks each frame that may
	// be the program's, and the diagnosis clears it where the path shows otherwise.
	Stacks []ProcessStacks
	// PrintedByLastPass, if set, returns a test for the error lines that the command's
	// last pass printed too, or nil. They are not taken for the cause.
	PrintedByLastPass func() func(line string) bool

	Resources *Resources
	Restart   int // 0 for the first run

	Redact       []*regexp.Regexp // more secrets, by shape
	RedactEnv    []string         // more secrets, by their variables in Env
	RedactValues []string         // more secrets, as they are
	// Redactor, if set, returns [NewRedactor] of this run. It spares a caller who
	// needs one too from having the project's .env files searched for twice.
	Redactor func() *redact.Redactor

	project string // the folder of Cwd's project, if the run was on this machine
	fatal   bool   // set by the diagnosis: the output ends in a fatal report
}

// Build returns the tombstone of a run that ended on this machine, now unless
// Ended says when. It does not change run.
func Build(run Run) *Tombstone { return build(&run) }

func build(run *Run) *Tombstone {
	t, scrub := identify(run)
	host, _ := os.Hostname() // a tombstone without one is still of use
	t.Host = scrub.line(host, maxName)
	t.NodeID = scrub.line(run.getenv("MISAKANET_NODE_ID"), maxName)
	t.Context = newContext(run, scrub)
	scrub.everyField(t)
	return t
}

// BuildFromLog is [Build] for saved output. The log may be another machine's, so
// the result has no host, node id or context.
func BuildFromLog(run Run) *Tombstone {
	t, scrub := identify(&run)
	scrub.everyField(t)
	return t
}

// identify describes a run with the help of its project's files, and gives it an id.
func identify(run *Run) (*Tombstone, scrubber) {
	if run.Ended.IsZero() {
		run.Ended = time.Now()
	}
	run.project = project.Root(run.Cwd)
	var scrub scrubber
	if run.Redactor != nil {
		scrub = scrubber{run.Redactor()}
	} else {
		scrub = newScrubber(run)
	}
	t := describe(run, scrub)
	t.ID = newID(run.Ended)
	return t, scrub
}

// Describe is [Build] for a run that may have been anywhere: the result has no
// id, host, node id or context.
func Describe(run Run) *Tombstone {
	scrub := newScrubber(&run)
	t := describe(&run, scrub)
	scrub.everyField(t)
	return t
}

// Redact takes the secrets of run out of every field of t. It is for a tombstone
// that was built elsewhere, such as by a wrapper inside the run, or added to since.
func Redact(t *Tombstone, run Run) {
	run.project = project.Root(run.Cwd)
	newScrubber(&run).everyField(t)
}

// NewRedactor returns what takes the secrets of run out of any other text.
func NewRedactor(run Run) *redact.Redactor {
	run.project = project.Root(run.Cwd)
	return newScrubber(&run).Redactor
}

func describe(run *Run, scrub scrubber) *Tombstone {
	t := &Tombstone{
		SchemaVersion: SchemaVersion,
		Reason:        reason(run.Signal),
		Cause:         run.cause(),
		Timestamp:     run.Ended.UTC().Truncate(time.Millisecond),
		PID:           run.PID,
		ExitCode:      run.ExitCode,
		Signal:        Signal(scrub.line(string(run.Signal), maxSignal)),
		Argv:          cutArgv(scrub.Argv(run.Argv)),
		Cwd:           plaintext.Head(scrub.text(run.Cwd), maxArg),
		Resources:     scrub.resources(run.Resources),
	}
	t.Command = JoinCommand(t.Argv)
	if !run.Started.IsZero() {
		t.ElapsedS = float64(max(run.Ended.Sub(run.Started).Milliseconds(), 0)) / 1000
	}
	if t.Resources != nil {
		t.PeakRSSMB = t.Resources.PeakRSSMB
	}
	t.diagnose(run, scrub)
	return t
}

func (run *Run) cause() Cause {
	if run.Signal != "" {
		return cmp.Or(run.Cause, CauseSignal)
	}
	return cmp.Or(run.Cause, CauseExit)
}

// reason names the end as upstream's schema allows, which has no room for the
// sign in SIGRTMIN+3.
func reason(signal Signal) string {
	name := strings.Map(func(r rune) rune {
		if isAlphanumeric(r) {
			return r
		}
		return -1
	}, string(signal))
	if name == "" {
		return "process_crash"
	}
	return "killed_by_" + strings.ToUpper(name[:min(len(name), maxSignal)])
}
