//go:build manual

package main

import (
	"log"
	"os"

	"github.com/fatal-guard/fatal-guard/packaging/manual"
)

// With this tag the program only writes its man page and completions, below the folder that it is given.
func init() {
	if err := manual.Write(os.Args[1], manual.Program{App: newApp(nil), Wraps: true, SeeAlso: "tombstone2draft"}); err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}
