package report

import (
	"strings"
	"testing"

	"github.com/fatal-guard/fatal-guard/tombstone"
)

func TestTextFromStacksStaysText(t *testing.T) {
	const hostile = "x\x1b[2J\n::error::y"
	frames := []tombstone.Frame{{Function: hostile, File: hostile, Own: true}}
	crash := Crash{Tombstone: &tombstone.Tombstone{
		Cause: tombstone.CauseTimeout, Location: hostile,
		Resources: &tombstone.Resources{Processes: []tombstone.Process{{PID: 7, Hung: true}}},
		Stacks: []tombstone.ProcessStacks{{
			PID: 7, Hung: true, Program: hostile, Problem: hostile, Deadlock: hostile, Idle: true, KeptAliveBy: []string{hostile},
			Threads: []tombstone.Stack{{Explains: true, Frames: frames}, {Name: "z" + hostile, State: hostile, Problem: hostile, Frames: frames}},
		}},
	}}
	for _, text := range []string{crash.Terminal(Style{}), crash.Sentence(), crash.Detail(Style{}, 0)} {
		if !strings.Contains(text, "pid 7 blocked in x") || strings.Contains(text, "\x1b") || strings.Contains(text, "\n::") {
			t.Errorf("%q", text)
		}
	}
}

func TestASystemWithoutStacksSaysSo(t *testing.T) {
	crash := Crash{Tombstone: &tombstone.Tombstone{Cause: tombstone.CauseStall, Stacks: []tombstone.ProcessStacks{{Problem: "only on Linux"}}}}
	if text := crash.Terminal(Style{}); !strings.Contains(text, "  no stack   only on Linux\n") {
		t.Error(text)
	}
}

// hungGoTest is a test binary that spins below go test.
func hungGoTest() Crash {
	spinning := tombstone.Stack{Explains: true, State: tombstone.ThreadRunning, Frames: []tombstone.Frame{
		{Function: "example.com/shop/cart.Sum[example.com/shop/money.Cents]", File: "cart.go", Line: 9, Own: true},
		{Function: "example.com/shop/cart.testHelper", File: "cart_test.go", Line: 30, Own: true},
		{Function: "example.com/shop/cart.TestSum", File: "cart_test.go", Line: 12, Own: true},
		{Function: "testing.tRunner", File: "testing.go", Line: 1},
	}}
	waiting := tombstone.Stack{State: tombstone.ThreadBlocked, IDs: []int{41}, Frames: []tombstone.Frame{{Function: "runtime.gopark", File: "proc.go"}}}
	launching := waiting
	launching.Frames = append(launching.Frames, tombstone.Frame{Function: "main.main", File: "cmd/go/main.go", Own: true})
	return Crash{Tombstone: &tombstone.Tombstone{
		Cause: tombstone.CauseTimeout, PID: 6, Location: "cart.go:9", Command: "go test",
		Resources: &tombstone.Resources{Processes: []tombstone.Process{{PID: 7, Hung: true, Command: "/tmp/go-build1/b001/cart.test " + strings.Repeat("-test.v ", 30)}}},
		Stacks: []tombstone.ProcessStacks{
			{PID: 7, Hung: true, Runtime: "go", Threads: []tombstone.Stack{spinning, waiting}},
			{PID: 6, Runtime: "go", Threads: []tombstone.Stack{launching}},
		},
	}}
}

func TestAHangNamesItsTestInFewWords(t *testing.T) {
	c := hungGoTest()
	wantAll(t, c, "spinning in cart.Sum[example.com/shop/money.Cents] at cart.go:9: cart.test", "TestSum at cart_test.go:12")
	if text := c.Sentence(); strings.Count(text, "-test.v") > 8 {
		t.Error(text)
	}
	c.Stacks[0].Threads[0].Frames = []tombstone.Frame{
		{Function: "shop::sum", File: "src/lib.rs", Line: 4, Own: true},
		{Function: "shop::tests::adds_up", File: "src/lib.rs", Line: 21, Own: true},
		{Function: "shop::tests::adds_up::{{closure}}", File: "src/lib.rs", Line: 20, Own: true},
	}
	wantAll(t, c, "adds_up at src/lib.rs:21")
}

func TestShowFoldsThreadsOutsideTheProgram(t *testing.T) {
	usual, all := hungGoTest().Detail(Style{}, 20), hungGoTest().Detail(Style{}, 0)
	if strings.Contains(usual, "gopark") || strings.Count(usual, "goroutine 41: blocked") != 2 || !strings.Contains(usual, "tRunner") || !strings.Contains(usual, "--lines 0") {
		t.Error(usual)
	}
	if strings.Count(all, "gopark") != 2 || strings.Contains(all, "--lines 0") {
		t.Error(all)
	}
}

func TestATestBinaryIsNamedWithoutItsRunnersFlags(t *testing.T) {
	const command = "/tmp/go-build12/b001/cart.test -test.testlogfile=/tmp/go-build12/b001/testlog.txt -test.timeout=10m0s -update"
	if got := briefCommand(command); got != "cart.test -update" {
		t.Error(got)
	}
}
