//go:build unix && !(linux && (amd64 || arm64))

package signals

import "syscall"

func isAlsoLatched(syscall.Signal) bool { return false }
func startLatch([]syscall.Signal) bool  { return false }
func stopLatch(...syscall.Signal)       {}
func takeLatched(syscall.Signal) bool   { return false }
