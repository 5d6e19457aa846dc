package store_test

import (
	"fmt"
	"os"

	"github.com/fatal-guard/fatal-guard/tombstone"
	"github.com/fatal-guard/fatal-guard/tombstone/store"
)

func Example() {
	dir, err := os.MkdirTemp("", "store") // store.DefaultDir gives the wrapper's own
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)

	s := store.Open(dir)
	for range 2 {
		if _, err := s.Add(tombstone.Build(tombstone.Run{Argv: []string{"make", "test"}, ExitCode: 2})); err != nil {
			panic(err)
		}
	}
	history, err := s.History()
	if err != nil {
		panic(err)
	}
	for _, bug := range history.Bugs {
		fmt.Println(bug.Count, bug.Latest.Command)
	}
	// Output: 2 make test
}
