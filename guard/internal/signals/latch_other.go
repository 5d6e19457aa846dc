//go:build unix && !(linux && (amd64 || arm64))

package signals

import "syscall"

func startLatch([]syscall.Signal) bool { return false }
func stopLatch()                       {}
func takeLatched(syscall.Signal) bool  { return false }
