//go:build unix

package guard_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/fatal-guard/fatal-guard/guard"
)

func ExampleRun() {
	result, err := guard.Run(context.Background(), guard.Command{
		Argv:    []string{"sh", "-c", "echo 'fatal: no such table: orders' >&2; exit 4"},
		Timeout: time.Minute,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.ExitCode, result.Tombstone.Cause)
	// Output: 4 exit
}

func ExampleRun_restarts() {
	_, err := guard.Run(context.Background(), guard.Command{
		Argv:         []string{"false"},
		Restarts:     2,
		RestartDelay: time.Millisecond,
		OnCrash:      func(crash guard.Crash) { fmt.Println("run", crash.Tombstone.Context.Restart, "crashed") },
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// run 0 crashed
	// run 1 crashed
	// run 2 crashed
}
