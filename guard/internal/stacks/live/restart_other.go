//go:build linux && !amd64

package live

// restartInterruptedCall does nothing here: by the time of the stop, the call's
// result has overwritten its first argument.
func restartInterruptedCall(int) {}

// RestartEndlessWait does nothing here, for the same reason.
func RestartEndlessWait(int) {}
