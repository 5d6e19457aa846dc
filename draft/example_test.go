package draft_test

import (
	"fmt"

	"github.com/fatal-guard/fatal-guard/draft"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

func ExampleNew() {
	d := draft.New(&tombstone.Tombstone{
		Fingerprint: "5f1c0a9be3471d20",
		Command:     "python3 /home/ada/shop/app.py",
		Cwd:         "/home/ada/shop",
		Runtime:     "python",
		ExitCode:    1,
		ErrorName:   "KeyError",
		Message:     "'EUR'",
		Location:    "/home/ada/shop/app.py:12",
	})
	fmt.Println(d.FileName())
	fmt.Println(d.Title)
	fmt.Println(d.Verify)
	fmt.Println("solved:", !d.Solution.Placeholder)
	// Output:
	// keyerror-eur-in-app-py-5f1c0a9be3471d20.md
	// KeyError: 'EUR' in app.py
	// After the fix, python3 app.py ends with status 0, without KeyError.
	// solved: false
}

func ExampleScrubber() {
	fmt.Println(draft.NewScrubber(nil).Text("/home/ada/.pgpass lets ada into 10.0.0.5"))
	// Output: ~/.pgpass lets [REDACTED:user] into [REDACTED:ip]
}
