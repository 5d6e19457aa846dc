package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/fatal-guard/fatal-guard/guard/internal/job"
	"github.com/fatal-guard/fatal-guard/guard/internal/stacks"
	"github.com/fatal-guard/fatal-guard/guard/internal/usage"
	"github.com/fatal-guard/fatal-guard/guard/internal/workdir"
	"github.com/fatal-guard/fatal-guard/internal/base/runenv"
	"github.com/fatal-guard/fatal-guard/tombstone"
	"github.com/fatal-guard/fatal-guard/tombstone/redact"
)

// The statuses that are ours and not the command's.
const (
	statusOutputLost  = 1
	statusOverLimit   = 3
	statusNotRunnable = 126
	statusNotFound    = 127
)

// ending is how one run ended.
type ending struct {
	Crash             // its Tombstone is nil if the run did not crash
	pass        *Pass // nil unless it succeeded
	lasted      time.Duration
	restart     bool
	checkpoints *checkpointer // to be cleared once the crash is reported
	live        *liveWatch    // to be finished before that
}

func (s *supervisor) jobConfig(runID string) job.Config {
	return job.Config{
		Argv: s.Argv, Env: runenv.With(s.Env, runID), Dir: s.Dir,
		Stdin: s.Stdin, Stdout: s.Stdout, Stderr: s.Stderr, PTY: job.PTYMode(s.PTY),
		CaptureLines: s.CaptureLines, OnMask: s.onMask, RunID: runID, Host: s.host, Warn: s.Warn,
		Supervised: s.Timeout > 0 || s.Stall > 0 || s.Restarts != 0,
		KeepFiles:  s.KeepFiles || s.Restarts != 0,
		ReleaseDir: s.ReleaseDir,
		Feeds:      s.Live != nil,
		Trace:      s.Stacks,
	}
}

func (s *supervisor) runOnce(ctx context.Context, restart int, mayRestart bool) ending {
	runID := strconv.FormatUint(rand.Uint64(), 36)
	facts := tombstone.Run{
		Argv: s.Argv, Env: s.Env, Started: time.Now(), Restart: restart, PrintedByLastPass: s.PrintedByLastPass,
	}
	var reader stacks.Reader
	defer reader.Close()
	config := s.jobConfig(runID)
	config.IsHelper = reader.IsHelper
	running, err := job.Start(config)
	if err != nil {
		return s.notStarted(facts, runID, err)
	}
	launched := time.Now()
	watcher := usage.Watch(running.Tree, running.PID, facts.Started)
	checkpoints := s.startCheckpoints(runID, facts, running, watcher)
	live := s.startLive(facts, running)

	s.trim() // while the command starts, when it delays nobody
	cancelPreparation := s.prepareForTimeout(ctx, running, &reader)
	seen := evidence{interruption: s.await(ctx, running, launched)}
	cancelPreparation()
	if seen.verdict() == overLimit {
		facts.Stacks = hangStacks(running, watcher, &reader)
	}
	var sent syscall.Signal // by us, to end the command
	if seen.interruption != (interruption{}) {
		sent = s.endTree(running)
	}
	facts.Ended = time.Now()
	if seen.verdict() == overLimit {
		s.trim()
	}
	traced := running.Tracer.Stop()
	live.stop()
	checkpoints.stop()
	seen.exit = running.Exit()
	seen.stopRequested = sent == 0 && s.host.AskedFor(seen.exit, s.Grace)

	// The tree is measured before what is left of it is ended.
	if seen.verdict().mayBeCrash() {
		facts.Cwd = s.workingDirectory()
		facts.Resources = watcher.Finish(usageEnd(seen.exit, facts.Cwd, sent != 0))
	} else {
		watcher.Stop()
	}
	if !seen.verdict().isCrash() {
		checkpoints.clear() // now, since the last output may wait long for its reader
	}
	stopping := seen.stopRequested || s.stopping(ctx)
	mayRestart = mayRestart && seen.verdict().isCrash() && !stopping
	// The exit of a container's init would kill the rest without warning.
	if sent == 0 && (mayRestart || ctx.Err() != nil || stopping && s.host.IsInit()) {
		s.endTree(running)
	}
	output := running.Finish(sent != 0 || stopping && seen.exit.Signal != 0)
	seen.readerGone = output.ReaderGone

	captures := sync.OnceValue(running.Captures)
	end := s.endOf(facts, captures)
	end.MidLine, end.StderrStuck = output.MidLine, output.StderrStuck
	ended := ending{lasted: facts.Ended.Sub(facts.Started), checkpoints: checkpoints, live: live, Crash: Crash{Result: Result{RunID: runID}, End: end}}
	ended.ExitCode, ended.Signal = seen.status()
	for _, warning := range traced.Warnings {
		s.Warn(errors.New(warning))
	}
	if output.Lost != nil {
		s.Warn(output.Lost)
		ended.ExitCode = max(ended.ExitCode, statusOutputLost)
	}
	// A command that exits with 0 when it is asked to stop has not shown that it passes.
	if seen.verdict() == succeeded && ended.ExitCode == 0 && !stopping {
		ended.pass = &Pass{end, running.Tails}
	}
	if !seen.verdict().mayBeCrash() {
		return ended
	}

	if seen.verdict().isCrash() && s.BeforeCrash != nil {
		s.BeforeCrash(facts.Started)
	}
	facts.PID, facts.ExitCode = running.PID, ended.ExitCode
	if signal := cmp.Or(seen.exit.Signal, sent); signal != 0 {
		facts.Signal = tombstone.Signal(job.SignalName(signal))
	}
	if seen.verdict() == failed {
		facts.Stacks = crashStacks(facts, runID, seen.exit, traced, s.Stacks, captures())
	} else {
		facts.Stacks = append(facts.Stacks, traced.Crashes...)
	}
	if seen.verdict().isCrash() { // A stopped run may be built from earlier output.
		facts.Redactor = end.Redactor
	}
	ended.Tombstone, ended.restart = s.record(facts, seen, stopping, running, captures), mayRestart
	if seen.verdict() == overLimit {
		s.trim()
	}
	ended.Redact = func(t *tombstone.Tombstone) { tombstone.Redact(t, withOutput(s.withSecrets(facts), captures())) }
	return ended
}

func (s *supervisor) endOf(facts tombstone.Run, captures func() job.Captures) End {
	return End{Started: facts.Started, Ended: facts.Ended, Redactor: sync.OnceValue(func() *redact.Redactor {
		facts.Cwd = s.workingDirectory()
		return tombstone.NewRedactor(withOutput(s.withSecrets(facts), captures()))
	})}
}

func usageEnd(exit job.Exit, cwd string, killedByUs bool) usage.End {
	return usage.End{
		Signal: exit.Signal, ExitCode: exit.Code, CoreDumped: exit.CoreDumped,
		User: exit.User, System: exit.System, MaxRSS: exit.MaxRSS, Cwd: cwd, KilledByUs: killedByUs,
	}
}

func (s *supervisor) notStarted(facts tombstone.Run, runID string, err error) ending {
	facts.ExitCode = statusNotRunnable
	failure, _ := errors.AsType[*job.StartError](err)
	// The system gives the same errors for the folder as for the program.
	if dirErr := checkDir(s.Dir); dirErr != nil {
		err = dirErr
	} else if failure != nil && failure.NotFound {
		facts.ExitCode = statusNotFound
		if filepath.Base(s.Argv[0]) == s.Argv[0] {
			err = errors.New("command not found")
		}
	}
	facts.Cause, facts.Summary = tombstone.CauseStart, fmt.Sprintf("could not start command: %s: %v", s.Argv[0], err)
	facts.Ended, facts.Cwd = time.Now(), s.workingDirectory()
	end := s.endOf(facts, func() job.Captures { return job.Captures{} })
	facts = s.withSecrets(facts)
	return ending{Crash: Crash{
		End:    end,
		Result: Result{ExitCode: facts.ExitCode, Tombstone: tombstone.Build(facts), RunID: runID},
		Redact: func(t *tombstone.Tombstone) { tombstone.Redact(t, facts) },
	}}
}

// checkDir returns why a command cannot have dir as its working directory, or nil.
func checkDir(dir string) error {
	if dir == "" {
		return nil
	}
	info, err := os.Stat(dir + "/.") // The dot needs the permission to enter.
	if err == nil && !info.IsDir() {
		return fmt.Errorf("cannot enter %s: not a directory", dir)
	}
	if err != nil {
		return fmt.Errorf("cannot enter %s: %w", dir, errors.Unwrap(err))
	}
	return nil
}

func (s *supervisor) workingDirectory() string {
	if s.Dir == "" || s.ReleaseDir && !filepath.IsAbs(s.Dir) {
		return filepath.Join(workdir.Get(), s.Dir)
	}
	directory, _ := filepath.Abs(s.Dir)
	return directory
}
