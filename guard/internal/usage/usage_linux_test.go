package usage

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fatal-guard/fatal-guard/guard/internal/tree"
	"github.com/fatal-guard/fatal-guard/internal/base/proctest"
	"github.com/fatal-guard/fatal-guard/internal/base/runenv"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// TestMain lets the test binary play a program, as "$PLAY ROLE".
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != "play" {
		proctest.Supervise()
		os.Exit(m.Run())
	}
	switch os.Args[2] {
	case "large":
		_, _ = syscall.Mmap(-1, 0, 100*mb, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON|syscall.MAP_POPULATE)
	case "files":
		_ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 64, Max: 64})
		time.Sleep(time.Millisecond) // the runtime opens its own descriptors now
		for err := error(nil); err == nil; {
			_, err = syscall.Dup(0)
		}
	case "thread":
		go func() {
			for runtime.LockOSThread(); ; {
				_ = time.Now()
			}
		}()
	}
	time.Sleep(time.Minute)
}

func init() { runtime.LockOSThread() } // so that "thread" spins on another than the first

// run is a watched shell script.
type run struct {
	*Watcher
	t    *testing.T
	cmd  *exec.Cmd
	tree *tree.Tree
}

func start(t testing.TB, script string, programs ...string) *run {
	t.Helper()
	for _, program := range append(programs, "sh", "sleep") {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(err)
		}
	}
	id := rand.Text()
	cmd := exec.Command("sh", "-c", script)
	cmd.Env = append(os.Environ(), runenv.Variable+"="+id, "PLAY="+os.Args[0]+" play")
	started := time.Now()
	check(t, cmd.Start())
	r := &run{cmd: cmd, tree: tree.New(tree.Scope{Root: cmd.Process.Pid, RunID: id})}
	r.t, _ = t.(*testing.T)
	r.Watcher = Watch(r.tree, cmd.Process.Pid, started)
	t.Cleanup(func() {
		r.Stop()
		r.tree.Signal(syscall.SIGKILL)
		_ = cmd.Wait()
	})
	return r
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never saw %s", what)
		}
	}
}

func (r *run) await(what string, happened func(*record) bool) {
	r.t.Helper()
	defer func() {
		if r.t.Failed() {
			r.t.Logf("the record: %+v", r.Finish(End{}))
		}
	}()
	eventually(r.t, what, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return happened(&r.record)
	})
}

func TestSamplesTheWholeTree(t *testing.T) {
	r := start(t, `(sleep 60 &); $PLAY large; :`)
	r.await("the tree", func(r *record) bool {
		return len(r.largest) == 3 && r.largest[1].rss > 100*mb && r.largest[2].command == "sleep 60"
	})
	used := r.Finish(End{Signal: syscall.SIGSEGV, CoreDumped: true, User: 1500 * time.Second, System: time.Millisecond})
	last := used.Samples[len(used.Samples)-1]
	if last.Processes != 3 || last.RSSMB < 100 || last.Threads < 4 || last.OpenFiles < 9 || used.PeakRSSMB < last.RSSMB {
		t.Errorf("the last sample is %+v, the peak %v", last, used.PeakRSSMB)
	}
	if p := used.Processes[0]; !strings.HasSuffix(p.Command, " play large") || p.PPID != r.root || p.RSSMB < 100 {
		t.Errorf("the largest process is %+v", p)
	}
	if used.CPUUserS != 1500 || used.CPUSystemS != 0.001 || !used.CoreDumped || used.OOM != nil {
		t.Errorf("got %+v", used)
	}
}

func TestNoticesAnExecOfTheSameProgram(t *testing.T) {
	r := start(t, `sleep 0.05; exec sh -c 'sleep 60; :'`)
	r.await("the new command", func(r *record) bool { return len(r.largest) > 0 && r.largest[0].command == "sh -c sleep 60; :" })
}

func TestCountsTheCPUOfChildrenTooShortToBeSampled(t *testing.T) {
	r := start(t, `while :; do sh -c 'i=0; while [ $((i+=1)) -lt 1000 ]; do :; done'; done`)
	r.await("CPU time far above the shell's own", func(r *record) bool {
		n := len(r.series.recent)
		return n > 0 && r.largest[0].ChildCPU > 200*time.Millisecond && r.series.recent[n-1].cpu > r.largest[0].ChildCPU*3/4
	})
}

func TestCPUTimeIncludesAChildThatNobodyWaitedFor(t *testing.T) {
	r := start(t, `sh -c 'while :; do :; done'; :`)
	r.await("the child spin", func(r *record) bool { return len(r.largest) == 2 && r.largest[1].CPU > 100*time.Millisecond })
	if used := r.Finish(End{Signal: syscall.SIGTERM, KilledByUs: true}); used.CPUUserS+used.CPUSystemS < 0.1 {
		t.Errorf("got %v s and %v s", used.CPUUserS, used.CPUSystemS)
	}
}

func TestInstantCrashHasAValidRecordAndNotOurSize(t *testing.T) {
	r := start(t, `exit 1`)
	r.Stop()
	_ = r.cmd.Wait()
	used := r.Finish(End{ExitCode: 1, MaxRSS: int64(r.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) << 10}) //nolint:unconvert // 32 bits on some systems
	text, err := json.Marshal(used)
	check(t, err)
	if strings.Contains(string(text), "null") || used.PeakRSSMB > 3 && len(used.Samples) == 0 {
		t.Errorf("got %s", text)
	}
}

func TestPeakComesFromTheWaitWhenNoSampleSawIt(t *testing.T) {
	if used := start(t, `exit 1`).Finish(End{ExitCode: 1, MaxRSS: 1 << 40}); used.PeakRSSMB != 1<<20 {
		t.Errorf("the peak is %v MB", used.PeakRSSMB)
	}
}

func TestNotesOpenFilesAtTheirLimit(t *testing.T) {
	r := start(t, `exec $PLAY files`)
	r.await("a full table", func(r *record) bool { return r.outOfFiles.files >= 64 })
	got := r.Finish(End{ExitCode: 1}).Exhausted
	if len(got) == 0 || got[0].Resource != "open_files" || !strings.HasSuffix(got[0].Detail, "files open, with a limit of 64") {
		t.Errorf("got %+v", got)
	}
}

func TestNotesAFullDisk(t *testing.T) {
	for options, want := range map[string]string{"size=4k": "is full", "nr_inodes=2": "inodes", "size=8m": ""} {
		dir := t.TempDir()
		cmd := exec.Command("unshare", "-Urm", "sh", "-c", `mount -t tmpfs -o $0 tmpfs "$1" && echo x >"$1/x" && echo && read line`, options, dir)
		input, err := cmd.StdinPipe()
		check(t, err)
		output, err := cmd.StdoutPipe()
		check(t, err)
		if err := cmd.Start(); err != nil {
			t.Skip(err)
		}
		t.Cleanup(func() { input.Close(); _ = cmd.Wait() })
		if _, err := bufio.NewReader(output).ReadByte(); err != nil {
			t.Skip("cannot mount a small file system")
		}
		cwd, got := fmt.Sprintf("/proc/%d/root%s", cmd.Process.Pid, dir), ""
		for _, full := range fullDisks(End{Cwd: cwd}) {
			if strings.Contains(full.Detail, cwd) {
				got = full.Detail
			}
		}
		if !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s: got %q, want %q", options, got, want)
		}
	}
}

func TestBlamesTheProcessThatHung(t *testing.T) {
	const spin = `sh -c 'while :; do :; done'`
	for _, c := range []struct {
		script, culprit, state string
		processes              int
	}{
		{`sh -c 'sleep 61; :'; :`, "sleep 61", "sleeping", 3},
		{spin + ` & sleep 61; :`, "sh -c while :; do :; done", "running", 3},
		{`$PLAY thread & sleep 61; :`, "play thread", "running", 3},
		{`sleep 61 | cat | cat`, "sleep 61", "sleeping", 4},
		{`cat /dev/zero | sleep 61`, "sleep 61", "sleeping", 3},
		{`cat /dev/zero | sleep 61 | cat`, "sleep 61", "sleeping", 4},
		{`sleep 60 & sleep 61; :`, "sleep 61", "sleeping", 3},
		{`sh -c 'kill -STOP $$' & sleep 61; :`, "sh -c kill -STOP $$", "stopped", 3},
	} {
		t.Run(c.script, func(t *testing.T) {
			r := start(t, c.script, "cat")
			eventually(t, "the tree settle", func() bool {
				members := r.tree.Members()
				time.Sleep(20 * time.Millisecond)
				moving := slices.DeleteFunc(r.tree.Members(), func(m tree.Member) bool {
					return m.State != 'R' && m.State != 'D' && slices.Contains(members, m)
				})
				return len(members) == c.processes && (len(moving) == 0 && c.state != "running" ||
					len(moving) == 1 && c.state == "running" && moving[0].CPU > 100*time.Millisecond)
			})
			r.RecordHang()
			r.tree.Signal(syscall.SIGKILL)
			list := r.Finish(End{Signal: syscall.SIGKILL, KilledByUs: true}).Processes
			hung := slices.DeleteFunc(slices.Clone(list), func(p tombstone.Process) bool { return !p.Hung })
			if len(list) != c.processes || len(hung) != 1 || !strings.HasSuffix(hung[0].Command, c.culprit) ||
				hung[0].State != c.state || hung[0].PID == r.root {
				t.Errorf("got %+v", list)
			}
			if c.state == "sleeping" && list[0].WaitsIn == "" && exposesWaits() {
				t.Errorf("the shell waits in nothing: %+v", list[0])
			}
		})
	}
}

func TestBlamesALoopRatherThanItsSleep(t *testing.T) {
	r := start(t, `while :; do sleep 0.3; done`)
	r.await("a second sleep", func(r *record) bool { return len(r.largest) == 2 && r.largest[0].lastSleep == "sleep 0.3" })
	r.RecordHang()
	if list := r.Finish(End{KilledByUs: true}).Processes; !list[0].Hung && list[1].Command == "sleep 0.3" {
		t.Errorf("got %+v", list)
	}
}

func exposesWaits() bool {
	_, err := os.ReadFile("/proc/self/syscall")
	return err == nil
}

func BenchmarkIdleSampleOf50(b *testing.B) {
	r := start(b, `i=1; while [ $((i+=1)) -le 50 ]; do sleep 600 & done; wait`)
	r.Stop()
	eventually(b, "50 processes", func() bool { return len(r.tree.Members()) == 50 })
	b.ReportAllocs()
	for b.Loop() {
		r.tick()
	}
}

func BenchmarkBusySample(b *testing.B) {
	r := start(b, `while :; do :; done`)
	r.Stop()
	b.ReportAllocs()
	for b.Loop() {
		r.tick()
	}
}

func BenchmarkFinishAfterInstantCrash(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		Watch(tree.New(tree.Scope{Root: os.Getpid()}), os.Getpid(), time.Now()).Finish(End{ExitCode: 1, MaxRSS: mb, Cwd: "."})
	}
}
