// Command library runs its arguments under guard, and drafts a lesson if they crash.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/fatal-guard/fatal-guard/draft/queue"
	"github.com/fatal-guard/fatal-guard/guard"
)

func main() {
	guard.Init()

	result, err := guard.Run(context.Background(), guard.Command{Argv: os.Args[1:], Timeout: time.Minute})
	if err != nil {
		log.Fatal(err)
	}
	if result.Tombstone == nil {
		return
	}
	draft, err := queue.Open(queue.DefaultDir).Add(result.Tombstone)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Tombstone.Headline(), "is drafted in", draft.Path)
}
