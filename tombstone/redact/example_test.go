package redact_test

import (
	"fmt"

	"github.com/fatal-guard/fatal-guard/tombstone/redact"
)

func Example() {
	argv := []string{"mysql", "-uroot", "-pswordfish", "shop"}
	r := redact.New(redact.Options{Argv: argv})
	fmt.Println(r.Argv(argv))
	fmt.Println(r.Text("login with swordfish failed: invalid token: expired"))
	// Output:
	// [mysql -uroot -p[REDACTED:password] shop]
	// login with [REDACTED:password] failed: invalid token: expired
}
