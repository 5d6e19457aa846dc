package tombstone

import (
	"cmp"
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/internal/base/project"
	"github.com/fatal-guard/fatal-guard/tombstone/trace"
)

// diagnose fills in all that comes from the command's output and stacks.
func (t *Tombstone) diagnose(run *Run, scrub scrubber) {
	streams := scrub.streams(run.captures()...)
	stdout, stderr, combined := streams[0], streams[1], streams[2]
	failure := trace.Failure{
		Stdout: stdout.all, Stderr: stderr.all, Combined: combined.all,
		Argv: t.Argv, Cwd: t.Cwd, Project: cmp.Or(scrub.text(run.project), t.Cwd),
		Cause: t.Cause, ExitCode: run.ExitCode, Signal: string(t.Signal),
		Summary: scrub.unbroken(run.Summary), Source: run.readSource, PrintedByLastPass: run.PrintedByLastPass,
		InGit: run.project != "" && project.GitDir(run.project) != "",
	}
	t.Stacks = scrub.stacks(run.Stacks)
	d := scrub.diagnosis(trace.WithStacks(failure, trace.Diagnose(failure), t.Stacks))
	t.Runtime, t.ErrorName, t.Message, t.Location = d.Runtime, d.ErrorName, d.Message, d.Location
	t.Frames, t.Causes = d.Frames, d.Causes
	run.fatal = d.Fatal
	if d.Found { // the snippet is how a line tells ErrorFound
		t.Snippet = cmp.Or(d.Snippet, t.Headline())
	}

	t.Fingerprint, t.Grouping = trace.Fingerprint(failure, d)
	t.Grouping.Parts = mapped(t.Grouping.Parts, func(part string) string { return scrub.line(part, maxCommand) })
	t.Failures, t.TestsFailed = bugsIn(failure, d, t.Fingerprint, scrub), d.TestsFailed

	if output := (Output{Stderr: stderr.kept(), Stdout: stdout.report(d.StdoutReport), Combined: combined.kept()}); output != (Output{}) {
		t.Output = &output
		t.StackSnippet = output.end(output.Stdout != nil && !strings.Contains(stderr.all, d.Message))
	}
}

// captures returns stdout, stderr and both together, any of which may be nil, and then the other output.
func (run *Run) captures() []*trace.Capture {
	return append([]*trace.Capture{run.Stdout, run.Stderr, run.Combined}, run.OtherOutput...)
}

// bugsIn lists the main bug of a scrubbed diagnosis, which has the given fingerprint, and then its others.
func bugsIn(failure trace.Failure, main trace.Diagnosis, fingerprint string, scrub scrubber) []Bug {
	const maxTestName = 200
	var bugs []Bug
	for i, d := range append([]trace.Diagnosis{main}, mapped(main.Others, scrub.diagnosis)...) {
		bug := Bug{Fingerprint: fingerprint, ErrorName: d.ErrorName, Message: d.Message, Location: d.Location, Weak: trace.Weak(failure, d)}
		for _, test := range d.Tests {
			bug.Tests = append(bug.Tests, scrub.line(test, maxTestName))
		}
		if i > 0 {
			bug.Fingerprint, _ = trace.Fingerprint(failure, d)
			bug.Snippet = plaintext.Head(scrub.text(d.Snippet), maxMessage)
		}
		bugs = append(bugs, bug)
	}
	return bugs
}
