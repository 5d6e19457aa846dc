//go:build linux && guest

package stacks

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fatal-guard/fatal-guard/test/internal/binaries"
	"github.com/fatal-guard/fatal-guard/test/internal/guest"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// scenario is a command for the guest's ordinary user.
type scenario struct {
	name    string
	setup   string // run by root before it
	command string
	check   func(*testing.T, hang)
}

func expect(arrived func(hang) bool) func(*testing.T, hang) {
	return func(t *testing.T, h hang) {
		if h.Tombstone == nil {
			t.Fatalf("there is no tombstone:\n%s", h.stderr)
		}
		if !arrived(h) {
			t.Errorf("the places are %q and the stacks %+v\n%s", h.places(), h.Stacks, h.stderr)
		}
	}
}

func crashesAt(place string) func(*testing.T, hang) {
	return func(t *testing.T, h hang) { crashedAt(t, h, place) }
}

// hangRows give each program time to start. A second of spinning is slow to emulate, and one of waiting is free.
var hangRows = []struct {
	source, command string
	seconds         int
	arrived         func(hang) bool
}{
	{"deadlock.c", "./deadlock", 3, at("credit deadlock.c:12", "debit deadlock.c:7")},
	{"spin.c", "./spin", 1, at("wait_until spin.c:5")},
	{"channel.rs", "./channel", 3, at("channel::next_job channel.rs:5")},
	{"", "./chan", 4, at("main.awaitReply chan.go:10")},
	{"", "python3 lock.py", 8, at("flush_cache lock.py:9", "consume lock.py:7")},
	{"", "python3 regex.py", 1, at("validate regex.py:4")},
	{"", "python3 task.py", 16, at("fetch_reply task.py:4")},
	{"", "node spin.js", 2, at("findFree spin.js")},
	{"", "node sync.js", 12, at("waitForWorker sync.js:3")},
	{"", "node sync.js exec", 14, at("runTool sync.js:6")},
	{"", "node idle.js", 14, says("idle in the event loop, kept alive by a server on port ")},
	{"", "java Deadlock", 16, func(h hang) bool { return at("Deadlock.transfer Deadlock.java:10")(h) && h.Stacks[0].Deadlock != "" }},
	{"", "ruby --disable-gems jobs.rb", 8, func(h hang) bool {
		return slices.ContainsFunc(h.Frames, func(f tombstone.Frame) bool { return f.Function == "rb_vm_exec" })
	}},
}

// settingRows change the guest's kernel, and come last.
var settingRows = []scenario{
	{"Yama refuses a sibling", "", `sleep 9 & fatal-guard -- sh -c "cat /proc/$!/mem"`, expect(says("Permission denied"))},
	{"setuid", "cp traced setuid; chown 7:7 setuid; chmod 6755 setuid", byTracing + " -- env GREETING=hi ./setuid who x", func(t *testing.T, h hang) {
		if want := "7 7 ./setuid x hi\n"; h.stderr != want {
			t.Errorf("got %q, want %q", h.stderr, want)
		}
	}},
	{"suspension", "", byTracing + " --timeout 1m -- ./traced resume", crashesAt(`fault traced.c:12`)},
	{"traced hang", "", byTracing + " --timeout 1s -- ./spin", expect(at("wait_until spin.c:5"))},
	{"core_uses_pid", "echo 1 >/proc/sys/kernel/core_uses_pid", byCore + " -- ./null", expect(says("a core dump is in core."))},
	{
		"folder of cores", "mkdir -m 777 /tmp/cores; echo '/tmp/cores/%e [%p].%t' >/proc/sys/kernel/core_pattern",
		byCore + " -- make -f crashes/grandchild.mk", crashesAt(`set_total null.c:4`),
	},
	{
		"systemd-coredump", `printf '#!/bin/sh\n/busybox/cat >/dev/null' >/systemd-coredump; chmod +x /systemd-coredump; echo '|/systemd-coredump %P' >/proc/sys/kernel/core_pattern`,
		unaided + " -- ./null", expect(func(h hang) bool { return says(fmt.Sprint("coredumpctl debug ", h.PID))(h) && says("--stacks")(h) }),
	},
	{"systemd-coredump and a grandchild", "", unaided + " -- make -f crashes/grandchild.mk", expect(says("coredumpctl info --since=@"))},
	{
		"apport's report", `mkdir -p /var/crash; printf '#!/bin/sh\n/busybox/cat >$1' >/apport; chmod +x /apport; echo 1 >/proc/sys/kernel/core_pipe_limit
		echo '|/apport /var/crash/_lab_null.%u.crash' >/proc/sys/kernel/core_pattern`,
		unaided + " -- ./null", expect(says("apport-retrace --gdb '/var/crash/_lab_null.65534.crash'")),
	},
	{
		"apport's core", "mkdir -p /var/lib/apport/coredump; echo '|/apport /var/lib/apport/coredump/core._lab_null.%u.%p' >/proc/sys/kernel/core_pattern",
		byCore + " -- ./null", crashesAt(`set_total null.c:4`),
	},
	{
		"ptrace forbidden", "echo core >/proc/sys/kernel/core_pattern; echo 3 >/proc/sys/kernel/yama/ptrace_scope",
		byTracing + " -- ./null", expect(func(h hang) bool { return h.Signal == "SIGSEGV" && says("the system forbids ptrace")(h) }),
	},
}

func TestEveryRowHoldsUnderYama(t *testing.T) {
	for arch, compiler := range map[guest.Arch]string{guest.AMD64: "x86_64-linux-gnu-", guest.ARM64: "aarch64-linux-gnu-"} {
		t.Run(string(arch), func(t *testing.T) {
			root := t.TempDir()
			l := lab{T: t, dir: filepath.Join(root, "lab")}
			if err := os.CopyFS(l.dir, os.DirFS("testdata")); err != nil {
				t.Fatal(err)
			}
			scenarios := prepare(l, arch, compiler)
			script := "ifconfig lo up\n"
			quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
			for i, s := range scenarios {
				script += fmt.Sprintf("%s\nrun %d %s\n", s.setup, i, quote(s.command))
			}
			if err := os.WriteFile(filepath.Join(root, "scenarios"), []byte(script), 0o600); err != nil {
				t.Fatal(err)
			}
			l.tool("install", "-m755", "init", root)

			system := arch.System(t, "busybox-static", "make", "python3", "nodejs", "default-jre-headless", "ruby")
			reported := make(map[string][]byte)
			for _, file := range (guest.Machine{Arch: arch, Kernel: arch.Kernel(t), System: system, MemoryMB: 2048, OwnClock: true, Timeout: 14 * time.Minute}).Boot(t, root) {
				reported[file.Name] = file.Data
			}
			for i, s := range scenarios {
				t.Run(s.name, func(t *testing.T) {
					record, _ := tombstone.Decode(reported[fmt.Sprint(i, ".json")])
					s.check(t, hang{Tombstone: record, stderr: string(reported[fmt.Sprint(i, ".output")])})
				})
			}
		})
	}
}

// prepare builds the programs, and returns the scenarios for them. Rust is built only for the host's architecture.
func prepare(l lab, arch guest.Arch, compiler string) (scenarios []scenario) {
	goBuild := []string{"env", "CGO_ENABLED=0", "GOARCH=" + string(arch), "go", "build", "-buildvcs=false"}
	guest.Run(l.T, ".", slices.Concat(goBuild, []string{"-tags", "urfave_cli_no_docs", binaries.EntryFlag, "-o", l.dir, binaries.Wrapper})...)
	guest.Run(l.T, l.dir, append(goBuild, "-ldflags=-s -w", "chan.go")...)
	l.tool("javac", "Deadlock.java")
	l.compile(compiler, "crashes/traced.c", "-O0", "-w")
	built := func(source string) bool {
		if filepath.Ext(source) == ".rs" && string(arch) != runtime.GOARCH {
			return false
		}
		if source != "" {
			l.compile(compiler, source)
		}
		return true
	}
	for _, row := range crashRows {
		// On arm64, a division by zero gives zero.
		if row.source == "inline.cc" && arch == guest.ARM64 || row.source != "" && !built("crashes/"+row.source) {
			continue
		}
		scenarios = append(scenarios,
			scenario{"traced " + row.command, "", byTracing + " -- " + row.command, crashesAt(row.place)},
			scenario{"core " + row.command, "", byCore + " -- " + row.command, crashesAt(row.place)})
	}
	for _, row := range hangRows {
		if built(row.source) {
			scenarios = append(scenarios, scenario{row.command, "", fmt.Sprintf("fatal-guard --timeout %ds -- %s", row.seconds, row.command), expect(row.arrived)})
		}
	}
	return append(scenarios, settingRows...)
}
