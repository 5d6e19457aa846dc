//go:build dist && linux

package dist_test

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

func TestManPagesHaveEveryOption(t *testing.T) {
	s := newShell(t, nil)
	usr := s.unpackDeb()
	for _, name := range []string{"fatal-guard", "tombstone2draft"} {
		page := s.run(0, "env", "MANWIDTH=200", need(t, "man"), "--warnings", "-M", filepath.Join(usr, "share/man"), name)
		if strings.Contains(page, "warning:") {
			t.Error(page)
		}
		program := filepath.Join(usr, "bin", name)
		help := s.run(0, program, "--help")
		_, subcommands, _ := strings.Cut(help, "Subcommands:\n")
		subcommands, _, _ = strings.Cut(subcommands, "\n\n")
		for line := range strings.Lines(subcommands) {
			help += s.run(0, program, strings.Fields(line)[0], "--help")
		}
		s.wantIn(page, *release, "--json")
		s.wantIn(page, regexp.MustCompile(`--[a-z-]+|FATAL_GUARD_[A-Z_]+`).FindAllString(help, -1)...)
	}
}

// completions gives the end that one Tab adds to each line. The command "tool" has a completion of its own.
var completions = [][2]string{
	{"fatal-guard --capt", "ure-lines"},
	{"fatal-guard --pty nev", "er"},
	{"fatal-guard --pty=alw", "ays"},
	{"fatal-guard --drafts-dir some-", "folder"},
	{"fatal-guard --tombstone-out some-fi", "le"},
	{"fatal-guard --timeout 5s --qui", "et"},
	{"fatal-guard --liv", "e"},
	{"fatal-guard explain --json some-fi", "le"},
	{"fatal-guard prun", "e"},
	{"fatal-guard prune --old", "er-than"},
	{"fatal-guard tombstone2d", "raft"},
	{"fatal-guard --timeout 5s -- tombstone2d", "raft"},
	{"fatal-guard tool --qui", "nce"},
	{"fatal-guard --timeout=5s --quiet tool --qui", "nce"},
	{"fatal-guard --timeout 5s -- tool --qui", "nce"},
	{"fatal-guard -- cat some-fi", "le"},
	{"fatal-guard -- tombstone2draft --ai", "-hint"},
	{"tombstone2draft prefl", "ight"},
	{"tombstone2draft some-fi", "le"},
	{"tombstone2draft some-file --dry", "-run"},
	{"tombstone2draft search --detail sum", "mary"},
	{"tombstone2draft new --tit", "le"},
	{"tombstone2draft export --otlp", "-endpoint"},
	{"tombstone2draft mcp --project some-", "folder"},
	{"fatal-guard fix --cau", "se"},
	{"fatal-guard --redact-file some-fi", "le"},
}

// TestCompletions types at each shell. Ctrl-T is bound to show the line and clear it.
func TestCompletions(t *testing.T) {
	for name, c := range map[string]struct {
		argv        []string
		file, setUp string
	}{
		"bash": {[]string{"--rcfile", "rc"}, "rc", `
			. /usr/share/bash-completion/bash_completion
			complete -W --quince tool
			bind -x '"\C-t": echo "got:$READLINE_LINE:end"; READLINE_LINE='
			PS1='ready> '`},
		"zsh": {[]string{"-d"}, ".zshrc", `
			fpath=("$XDG_DATA_DIRS/zsh/vendor-completions" $fpath)
			autoload compinit && compinit -u
			compdef '_arguments --quince' tool
			show() { print -r "got:${BUFFER}:end"; BUFFER= }
			zle -N show && bindkey -e && bindkey '^T' show
			PS1='ready> '`},
		"fish": {nil, ".config/fish/config.fish", `
			set fish_autosuggestion_enabled 0
			complete -c tool -l quince
			bind \ct 'echo got:(commandline):end; commandline ""'
			function fish_prompt; echo 'ready> '; end`},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := os.Stat("/usr/share/bash-completion/bash_completion"); name == "bash" && err != nil {
				t.Skip(err)
			}
			s := newShell(t, nil)
			usr := s.unpackDeb()
			s.env = append(s.env, "TERM=xterm", "PATH="+usr+"/bin:/usr/bin:/bin", "XDG_DATA_DIRS="+usr+"/share")
			// The last folder keeps fish from reading every man page in the background.
			s.run(0, "mkdir", "-p", "some-folder", ".config/fish", ".local/share/fish/generated_completions")
			s.run(0, "ln", "-s", "/bin/true", usr+"/bin/tool")
			must(t, os.WriteFile(s.path("some-file"), nil, 0o644))
			must(t, os.WriteFile(s.path(c.file), []byte(c.setUp+"\n"), 0o644))

			cmd := s.command(append([]string{need(t, name)}, c.argv...)...)
			terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: 200})
			must(t, err)
			watchdog := time.AfterFunc(2*time.Minute, func() { _ = cmd.Process.Kill() })
			defer func() {
				watchdog.Reset(0)
				_ = cmd.Wait()
				terminal.Close()
			}()

			readUntil(t, terminal, "ready> ")
			for _, completion := range completions {
				_, _ = terminal.WriteString(completion[0] + "\t\x14")
				shown := readUntil(t, terminal, ":end")
				_, line, _ := strings.Cut(shown, "got:")
				if want := completion[0] + completion[1]; strings.TrimRight(line, " =/") != want {
					t.Errorf("got %q, want %q, after %q", line, want, shown)
				}
			}
		})
	}
}

func readUntil(t *testing.T, terminal *os.File, mark string) string {
	var shown []byte
	for next := make([]byte, 1); !bytes.HasSuffix(shown, []byte(mark)); shown = append(shown, next[0]) {
		if _, err := terminal.Read(next); err != nil {
			t.Fatalf("%v, waiting for %q after %q", err, mark, shown)
		}
	}
	return strings.TrimSuffix(string(shown), mark)
}
