//go:build unix

package handler

import (
	"os/exec"
	"slices"
	"syscall"

	"github.com/kballard/go-shellquote"
)

func split(command string) ([]string, error) { return shellquote.Split(command) }

func command(argv []string, payload string) (cmd *exec.Cmd, cleanUp func(), err error) {
	cmd = exec.Command(argv[0], slices.Concat(argv[1:], []string{payload})...)
	// In a session of its own, the handler outlives a closed terminal or a Ctrl-C.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd, func() {}, cmd.Err
}
