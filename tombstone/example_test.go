package tombstone_test

import (
	"fmt"

	"github.com/fatal-guard/fatal-guard/tombstone"
	"github.com/fatal-guard/fatal-guard/tombstone/trace"
)

func ExampleBuild() {
	stderr := trace.NewRecorder(100)
	fmt.Fprint(stderr, `Traceback (most recent call last):
  File "sync.py", line 8, in connect
ConnectionError: cannot reach postgres://app:hunter@db/orders
`)
	stone := tombstone.Build(tombstone.Run{
		Argv:     []string{"python3", "sync.py"},
		ExitCode: 1,
		Stderr:   stderr.Capture(),
	})
	fmt.Println(stone.Headline())
	fmt.Println(stone.Runtime, stone.Location)
	// Output:
	// ConnectionError: cannot reach postgres://app:[REDACTED:password]@db/orders
	// python sync.py:8
}

func ExampleDecode() {
	line := tombstone.Build(tombstone.Run{Argv: []string{"./server"}, ExitCode: 139, Signal: "SIGSEGV"}).Line()
	stone, err := tombstone.Decode(line)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(stone.Command, stone.Reason, stone.ExitCode)
	// Output: ./server killed_by_SIGSEGV 139
}
