package stacks

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/guard/internal/fdio"
	"github.com/fatal-guard/fatal-guard/guard/internal/helper"
	"github.com/fatal-guard/fatal-guard/internal/base/proctest"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

const noSuchProcess = 1 << 30

// The parent's pid in a request tells the stand-in for the helper how to fail.
const (
	hangsAtOnce = iota + 1
	diesAtOnce
	diesAfterAFirstEntry
)

func TestMain(m *testing.M) {
	if _, isHelper := helper.Dispatch(); !isHelper {
		proctest.Supervise()
		m.Run()
		return
	}
	work, err := receiveTask()
	if err != nil {
		return
	}
	switch request := work.Requests[0]; request.PPID {
	case hangsAtOnce:
		time.Sleep(time.Hour)
	case diesAfterAFirstEntry:
		_ = json.NewEncoder(os.Stdout).Encode(request.unread("the first entry"))
		_, _ = os.Stdout.WriteString(`{"pid":`)
	case diesAtOnce:
	default:
		work.do()
	}
}

func TestAFailingHelperLeavesTheReason(t *testing.T) {
	for failure, want := range map[int]string{
		hangsAtOnce: "took too long", diesAtOnce: "failed", diesAfterAFirstEntry: "the first entry", 0: "it had ended",
	} {
		timeout := time.Minute
		if failure == hangsAtOnce {
			timeout = 2 * cleanupTime
		}
		var reader Reader
		got := reader.OfHang([]tombstone.Process{{PID: noSuchProcess, PPID: failure, Hung: true}}, time.Now().Add(timeout))
		reader.Close()
		if len(got) != 1 || !got[0].Hung || !strings.Contains(got[0].Problem, want) {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
}

func TestAHelperThatIsKilledWhileItWaitsIsReplaced(t *testing.T) {
	var reader Reader
	defer reader.Close()
	reader.Start()
	pid := reader.helper.pid
	_ = unix.Kill(pid, unix.SIGKILL)
	_, _ = fdio.Retry(func() (any, error) { return nil, unix.Waitid(unix.P_PID, pid, nil, unix.WEXITED|unix.WNOWAIT, nil) })
	got := reader.read([]Request{{PID: noSuchProcess}}, time.Now().Add(time.Minute))
	if got[0].Problem != "it had ended" {
		t.Errorf("got %+v", got)
	}
}

func TestAnUnusedHelperEndsAndNoneStartsAfterThat(t *testing.T) {
	var reader Reader
	reader.Start()
	pid := reader.helper.pid
	if !reader.IsHelper(pid) || reader.IsHelper(os.Getpid()) {
		t.Error("the helper is not told from other processes")
	}
	reader.Close()
	reader.Start()
	if reader.helper != nil {
		t.Error("a closed reader has a helper")
	}
	for unix.Kill(pid, 0) == nil { // Close waits only briefly.
		time.Sleep(time.Millisecond)
	}
}
