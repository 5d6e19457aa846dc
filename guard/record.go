package guard

import (
	"fmt"

	"github.com/fatal-guard/fatal-guard/guard/internal/job"
	"github.com/fatal-guard/fatal-guard/internal/base/failsafe"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// record returns the tombstone of a run that may be a crash, or nil if its output
// shows that it is none. stopping says that a stop had been asked for.
func (s *supervisor) record(facts tombstone.Run, seen evidence, stopping bool, running *job.Job, captures func() job.Captures) *tombstone.Tombstone {
	facts.Cause, facts.Summary = causeOf(seen, facts.Resources)
	if seen.verdict() == stopped {
		return s.buildStopped(facts, running, captures)
	}
	record := s.build(facts, captures)
	// Some programs, such as pytest, answer a stop with a status of their own.
	if stopping && facts.Cause == tombstone.CauseExit && record != nil && record.Interrupted() {
		return nil
	}
	return record
}

// build makes the tombstone. If the output makes our code panic, it is left out.
func (s *supervisor) build(facts tombstone.Run, captures func() job.Captures) (record *tombstone.Tombstone) {
	facts = s.withSecrets(facts)
	err := failsafe.Do(func() { record = tombstone.Build(withOutput(facts, captures())) })
	if err != nil {
		s.Warn(fmt.Errorf("cannot record the output: %w", err))
		facts.Redactor = nil // which has read the output
		_ = failsafe.Do(func() { record = tombstone.Build(facts) })
	}
	return record
}

// buildStopped returns the tombstone of a command that had already failed when
// it was asked to stop, or nil if it had not.
func (s *supervisor) buildStopped(facts tombstone.Run, running *job.Job, captures func() job.Captures) (record *tombstone.Tombstone) {
	facts = s.withSecrets(facts)
	_ = failsafe.Do(func() {
		record = tombstone.BuildStopped(withOutput(facts, captures()))
		// A test runner lists its failures after the stop. A fatal report counts only from before it.
		if before, known := running.CapturesBeforeStop(); known && (record == nil || record.TestsFailed == 0) {
			record = tombstone.BuildStopped(withOutput(facts, before))
		}
	})
	return record
}

func withOutput(facts tombstone.Run, output job.Captures) tombstone.Run {
	facts.Stdout, facts.Stderr, facts.Combined = output.Stdout, output.Stderr, output.Combined
	return facts
}

func causeOf(seen evidence, resources *tombstone.Resources) (cause tombstone.Cause, summary string) {
	switch {
	case seen.verdict() == overLimit:
		return seen.interruption.limit, seen.interruption.summary
	case resources.OOM != nil && resources.OOM.Conclusive:
		return tombstone.CauseOOM, "killed by the kernel: out of memory"
	case seen.exit.Signal != 0:
		return tombstone.CauseSignal, ""
	default:
		return tombstone.CauseExit, seen.exit.Summary
	}
}
