//go:build unix

package guard_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/fatal-guard/fatal-guard/guard"
)

func TestRunLeavesTheHostAlone(t *testing.T) {
	dispositions := func() string {
		status, _ := os.ReadFile("/proc/self/status")
		return string(regexp.MustCompile(`SigIgn:.*\nSigCgt:.*`).Find(status))
	}
	before := dispositions()
	sibling := exec.Command("sh", "-c", "exit 7")
	if err := sibling.Start(); err != nil {
		t.Fatal(err)
	}
	if _, err := guard.Run(t.Context(), guard.Command{Argv: []string{"false"}, Restarts: 1, RestartDelay: 1}); err != nil {
		t.Fatal(err)
	}
	if err := sibling.Wait(); sibling.ProcessState == nil || sibling.ProcessState.ExitCode() != 7 {
		t.Errorf("the host lost its other child: %v", err)
	}
	if after := dispositions(); after != before {
		t.Errorf("signal handling went from %q to %q", before, after)
	}
}

func pipe(t *testing.T) (read, write *os.File) {
	read, write, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { read.Close(); write.Close() })
	return read, write
}

func TestCancellingEndsTheCommandAndIsNoCrash(t *testing.T) {
	read, write := pipe(t)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = bufio.NewReader(read).ReadString('\n')
		cancel()
	}()
	result, err := guard.Run(ctx, guard.Command{
		Argv: []string{"sh", "-c", "echo ready; exec sleep 600"}, Stdout: write, Restarts: guard.RestartAlways,
	})
	if err != nil || result.ExitCode != 143 || result.Tombstone != nil {
		t.Errorf("got %+v, %v; want status 143 and no tombstone", result, err)
	}
}

func TestDirEnvAndBackgroundOutputWithoutInit(t *testing.T) {
	dir := t.TempDir()
	script := "(until [ -e go ]; do sleep 0.01; done; echo $WORD) &\n"
	if err := os.WriteFile(filepath.Join(dir, "tool"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	read, write := pipe(t)
	result, err := guard.Run(t.Context(), guard.Command{
		Argv: []string{"tool"}, Dir: dir, Env: []string{"PATH=.:" + os.Getenv("PATH"), "WORD=late"}, Stdout: write, Stderr: write,
	})
	if err != nil || result.ExitCode != 0 {
		t.Fatalf("got %+v, %v", result, err)
	}
	write.Close()
	if err := os.WriteFile(filepath.Join(dir, "go"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	if output, _ := io.ReadAll(read); string(output) != "late\n" {
		t.Errorf("the background child's output is %q", output)
	}
}

func TestRunsLeakNoDescriptors(t *testing.T) {
	descriptorsAfterRun := func() int {
		for _, argv := range [][]string{{"false"}, {"no-such-command"}} {
			for _, mode := range []guard.PTYMode{guard.PTYAuto, guard.PTYAlways} {
				if _, err := guard.Run(t.Context(), guard.Command{Argv: argv, PTY: mode}); err != nil {
					t.Fatal(err)
				}
			}
		}
		entries, _ := os.ReadDir("/dev/fd")
		return len(entries)
	}
	first := descriptorsAfterRun()
	for range 10 {
		descriptorsAfterRun()
	}
	if last := descriptorsAfterRun(); last >= first+10 {
		t.Errorf("open descriptors went from %d to %d", first, last)
	}
}

func TestEmptyCommandIsRefused(t *testing.T) {
	if _, err := guard.Run(t.Context(), guard.Command{}); !errors.Is(err, guard.ErrNoCommand) {
		t.Errorf("got %v", err)
	}
}
