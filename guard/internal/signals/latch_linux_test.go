//go:build amd64 || arm64

package signals

import (
	"os/signal"
	"runtime"
	"slices"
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
	all := slices.Concat(c.first.signals, c.realTime.signals)
	startLatch(all)
	if !slices.Contains(all, unix.SIGUSR1) {
		t.Skip("the test was started with USR1 ignored")
	}

	if !slices.Contains(all, unix.SIGALRM) && !c.Inherited.Ignores(unix.SIGALRM) {
		t.Error("an early ALRM would be dropped")
	}
	for _, sig := range all {
		signalThisThread(t, sig)
		if len(c.Incoming()) != 1 || <-c.Incoming() != sig {
			t.Fatalf("%v: a latched signal must be there as soon as anyone looks", sig)
		}
	}

	signalThisThread(t, unix.SIGUSR1)
	c.catch(&c.first)
	c.catch(&c.realTime)
	if len(c.queue) != 1 || <-c.queue != unix.SIGUSR1 {
		t.Fatal("the end of the latch must wake whoever is already waiting")
	}

	for _, sig := range all {
		signalThisThread(t, sig)
		if got := <-c.queue; got != sig || len(c.Incoming()) != 0 {
			t.Errorf("%v after the latch: got %v, and %d more", sig, got, len(c.queue))
		}
	}
}
