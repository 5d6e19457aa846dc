package trace_test

import (
	"fmt"

	"github.com/fatal-guard/fatal-guard/tombstone/trace"
)

func ExampleDiagnose() {
	failure := trace.Failure{
		Argv: []string{"node", "cart.js"}, Cwd: "/srv/shop", Cause: "exit", ExitCode: 1,
		Stderr: "RangeError: order 1042 is empty\n    at total (/srv/shop/cart.js:3:9)\n",
	}
	diagnosis := trace.Diagnose(failure)
	_, grouping := trace.Fingerprint(failure, diagnosis)

	fmt.Println(diagnosis.ErrorName, "at", diagnosis.Location)
	fmt.Printf("%q\n", grouping.Parts)
	// Output:
	// RangeError at /srv/shop/cart.js:3
	// ["error: RangeError" "message: order # is empty" "in: total cart.js"]
}

func ExampleRecorder() {
	recorder := trace.NewRecorder(100)
	fmt.Fprintln(recorder, "panic: no rows")
	for i := range 100_000 {
		fmt.Fprintln(recorder, "closing connection", i)
	}
	capture := recorder.Capture()

	fmt.Printf("%.14s, truncated: %v\n", capture.Earlier[0], capture.Truncated)
	// Output: panic: no rows, truncated: true
}
