//go:build amd64 || arm64

package signals

import (
	"os/signal"
	"runtime"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// signalThisThread returns after the handler has run.
func signalThisThread(t *testing.T, sig syscall.Signal) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.Tgkill(unix.Getpid(), unix.Gettid(), sig); err != nil {
		t.Fatal(err)
	}
}

func TestASignalArrivesOnceWhetherItMeetsTheLatchOrGosHandler(t *testing.T) {
	c := NewCatcher(true)
	defer signal.Stop(c.queue)
	startLatch(c.first)

	signalThisThread(t, unix.SIGTERM)
	if len(c.Incoming()) != 1 || <-c.Incoming() != unix.SIGTERM {
		t.Fatal("a latched signal must be there as soon as anyone looks")
	}

	signalThisThread(t, unix.SIGUSR1)
	c.notifyFirst()
	if len(c.queue) != 1 || <-c.queue != unix.SIGUSR1 {
		t.Fatal("the end of the latch must wake whoever is already waiting")
	}

	signalThisThread(t, unix.SIGUSR2)
	if got := <-c.queue; got != unix.SIGUSR2 || len(c.Incoming()) != 0 {
		t.Errorf("after the latch: got %v, and %d more", got, len(c.queue))
	}
}
