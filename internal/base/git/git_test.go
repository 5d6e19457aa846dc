//go:build unix

package git

import (
	"context"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// fake puts a script in the place of git, and returns the folder for it to run in, which has a FIFO.
func fake(t *testing.T, script string) string {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "git"), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Mkfifo(filepath.Join(dir, "fifo"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	return dir
}

func TestOutputThatArrivesAfterTheExitIsKept(t *testing.T) {
	out, err := Output(t.Context(), fake(t, "echo one; (sleep 0.2; echo two) &"), nil, "ls-files")
	if string(out) != "one\ntwo\n" || err != nil {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestAChildThatHoldsThePipeDoesNotOutlastTheDeadline(t *testing.T) {
	dir := fake(t, "read line <fifo & wait")
	ctx, cancel := context.WithCancel(t.Context())
	held := make(chan *os.File)
	go func() {
		fifo, _ := os.OpenFile(filepath.Join(dir, "fifo"), os.O_WRONLY, 0) // once the child has opened it
		cancel()
		held <- fifo
	}()
	if _, err := Output(ctx, dir, nil, "ls-files"); err == nil {
		t.Error("no error")
	}
	(<-held).Close()
}
