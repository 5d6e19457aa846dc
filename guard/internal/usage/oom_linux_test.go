package usage

import (
	"cmp"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/fatal-guard/fatal-guard/guard/internal/procfs"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// replay shows a memoryWatch the files of a real kernel, as they were before
// and after it killed a process in a cgroup of 64 MB.
type replay struct {
	memoryWatch
	t       *testing.T
	files   []txtar.File
	now     time.Duration
	tree    []reading
	pending string // the tree's signals
}

// The pids of the command and its child, which no recorded log names.
const rootPID, childPID = 5000, 5001

var (
	recordings = []string{"v2-host", "v2-container", "v1-host", "v1-container"}
	shell      = sized(rootPID, mb)
)

func newReplay(t *testing.T, recording string) *replay {
	archive, err := txtar.ParseFile("testdata/" + recording + ".txtar")
	check(t, err)
	r := &replay{t: t, files: archive.Files}
	r.root = t.TempDir()
	r.show("before")
	return r
}

// show lays out the files of one moment, but for the log.
func (r *replay) show(moment string) {
	for _, f := range r.files {
		if name, ok := strings.CutPrefix(f.Name, moment); ok && name != "/dev/kmsg" && name != "/proc/self/ns/pid" {
			r.write(name, string(f.Data))
		}
	}
}

func (r *replay) recorded(name string) string {
	return string(r.files[slices.IndexFunc(r.files, func(f txtar.File) bool { return f.Name == name })].Data)
}

func (r *replay) write(name, text string) {
	check(r.t, os.MkdirAll(filepath.Dir(r.root+name), 0o700))
	check(r.t, os.WriteFile(r.root+name, []byte(text), 0o600))
}

// openLog makes the log readable, with the given pid as its victim's.
func (r *replay) openLog(pid string) {
	r.write("/dev/kmsg", regexp.MustCompile(`Killed process \d+`).ReplaceAllString(r.recorded("after/dev/kmsg"), "Killed process "+pid))
	check(r.t, os.MkdirAll(r.root+"/proc/self/ns", 0o700))
	check(r.t, os.Symlink(strings.TrimSpace(r.recorded("after/proc/self/ns/pid")), r.root+"/proc/self/ns/pid"))
}

// live lets time pass, and then shows a snapshot of the given processes.
func (r *replay) live(d time.Duration, processes ...reading) {
	r.now += d
	now := snapshot{at: r.now, processes: processes, busy: !reflect.DeepEqual(r.tree, processes)}
	for _, old := range r.tree {
		if !slices.ContainsFunc(processes, func(p reading) bool { return p.PID == old.PID }) {
			now.ended = append(now.ended, old)
		}
	}
	for _, p := range processes {
		r.write(procfs.Path(p.PID, "status"), "ShdPnd:\t"+cmp.Or(r.pending, "0000000000000000")+"\n")
	}
	r.tree = processes
	r.observe(&now)
}

func (r *replay) end(end End) (int64, *tombstone.OOM) {
	return r.explain(rootPID, r.now+time.Millisecond, end)
}

func killed(maxRSS int64) End { return End{Signal: syscall.SIGKILL, MaxRSS: maxRSS} }

func verdict(oom *tombstone.OOM) string {
	switch {
	case oom == nil:
		return "nothing"
	case oom.Conclusive:
		return "certain"
	}
	return "possibly"
}

func TestVerdictFromCounters(t *testing.T) {
	childKilled := func(after time.Duration, end End) func(*replay) End {
		return func(r *replay) End {
			r.live(time.Second, shell, sized(childPID, 60*mb))
			r.show("after")
			r.live(50*time.Millisecond, shell)
			r.live(after, shell)
			end.MaxRSS = 64 * mb
			return end
		}
	}
	strangerKilled := func(size int64, before time.Duration) func(*replay) End {
		return func(r *replay) End {
			r.live(time.Second, sized(rootPID, size))
			r.show("after")
			r.live(time.Second, r.tree...)
			r.live(before, r.tree...)
			return killed(size)
		}
	}
	for _, c := range []struct {
		name, want string
		story      func(*replay) End
	}{
		{"the command is killed", "certain", func(r *replay) End {
			r.live(time.Second, sized(rootPID, 20*mb))
			r.show("after")
			return killed(64 * mb)
		}},
		{"it is killed before the first sample", "certain", func(r *replay) End { r.show("after"); return killed(64 * mb) }},
		{"it takes long to die", "certain", func(r *replay) End {
			r.pending = "0000000000000100"
			return strangerKilled(60*mb, 10*time.Second)(r)
		}},
		{"it is killed during the first look", "certain", func(r *replay) End {
			r.write(systemCounter, r.recorded("after"+systemCounter))
			r.live(time.Second, sized(rootPID, 60*mb))
			r.show("after")
			return killed(64 * mb)
		}},
		{"its child is killed unseen", "certain", func(r *replay) End {
			r.live(time.Second, shell)
			r.show("after")
			return End{ExitCode: 137, MaxRSS: 64 * mb}
		}},
		{"it cleans up after its child", "certain", childKilled(5*time.Second, End{ExitCode: 137})},
		{"it exits 137 an hour after its child", "possibly", childKilled(time.Hour, End{ExitCode: 137})},
		{"it is killed well after its child", "possibly", childKilled(5*time.Second, killed(0))},
		{"it exits 2 after its child", "possibly", childKilled(0, End{ExitCode: 2})},
		{"it hangs after its child", "possibly", childKilled(time.Minute, End{Signal: syscall.SIGKILL, KilledByUs: true})},
		{"kill -9", "nothing", func(r *replay) End { r.live(time.Second, sized(rootPID, 60*mb)); return killed(60 * mb) }},
		{"kill -9 at once, after an old kill", "nothing", func(r *replay) End { r.show("after"); return killed(40 * mb) }},
		{"kill -9 as a neighbour is killed", "possibly", strangerKilled(20*mb, 0)},
		{"kill -9 after a neighbour was killed", "nothing", strangerKilled(20*mb, 2*time.Second)},
		{"kill -9 of one that was once large, as a neighbour is killed", "possibly", func(r *replay) End {
			r.live(time.Second, sized(rootPID, 60*mb))
			strangerKilled(10*mb, 0)(r)
			return killed(60 * mb)
		}},
		{"kill -9 during a kill in another cgroup", "nothing", func(r *replay) End {
			r.live(time.Second, sized(rootPID, 60*mb))
			r.write(systemCounter, r.recorded("after"+systemCounter))
			return killed(60 * mb)
		}},
		{"it grows unseen as a kill is counted in another cgroup", "possibly", func(r *replay) End {
			r.live(time.Second, shell)
			r.write(systemCounter, r.recorded("after"+systemCounter))
			return killed(60 * mb)
		}},
		{"exit 1 as a neighbour is killed", "nothing", func(r *replay) End { strangerKilled(20*mb, 0)(r); return End{ExitCode: 1} }},
		{"its child ends as if in the root cgroup", "certain", func(r *replay) End {
			r.write("/proc/5001/cgroup", "1:memory:/\n0::/\n")
			return childKilled(0, End{ExitCode: 137})(r)
		}},
		{"the machine's files are hidden", "certain", func(r *replay) End {
			hide := func() { r.write(systemCounter, ""); r.write("/proc/meminfo", "") }
			hide()
			r.live(time.Second, sized(rootPID, 60*mb))
			r.show("after")
			hide()
			return killed(64 * mb)
		}},
	} {
		for _, recording := range recordings {
			t.Run(c.name+"/"+recording, func(t *testing.T) {
				r := newReplay(t, recording)
				if limit, oom := r.end(c.story(r)); verdict(oom) != c.want || limit != 64*mb {
					t.Errorf("got %+v and a limit of %d, want %s", oom, limit, c.want)
				}
			})
		}
	}
}

func TestVerdictFromTheLog(t *testing.T) {
	for pid, want := range map[string]string{"5000": "certain", "5001": "certain", "77": "nothing"} {
		r := newReplay(t, "v2-host")
		r.live(time.Second, shell, sized(childPID, 2*mb))
		r.show("after")
		r.openLog(pid)
		_, oom := r.end(killed(0))
		if verdict(oom) != want || oom != nil && !strings.Contains(oom.Evidence, "guest (pid "+pid+")") {
			t.Errorf("victim %s: got %+v, want %s", pid, oom, want)
		}
	}
}

func TestPIDsInTheLogMeanNothingInAContainer(t *testing.T) {
	r := newReplay(t, "v2-container")
	r.live(time.Second, shell)
	r.show("after")
	r.openLog("5000")
	if _, oom := r.end(killed(0)); verdict(oom) == "certain" {
		t.Errorf("got %+v", oom)
	}
}

func TestVerdictWithoutACgroup(t *testing.T) {
	for size, want := range map[int64]string{180 * mb: "certain", 40 * mb: "possibly", 2 * mb: "nothing"} {
		r := newReplay(t, "v2-host")
		r.write("/proc/self/cgroup", "0::/\n")
		r.live(time.Second, sized(rootPID, size))
		r.show("after")
		if limit, oom := r.end(killed(size)); verdict(oom) != want || limit != 0 {
			t.Errorf("%d MB: got %+v and a limit of %d, want %s", size/mb, oom, limit, want)
		}
	}
}

func TestFindCgroup(t *testing.T) {
	for _, c := range []struct {
		name, membership, mount string
		want                    []string
	}{
		{"hybrid", "4:cpu,memory:/a\n0::/b\n", "/ /m rw - cgroup cgroup rw,cpu,memory", []string{"/m/a", "/m"}},
		{"only its own part mounted", "4:memory:/docker/c1\n", "/docker/c1 /m ro - cgroup cgroup rw,memory", []string{"/m"}},
		{"another's part mounted", "4:memory:/docker/c12\n", "/docker/c1 /m ro - cgroup cgroup rw,memory", nil},
		{"outside the namespace", "0::/../x\n", "/ /m rw - cgroup2 cgroup2 rw", nil},
		{"odd names", "0::/a:b\n", `/ /my\040groups rw shared:9 - cgroup2 none rw`, []string{"/my groups/a:b", "/my groups"}},
		{"not mounted", "0::/a\n", "/ /m rw - cgroup cgroup rw,pids", nil},
	} {
		r := replay{t: t}
		r.root = t.TempDir()
		r.write("/proc/self/cgroup", c.membership)
		r.write("/proc/self/mountinfo", "1 0 8:1 / / rw - ext4 /dev/sda rw\n2 1 0:9 "+c.mount+"\n")
		if got := r.ownCgroup().dirs; !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
