// Package git asks git about a work tree, without letting it write to the
// repository, run the repository's programs or use the network.
package git

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const maxOutput = 64 << 20

// Output runs a git command in the folder dir and returns what it prints. Callers
// keep to commands that read only the index and the object store, and list files:
// those that read the work tree's content run the repository's filters.
func Output(ctx context.Context, dir string, stdin []byte, args ...string) ([]byte, error) {
	settings := []string{"--no-pager", "--literal-pathspecs", "-c", "core.fsmonitor=", "-c", "protocol.allow=never"}
	cmd := exec.CommandContext(ctx, "git", append(settings, args...)...)
	// Inside a hook, git's variables would point to another index or repository.
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_") && !strings.HasPrefix(entry, "GIT_CONFIG")
	}), "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "GIT_TERMINAL_PROMPT=0")
	cmd.Dir = dir
	if stdin != nil {
		cmd.Stdin = bytes.NewReader(stdin)
	}
	// Cmd.Output would either wait for any child of git's that holds the pipe or, with
	// a WaitDelay, lose what a busy machine has not let us read soon after git's exit.
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { pipe.Close() })()
	out, err := io.ReadAll(io.LimitReader(pipe, maxOutput))
	if len(out) == maxOutput {
		err = errors.New("git printed too much")
		pipe.Close() // which ends it
	}
	return out, errors.Join(err, cmd.Wait())
}

// Tracked returns the paths below dir that git tracks, from dir. It is empty
// outside a work tree, and where git is not installed.
func Tracked(dir string) []string {
	ctx, cancel := context.WithTimeout(context.Background(), 1500*time.Millisecond)
	defer cancel()
	out, _ := Output(ctx, dir, nil, "ls-files", "-z")
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
}
