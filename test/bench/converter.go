//go:build linux

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/fatal-guard/fatal-guard/tombstone"
	"github.com/fatal-guard/fatal-guard/tombstone/store"
	"github.com/fatal-guard/fatal-guard/tombstone/trace"
)

// word returns a distinct word for each number.
func word(n int) string {
	var letters []byte
	for n += 400; n > 0; n /= 20 {
		letters = append(letters, "bcdfghjklmnpqrstvwxz"[n%20], "aeiou"[n%5])
	}
	return string(letters)
}

// record returns a new tombstone of the numbered bug.
func record(bug int) *tombstone.Tombstone {
	return tombstone.Build(tombstone.Run{
		Argv: []string{"node", "app.js"}, Cwd: "/srv/shop", PID: 1000 + rand.IntN(30000),
		Started: time.Now().Add(-time.Second), Ended: time.Now(), Cause: tombstone.CauseExit, ExitCode: 1,
		Stderr: &trace.Capture{Tail: nodeCrash(word(bug)), Lines: 100},
	})
}

func oneDraft(*bench) {
	check(os.WriteFile("tombstone.json", record(0).JSON(), 0o644))
	compare("One tombstone to a new draft", "`tini -s -- /bin/true`", "10", 101,
		after(removing("lessons"), piped(0, "tombstone2draft", "tombstone.json")), piped(0, "tini", "-s", "--", "/bin/true"))
}

func manyTombstones(b *bench) {
	const bugs = 100
	count := b.scaled(10_000)
	convert := func(path, target string, line func(n int) []byte) {
		var lines bytes.Buffer
		for n := range count {
			lines.Write(append(line(n), '\n'))
		}
		check(os.WriteFile("all.jsonl", lines.Bytes(), 0o644))
		compare(path, "`jq -c .`", target, slowRounds,
			after(removing("lessons"), piped(0, "tombstone2draft", "all.jsonl")), piped(0, "jq", "-c", ".", "all.jsonl"))
	}
	convert(fmt.Sprintf("%d tombstones of %d bugs to new drafts", count, bugs), "0.5", func(n int) []byte { return record(n % bugs).Line() })
	convert("The same from upstream's Node wrapper", "0.5", func(n int) []byte { return foreignLine(n, nodeCrash(word(n%bugs))) })
	convert("The same, no two with the same text", "1", func(n int) []byte {
		return foreignLine(n, fmt.Sprintf("request %d\n%s", n, nodeCrash(word(n%bugs))))
	})
}

// foreignLine returns a tombstone that has output but no diagnosis.
func foreignLine(pid int, output string) []byte {
	return must(json.Marshal(map[string]any{
		"schemaVersion": 1, "reason": "process_crash", "timestamp": time.Now().UTC(), "pid": pid + 1,
		"errorName": "Error", "message": "exit code: 1, signal: none", "snippet": output, "exit_code": 1,
	}))
}

func tombstoneInLog(b *bench) {
	const piece = 1e6
	pieces := b.scaled(1000)
	for _, kind := range [][2]string{{"log", "plain"}, {"json", "JSON Lines"}} {
		text := content(kind[0], piece)
		text = text[:strings.LastIndexByte(text, '\n')+1]
		file := must(os.Create("job.log"))
		for i := range pieces {
			if must(file.WriteString(text)); i == pieces*9/10 {
				must(file.Write(append(record(0).Line(), '\n')))
			}
		}
		check(file.Close())
		compare(fmt.Sprintf("One tombstone in a %s log, %s", size(pieces*piece), kind[1]), "`grep -cF`", "2", slowRounds,
			after(removing("lessons"), piped(0, "tombstone2draft", "job.log")), piped(0, "grep", "-cF", `"schemaVersion"`, "job.log"))
	}

	cmd := exec.Command("tombstone2draft", "--stdin")
	input, log := must(cmd.StdinPipe()), must(os.Open("job.log"))
	defer log.Close()
	check(cmd.Start())
	must(log.WriteTo(input))
	row("Peak RSS in that search", size(peakRSS(cmd.Process.Pid)), "", "", "32 MB")
	input.Close()
	check(cmd.Wait())
}

func search(b *bench) {
	check(os.MkdirAll("lessons/core", 0o755))
	written := 0
	for _, count := range []int{b.scaled(500), b.scaled(5000)} {
		for ; written < count; written++ {
			var body strings.Builder
			for range 400 {
				body.WriteString(word(int(rand.ExpFloat64()*2000)) + " ")
			}
			lesson := fmt.Sprintf("---\ntitle: KeyError in %s\ndomain: python\nstatus: published\n---\n## Problem\n%s\n", word(written), &body)
			check(os.WriteFile(filepath.Join("lessons/core", strconv.Itoa(written)+".md"), []byte(lesson), 0o644))
		}
		took := medians(slowRounds, piped(0, "tombstone2draft", "search", "KeyError in "+word(7)))[0]
		row(fmt.Sprintf("`search` over %d lessons", count), brief(took), "", "", "linear")
	}
}

func list(b *bench) {
	const keptPerBug = 20
	history := store.Open(os.Getenv("FATAL_GUARD_DIR"))
	written := 0
	for _, count := range []int{b.scaled(1000), b.scaled(10_000)} {
		for ; written < count; written++ {
			must(history.Add(record(written / keptPerBug)))
		}
		compare(fmt.Sprintf("`list` over %d tombstones", count), "`jq -c .`", "1, linear", slowRounds,
			shell("fatal-guard list"), shell("find %s -name '*.json' -exec jq -c . {} +", history.TombstoneDir()))
	}
}

func watch(*bench) {
	check(os.Mkdir("incoming", 0o755))
	cmd := exec.Command("tombstone2draft", "watch", "--json", "incoming")
	results := bufio.NewReader(must(cmd.StdoutPipe()))
	check(cmd.Start())
	bug := 0
	took := medians(51, func() time.Duration {
		bug++
		check(os.WriteFile("next", record(bug).JSON(), 0o644))
		start := time.Now()
		check(os.Rename("next", fmt.Sprintf("incoming/%d.json", bug)))
		must(results.ReadString('\n'))
		return time.Since(start)
	})[0]
	check(cmd.Process.Signal(os.Interrupt))
	_ = cmd.Wait()
	row("`watch`, from file to draft", brief(took), "", "", "")
}
