//go:build unix

package job

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/guard/internal/fdio"
	"github.com/fatal-guard/fatal-guard/guard/internal/monitor"
	"github.com/fatal-guard/fatal-guard/guard/internal/relay"
	"github.com/fatal-guard/fatal-guard/guard/internal/spawn"
	"github.com/fatal-guard/fatal-guard/guard/internal/terminal"
	"github.com/fatal-guard/fatal-guard/guard/internal/tree"
)

// Job is a command that has started.
type Job struct {
	PID  int
	Tree *tree.Tree

	config   Config
	host     *Host
	streams  []*stream
	relaying sync.Once
	finish   *fdio.Cord
	reaps    bool         // we adopt the tree's orphans
	witness  atomic.Int64 // its pid

	// console is nil unless the command has a controlling pty. It then runs in
	// a session of its own, and otherwise in our process group.
	console *console

	changes   <-chan spawn.Change
	stopped   atomic.Bool
	stopAsked bool // a job-control stop reached us, and the command has not yet followed
	exit      Exit
	exited    chan struct{}
	abandon   chan struct{}
	serving   sync.WaitGroup
}

// Start starts the command. The error is a *StartError.
func Start(config Config) (*Job, error) {
	j := &Job{config: config, host: config.Host, exited: make(chan struct{}), abandon: make(chan struct{})}
	j.reaps = j.host.IsInit() || j.host != nil && config.Supervised && spawn.AdoptOrphans()
	ownsOrphans := j.reaps && !spawn.ReapEnded()

	program := spawn.Program{Argv: config.Argv, Env: config.Env, Dir: config.Dir}
	program.Streams = [3]int{int(config.Stdin.Fd()), int(config.Stdout.Fd()), int(config.Stderr.Fd())}
	var cordErr error
	if j.finish, cordErr = fdio.NewCord(); cordErr == nil {
		j.openStreams(&program)
	} else {
		config.Warn(fmt.Errorf("cannot record the output: %w", cordErr))
	}

	if err := j.spawn(program); err != nil {
		for _, s := range j.streams {
			s.discard()
		}
		j.finish.Close()
		return nil, &StartError{Err: err, NotFound: errors.Is(err, unix.ENOENT)}
	}
	j.Tree = tree.New(tree.Scope{Root: j.PID, RunID: config.RunID, Reaper: ownsOrphans, Helper: j.isHelper})
	for _, s := range j.streams {
		j.prepareRelay(s)
	}
	j.serving.Go(j.serve)
	return j, nil
}

func (j *Job) openStreams(program *spawn.Program) {
	for _, route := range planRoutes(j.config) {
		s := openStream(route, j.config)
		j.streams = append(j.streams, s)
		if s.relayed() && s.stdout {
			program.Streams[unix.Stdout] = s.commandEnd
		}
		if s.relayed() && s.stderr {
			program.Streams[unix.Stderr] = s.commandEnd
		}
	}
}

func (j *Job) spawn(program spawn.Program) (err error) {
	if j.host != nil {
		j.host.catcher.RestoreIgnored()
		if len(j.streams) > 0 && j.streams[0].pty != nil && terminal.IsControlling(j.streams[0].fd) {
			if err := j.spawnOnConsole(program, j.streams[0]); !errors.Is(err, monitor.ErrUnavailable) {
				return err
			}
			// Keys and modes work only with the terminal itself.
			j.streams[0].discard()
			j.streams[0].way, j.streams[0].pty = direct, nil
			program.Streams[unix.Stdout] = j.streams[0].fd
			if j.streams[0].stderr {
				program.Streams[unix.Stderr] = int(j.config.Stderr.Fd())
			}
		}
	}
	program.DieWithParent()
	j.PID, j.changes, err = spawn.Follow(program.Start, j.reaps)
	return err
}

func (j *Job) isHelper(pid int) bool {
	return int64(pid) == j.witness.Load() || j.console != nil && pid == j.console.monitor.PID
}

func (j *Job) prepareRelay(s *stream) {
	if !s.relayed() {
		return
	}
	s.closeCommandEnd()
	s.recorder = newRecorder(j.config.CaptureLines)
	show := func(data []byte) error { return terminal.Show(s.fd, data) }
	if j.isConsole(s) {
		show = j.console.keyboard.Show
	}
	s.relay = relay.New(relay.Stream{
		Source: s.ourEnd, FromPTY: s.pty != nil, Destination: s.fd, Kind: s.kind, Show: show,
		Recorder: s.recorder, OnEnd: func(outcome relay.Outcome) { j.streamEnded(s, outcome) },
	})
}

func (j *Job) startRelays() {
	j.relaying.Do(func() {
		for _, s := range j.streams {
			if s.relay != nil {
				go s.relay.Run(j.finish)
			}
		}
	})
}

func (j *Job) isConsole(s *stream) bool { return j.console != nil && s == j.streams[0] }

// streamEnded passes the end of a stream on, to the command or to its reader.
func (j *Job) streamEnded(s *stream, outcome relay.Outcome) {
	if j.isConsole(s) {
		if !outcome.Held {
			j.console.hangUp()
		}
		return
	}
	if s.pty != nil {
		if outcome.ReaderGone && s.kind != relay.Terminal && !j.HasExited() {
			_ = unix.Kill(j.PID, unix.SIGPIPE) // As the pipe that this pty stands for would.
		}
		s.pty.Close()
	}
	if outcome == (relay.Outcome{}) && !s.stderr && s.kind != relay.Terminal && j.releasesFiles() {
		fdio.Silence(s.fd)
	}
}

func (j *Job) releasesFiles() bool { return j.host != nil && !j.config.KeepFiles }

// releaseFiles closes our copies of what the command inherited.
func (j *Job) releaseFiles() {
	if stdin := int(j.config.Stdin.Fd()); !isTerminal(stdin) {
		fdio.Silence(stdin)
	}
	fdio.CloseInherited()
}

// Exited is closed when the command has ended.
func (j *Job) Exited() <-chan struct{} { return j.exited }

// HasExited reports whether Exited is closed.
func (j *Job) HasExited() bool {
	select {
	case <-j.exited:
		return true
	default:
		return false
	}
}

// Exit returns how the command ended. One that could not be killed counts as killed.
func (j *Job) Exit() Exit {
	if !j.HasExited() {
		return exitOf(spawn.Killed())
	}
	return j.exit
}

func exitOf(change spawn.Change) Exit {
	exit := Exit{
		Code: change.Status.ExitStatus(), CoreDumped: change.Status.CoreDump(),
		User: time.Duration(change.Usage.Utime.Nano()), System: time.Duration(change.Usage.Stime.Nano()),
		MaxRSS: int64(change.Usage.Maxrss) * spawn.MaxRSSUnit, //nolint:unconvert // It is narrower on 32-bit systems.
	}
	if change.Status.Signaled() {
		exit.Signal = change.Status.Signal()
		exit.Code = signalBase + int(exit.Signal)
	}
	return exit
}

// Activity says whether the command is producing output.
func (j *Job) Activity() Activity {
	activity := Activity{HeldUp: j.stopped.Load()}
	for _, s := range j.streams {
		if s.data != nil {
			activity.Written += s.data.written()
		}
		if s.relay != nil {
			copied, busy := s.relay.Progress()
			activity.Written += copied
			activity.HeldUp = activity.HeldUp || busy
		}
	}
	return activity
}

// Terminate asks every process of the tree to end, and returns those that we may not signal.
func (j *Job) Terminate() (refused []int) {
	refused = j.Tree.Signal(unix.SIGTERM)
	j.Tree.Signal(unix.SIGCONT) // A stopped process would not act on it.
	return refused
}

// Kill ends every process of the tree, and returns those that we may not signal.
func (j *Job) Kill() (refused []int) { return j.Tree.Signal(unix.SIGKILL) }

// Survivors returns the processes of the tree that still live.
func (j *Job) Survivors() (pids []int) {
	if j.reaps && j.console == nil && j.HasExited() {
		spawn.ReapEnded()
	}
	for _, member := range j.Tree.Members() {
		pids = append(pids, member.PID)
	}
	return pids
}

// Finish delivers the last output, gives the terminal back and hands on the
// streams that background processes still hold. An impatient one drops output
// that its reader does not take.
func (j *Job) Finish(impatient bool) Output {
	close(j.abandon)
	j.serving.Wait()
	j.finish.Pull()
	j.startRelays()
	if j.host != nil {
		j.host.catcher.UnwatchGroup()
	}

	var output Output
	var held []*relay.Relay
	allDrained := true
	for _, s := range j.streams {
		output.ReaderGone = output.ReaderGone || s.way == readerGone
		if s.relay == nil {
			continue
		}
		if !s.drain(j.host, impatient) {
			allDrained, output.StderrStuck = false, s.stderr
			continue
		}
		outcome := s.relay.Outcome()
		output.ReaderGone = output.ReaderGone || outcome.ReaderGone
		output.MidLine = s.stderr && s.relay.MidLine()
		if outcome.Err != nil {
			output.Lost = fmt.Errorf("cannot write the command's %s: %w", s.name(), outcome.Err)
		}
		if outcome.Held {
			held = append(held, s.relay)
		}
	}
	if allDrained {
		j.finish.Close()
	}
	if j.console != nil {
		j.console.close()
	}
	for _, relay := range held {
		relay.Detach()
	}
	return output
}

// Captures returns the end of the output, after Finish.
func (j *Job) Captures() Captures {
	var captures Captures
	for _, s := range j.streams {
		switch capture := s.capture(j.config.CaptureLines); {
		case s.stdout && s.stderr:
			captures.Combined = capture
		case s.stdout:
			captures.Stdout = capture
		default:
			captures.Stderr = capture
		}
	}
	return captures
}
