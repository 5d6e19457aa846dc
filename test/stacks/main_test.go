//go:build linux

// Package stacks hangs and crashes real programs under the built fatal-guard, as
// an ordinary user, and checks the stacks that it records.
package stacks

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/fatal-guard/fatal-guard/internal/base/proctest"
	"github.com/fatal-guard/fatal-guard/test/internal/binaries"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// nobody is the user and group that root becomes.
const nobody = 65534

func TestMain(m *testing.M) {
	proctest.Supervise()
	m.Run()
}

var buildPrograms = sync.OnceValues(func() (string, error) {
	bin := filepath.Join(os.TempDir(), "bin") // proctest removes it.
	return bin, binaries.Build(bin)
})

// lab is a folder with a copy of testdata, and a store of its own.
type lab struct {
	*testing.T
	bin, dir  string
	variables []string // more for its commands
}

func newLab(t *testing.T) lab {
	t.Helper()
	bin, err := buildPrograms()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	err = errors.Join(os.CopyFS(dir, os.DirFS("testdata")), os.Chmod(filepath.Dir(dir), 0o755), os.Chmod(dir, 0o777))
	if err != nil {
		t.Fatal(err)
	}
	return lab{T: t, bin: bin, dir: dir}
}

// tool runs a compiler or the like as the caller, or skips the test if it is missing.
func (l lab) tool(argv ...string) string {
	l.Helper()
	if _, err := exec.LookPath(argv[0]); err != nil {
		l.Skip(err)
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = l.dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		l.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return string(output)
}

// command is run by the ordinary user.
func (l lab) command(argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = l.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + l.dir, "LANG=C.UTF-8", "FATAL_GUARD_DIR=" + l.dir + "/store"}
	cmd.Env = append(cmd.Env, "GORACE=atexit_sleep_ms=0")
	cmd.Env = append(cmd.Env, l.variables...)
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

// ours runs one of the two programs, and returns its stdout.
func (l lab) ours(program string, args ...string) string {
	l.Helper()
	output, err := l.command(append([]string{filepath.Join(l.bin, program)}, args...)...).Output()
	if err != nil {
		l.Fatalf("%s %v: %v", program, args, err)
	}
	return string(output)
}

// eachRuntime runs a subtest for the system's build of an interpreter, and for each
// one in $TEST_RUNTIMES/*/bin.
func eachRuntime(t *testing.T, name string, test func(l lab, program string)) {
	programs := []string{"/usr/bin/" + name}
	if dir := os.Getenv("TEST_RUNTIMES"); dir != "" {
		more, _ := filepath.Glob(filepath.Join(dir, "*", "bin", name))
		programs = append(programs, more...)
	}
	for _, program := range programs {
		t.Run(filepath.Base(filepath.Dir(filepath.Dir(program))), func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath(program); err != nil {
				t.Skip(err)
			}
			test(newLab(t), program)
		})
	}
}

// hang is a run that was ended at its timeout.
type hang struct {
	*tombstone.Tombstone
	stdout, stderr string
}

// hang runs a command to its timeout, until arrived says that the tombstone shows
// the state under test. No event tells when a program has come to hang, so a
// busy machine gets more tries with longer timeouts.
func (l lab) hang(arrived func(hang) bool, argv ...string) hang {
	l.Helper()
	var h hang
	for _, timeout := range []time.Duration{300 * time.Millisecond, time.Second, 4 * time.Second, 20 * time.Second} {
		var stdout, stderr bytes.Buffer
		cmd := l.command(slices.Concat([]string{l.bin + "/fatal-guard", "--timeout", timeout.String(), "--tombstone-out", "out.json", "--"}, argv)...)
		cmd.Stdout, cmd.Stderr = &stdout, &stderr
		err := cmd.Run()
		const cannotPrepare = 77
		if cmd.ProcessState.ExitCode() == cannotPrepare {
			l.Skipf("this machine does not allow %v", argv)
		}
		data, readErr := os.ReadFile(filepath.Join(l.dir, "out.json"))
		record, decodeErr := tombstone.Decode(data)
		if cmd.ProcessState.ExitCode() != 3 || readErr != nil || decodeErr != nil {
			l.Fatalf("%v: %v\n%s", argv, errors.Join(err, readErr, decodeErr), &stderr)
		}
		h = hang{record, stdout.String(), stderr.String()}
		if syscall.Kill(h.PID, 0) == nil {
			l.Fatalf("%v outlived its timeout", argv)
		}
		if arrived(h) {
			return h
		}
	}
	l.Fatalf("%v did not hang as expected:\n%s", argv, l.ours("fatal-guard", "show"))
	return h
}

// places returns "function file:line" for the innermost own frame of each stack, the explaining one first.
func (h hang) places() (places []string) {
	for _, process := range h.Stacks {
		for _, stack := range process.Threads {
			f, ok := stack.OwnFrame()
			if !ok {
				continue
			}
			place := f.Function
			if f.File != "" {
				place += fmt.Sprintf(" %s:%d", filepath.Base(f.File), f.Line)
			}
			if stack.Explains {
				places = slices.Insert(places, 0, place)
			} else {
				places = append(places, place)
			}
		}
	}
	return places
}

// at is a hang that is explained by the first place, which may leave out its line or file, and has threads at the others.
func at(first string, others ...string) func(hang) bool {
	return func(h hang) bool {
		places := h.places()
		return h.Location != "" && !h.Bugs()[0].Weak &&
			(places[0] == first || strings.HasPrefix(places[0], first+":") || strings.HasPrefix(places[0], first+" ")) &&
			!slices.ContainsFunc(others, func(other string) bool { return !slices.Contains(places[1:], other) })
	}
}

// says is a hang whose report has the text.
func says(text string) func(hang) bool {
	return func(h hang) bool {
		report, _, _ := strings.Cut(h.stderr, `{"schemaVersion"`)
		return strings.Contains(report, text)
	}
}

func (l lab) contains(text string, parts ...string) {
	l.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			l.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
