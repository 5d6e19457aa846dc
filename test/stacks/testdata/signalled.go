//go:build ignore

// Spins while signals keep its thread in the runtime's handler.
package main

import (
	"runtime"
	"syscall"
	"unsafe"
)

var sink int

//go:noinline
func add(n int) { sink += n }

//go:noinline
func count() {
	for i := 0; ; i++ {
		add(i)
	}
}

func main() {
	runtime.LockOSThread()
	const realTime, every = 0, 50
	timer := [2]syscall.Timeval{{Usec: every}, {Usec: every}}
	syscall.Syscall(syscall.SYS_SETITIMER, realTime, uintptr(unsafe.Pointer(&timer)), 0)
	count()
}
