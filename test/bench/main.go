//go:build linux

// Command bench times the built programs beside their peers, in turn and in one
// run, and prints medians and ratios as a Markdown table.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
)

// benchmark adds its rows to the table.
type benchmark struct {
	name string
	run  func(*bench)
}

var benchmarks = []benchmark{
	{"start", startUp}, {"terminal", startOnTerminal}, {"crash", crash},
	{"pass", pass}, {"repository", crashInRepository}, {"tests", failedTests},
	{"flood", floodToPipe}, {"dd", floodByDD}, {"small", smallWrites}, {"file", floodToFile}, {"pty", floodToTerminal}, {"echo", keystroke},
	{"hang", hangs}, {"stacks", tracedCompile}, {"memory", memory}, {"idle", idleCPU},
	{"live-errors", liveErrors}, {"live-text", liveFlood}, {"live-delay", liveDelay}, {"explain", explainLog},
	{"draft", oneDraft}, {"many", manyTombstones}, {"log", tombstoneInLog},
	{"search", search}, {"list", list}, {"watch", watch}, {"export", export},
}

func main() {
	log.SetFlags(0)
	if filepath.Base(os.Args[0]) == "emit" {
		emit(os.Args[1:])
		return
	}
	bin := flag.String("bin", "bin", "the `folder` with the built programs")
	only := flag.String("only", "", "run the benchmarks whose name matches this `regexp`")
	scale := flag.Float64("scale", 1, "multiply the size of the inputs by this")
	flag.Parse()
	for _, peer := range []string{"tini", "script", "tee", "jq", "grep", "bash", "time"} {
		if _, err := exec.LookPath(peer); err != nil {
			log.Fatalf("bench: %s is missing: install tini, bsdutils, coreutils, jq, grep and time", peer)
		}
	}

	wanted := must(regexp.Compile(*only))
	programs := must(filepath.Abs(*bin))
	fmt.Println("| Path | Ours | Peer | Ratio | Target |\n|---|---|---|---|---|")
	for _, each := range slices.DeleteFunc(benchmarks, func(b benchmark) bool { return !wanted.MatchString(b.name) }) {
		b := newBench(programs, *scale)
		each.run(b)
		check(os.RemoveAll(b.dir))
	}
}

func check(err error) {
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
