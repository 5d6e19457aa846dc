//go:build unix

package job

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/guard/internal/fdio"
	"github.com/fatal-guard/fatal-guard/guard/internal/monitor"
	"github.com/fatal-guard/fatal-guard/guard/internal/spawn"
	"github.com/fatal-guard/fatal-guard/guard/internal/terminal"
	"github.com/fatal-guard/fatal-guard/guard/internal/threads"
	"github.com/fatal-guard/fatal-guard/guard/internal/tracer"
	"github.com/fatal-guard/fatal-guard/guard/internal/tree"
	"github.com/fatal-guard/fatal-guard/guard/internal/workdir"
)

// Job is a command that has started.
type Job struct {
	PID    int
	Tree   *tree.Tree
	Tracer *tracer.Tracer // nil unless Config.Trace

	config   Config
	host     *Host
	streams  []*stream
	relaying sync.Once
	finish   *fdio.CancelPipe
	reaps    bool         // we adopt the tree's orphans
	witness  atomic.Int64 // its pid

	// console is nil unless the command has a controlling pty. It then runs in
	// a session of its own, and otherwise in our process group.
	console *console
	loan    loan
	// savedModes is nil unless we may have to restore those of the terminal that the command shares with us.
	savedModes *terminal.Modes
	// cutShort says that we ended the command, which had no chance to restore the modes itself.
	cutShort bool

	changes    <-chan spawn.Change
	stopped    atomic.Bool
	stopAsked  time.Time // when a job-control stop last reached us
	beforeStop beforeStop
	exit       Exit
	exited     chan struct{}
	abandon    chan struct{}
	serving    sync.WaitGroup
}

// Start starts the command. The error is a *StartError.
func Start(config Config) (*Job, error) {
	j := &Job{config: config, host: config.Host, exited: make(chan struct{}), abandon: make(chan struct{})}
	j.reaps = j.host.IsInit() || j.host != nil && config.Supervised && spawn.AdoptOrphans()
	ownsOrphans := j.reaps && !spawn.ReapEnded()

	program := spawn.Program{Argv: config.Argv, Env: config.Env, Dir: config.Dir}
	program.Streams = [3]int{int(config.Stdin.Fd()), int(config.Stdout.Fd()), int(config.Stderr.Fd())}
	finish, err := fdio.NewCancelPipe()
	j.finish = finish
	if err == nil {
		j.openStreams(&program)
	} else {
		config.Warn(fmt.Errorf("cannot record the output: %w", err))
	}

	if config.ReleaseDir {
		program.Dir = workdir.Leave(program.Dir)
	}
	if config.Trace {
		j.Tracer = tracer.Start()
		program.Tracer.PID, program.Tracer.Socket = j.Tracer.Link()
	}
	if err := j.spawn(program); err != nil {
		j.Tracer.Stop()
		workdir.Return()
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
		defer j.host.catcher.EndLatchSoon()
		program.Caller = &spawn.Caller{Signals: j.host.catcher.Inherited, PID: os.Getpid()}
		needsConsole := len(j.streams) > 0 && j.streams[0].needsConsole(program.Streams[unix.Stdin])
		threads.ReserveIfScarce(j.threadsNeeded(needsConsole))
		if needsConsole {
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
		j.host.catcher.CatchFirst()
		j.saveModes()
	}
	program.DieWithParent()
	j.PID, j.changes, err = spawn.Follow(program.Start, j.reaps)
	return err
}

// threadsNeeded counts the threads that a wrapper can have in use at once.
func (j *Job) threadsNeeded(onConsole bool) int {
	const (
		forRuntime = 7 // two that run Go code, two for signals, sysmon, the template and the timers
		forRun     = 3 // the wait for the command, and two relays
		forFiles   = 6 // samples, the checkpoint, recovery, the history, the start of fg-stacks, and one about to go idle
		forConsole = 2 // the keyboard, and the events from the terminal's monitor
		forFeeds   = 2 // their reader's files, and the wait for a handler
	)
	needed := forRuntime + forRun + forFiles
	if onConsole {
		needed += forConsole
	}
	if j.config.Feeds {
		needed += forFeeds
	}
	return needed
}

func (j *Job) isHelper(pid int) bool {
	tracerPID, _ := j.Tracer.Link()
	return int64(pid) == j.witness.Load() || tracerPID != 0 && pid == int(tracerPID) ||
		j.console != nil && j.console.monitor.IsHelper(pid) || j.config.IsHelper != nil && j.config.IsHelper(pid)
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

func (j *Job) heldUp() bool {
	return j.stopped.Load() || j.console != nil && j.console.keyboard.OutputStopped()
}

// Terminate asks every process of the tree to end, and returns those that we may not signal.
func (j *Job) Terminate() (refused []int) {
	j.cutShort = j.cutShort || !j.HasExited()
	refused = j.Tree.Signal(unix.SIGTERM)
	j.Tree.Signal(unix.SIGCONT) // A stopped process would not act on it.
	return refused
}

// Kill ends every process of the tree, and returns those that we may not signal.
func (j *Job) Kill() (refused []int) { return j.Tree.Signal(unix.SIGKILL) }

// Survivors returns the processes of the tree that still live.
func (j *Job) Survivors() []int {
	if j.reaps && j.console == nil && j.HasExited() {
		spawn.ReapEnded()
	}
	return j.memberPIDs()
}

func (j *Job) memberPIDs() (pids []int) {
	for _, member := range j.Tree.Members() {
		pids = append(pids, member.PID)
	}
	return pids
}
