package runlog

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// settings are what a run depends on besides its project's files, as keyed digests.
type settings struct {
	Env     map[string]string `json:"env"` // by name
	Program string            `json:"program"`
	// Input covers its stdin, and its time limits. It is empty if it has neither.
	Input string `json:"input,omitempty"`
}

const (
	maxVariables = 400
	// envDigits is enough to notice a change, and too few to confirm a guess at a value.
	envDigits = 8
)

func (c Command) settings(k key) settings {
	s := settings{Env: make(map[string]string, len(c.Env)), Program: k.digest(c.programIdentity())}
	if file := c.Stdin; file != nil && file.Mode().IsRegular() {
		s.Input = k.digest(sizeAndTime(file))
	}
	if c.Piped {
		s.Input = k.digest(nanoseconds(time.Now()))
	}
	if limits := c.Limits; limits != (Limits{}) {
		s.Input += k.digest(limits.Timeout.String() + " " + limits.Stall.String())
	}
	inJob := slices.ContainsFunc(c.Env, marksJob)
	for _, entry := range c.Env {
		name, _, _ := strings.Cut(entry, "=")
		if name != "" && !strings.ContainsAny(name, " \n") && !variesByShell(name) && (!inJob || !variesByJob(name)) && len(s.Env) < maxVariables {
			s.Env[name] = k.digest(entry)[:envDigits]
		}
	}
	return s
}

func (s settings) inCI() bool { return s.Env["CI"] != "" }

// sum returns one digest of all the settings.
func (s settings) sum() string { return s.envSum() + s.Program + s.Input }

func (s settings) envSum() string {
	var sum uint64 // which does not depend on the order
	for _, value := range s.Env {
		n, _ := strconv.ParseUint(value, 16, 64)
		sum += n
	}
	return strconv.FormatUint(sum, 16)
}

// changedVariables returns the names of those that were set, unset or changed, in order.
func changedVariables(before, after settings) []string {
	var names []string
	for name, value := range after.Env {
		if before.Env[name] != value {
			names = append(names, name)
		}
	}
	for name := range before.Env {
		if _, still := after.Env[name]; !still {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// programIdentity changes when another executable would run. A script goes by its
// text, which a new checkout leaves as it is.
func (c Command) programIdentity() string {
	const script = 16 << 10
	path, info := c.program()
	switch {
	case info == nil:
		return ""
	case info.Size() <= script && info.Mode().IsRegular():
		return path + strconv.Itoa(int(info.Mode()&0o100)) + readSmall(path, script)
	}
	return path + " " + sizeAndTime(info)
}

// program finds the command's executable. Unlike [exec.LookPath] it does not depend
// on our working folder, which we leave while the command runs.
func (c Command) program() (string, fs.FileInfo) {
	candidates := []string{c.Argv[0]}
	if filepath.Base(c.Argv[0]) == c.Argv[0] {
		candidates = filepath.SplitList(os.Getenv("PATH"))
		for i, dir := range candidates {
			candidates[i] = filepath.Join(dir, c.Argv[0])
		}
	}
	for _, path := range candidates {
		if path, err := exec.LookPath(c.absolute(path)); err == nil { // which adds the extension on Windows
			info, _ := os.Stat(path)
			return path, info
		}
	}
	return "", nil
}

func sizeAndTime(info fs.FileInfo) string {
	return strconv.FormatInt(info.Size(), 10) + " " + strconv.FormatInt(info.ModTime().UnixNano(), 10)
}

// variesByShell recognises the variables that differ between terminals, logins,
// git hooks or starts of a service, and say nothing of how a command will behave.
func variesByShell(name string) bool {
	const names = " _ PWD OLDPWD SHLVL TERM COLORTERM COLORFGBG LINES COLUMNS PS1 PS2 PS4 PROMPT PROMPT_COMMAND LS_COLORS LSCOLORS STY WINDOW WINDOWID" +
		" WINDOWPATH GPG_TTY TTY HOSTNAME RANDOM SECONDS SESSION_MANAGER SECURITYSESSIONID XAUTHORITY DESKTOP_STARTUP_ID INVOCATION_ID JOURNAL_STREAM" +
		" NOTIFY_SOCKET MAKEFLAGS MAKELEVEL MFLAGS MAKE_TERMOUT MAKE_TERMERR PYTEST_CURRENT_TEST TRACEPARENT TRACESTATE WSL_INTEROP NVIM VIMRUNTIME" +
		" CLIENTNAME SESSIONNAME LISTEN_FDS LISTEN_FDNAMES WATCHDOG_USEC HISTFILE HISTSIZE HISTFILESIZE HISTCONTROL HISTIGNORE HISTTIMEFORMAT" +
		" GIT_AUTHOR_DATE GIT_COMMITTER_DATE GIT_INDEX_FILE GIT_REFLOG_ACTION "
	const families = " FATAL TERM TMUX SSH DBUS VSCODE ITERM KITTY WEZTERM ALACRITTY GHOSTTY KONSOLE GNOME VTE WT ZELLIJ WARP XPC" +
		" DIRENV ATUIN STARSHIP P9K SUDO SYSTEMD "
	family, _, grouped := strings.Cut(name, "_")
	return strs.InList(names, name) || grouped && strs.InList(families, family) || name == "TMUX" || name == "ZELLIJ" ||
		strings.HasPrefix(name, "XDG_SESSION") || strings.HasSuffix(name, "_PID") || strings.HasSuffix(name, "SESSION_ID")
}

// marksJob recognises an entry of the environment that a CI service sets.
func marksJob(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return strs.InList(" CI GITHUB_ACTIONS JENKINS_URL TF_BUILD TEAMCITY_VERSION ", name)
}

// variesByJob recognises the variables that CI services set for each job. Elsewhere
// such a name, like BUILD_TYPE or GITHUB_TOKEN, is the user's.
func variesByJob(name string) bool {
	family, _, grouped := strings.Cut(name, "_")
	return name == "ImageVersion" || name == "NODE_NAME" ||
		grouped && strs.InList(" GITHUB RUNNER ACTIONS CI GITLAB BUILDKITE CIRCLE TRAVIS BUILD JOB RUN JENKINS HUDSON EXECUTOR AGENT SYSTEM ", family)
}
