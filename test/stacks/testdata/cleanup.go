//go:build ignore

// Spins under an inlined call, with many goroutines at a lock, and cleans up for TERM.
package main

import (
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

func expired(deadline time.Time) bool { return time.Now().After(deadline) }

func poll[T any](deadline time.Time) {
	for !expired(deadline) {
		for i := 0; i < 300; i++ {
			sink += i
		}
	}
}

var (
	sink int
	lock sync.Mutex
)

func enter() { lock.Lock() } // HERE

func main() {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	lock.Lock()
	for i := 0; i < 500; i++ {
		go enter()
	}
	go poll[int](time.Now().Add(time.Hour))
	<-stop
	fmt.Println("cleaned up")
}
