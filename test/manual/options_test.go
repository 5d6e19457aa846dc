//go:build unix

// Package manual tests what a user reads: the pages, the man pages, the
// completions and the demo.
package manual

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/fatal-guard/fatal-guard/internal/base/proctest"
	"github.com/fatal-guard/fatal-guard/test/internal/binaries"
)

const root = "../.."

var bin string

func TestMain(m *testing.M) {
	proctest.Supervise()
	var err error
	if bin, err = os.MkdirTemp("", "manual"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(bin)
	m.Run()
}

var build = sync.OnceValue(func() error { return binaries.Build(bin) })

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(data)
}

// run returns both streams. Under a wrapper, the flag tables would lack some variables.
func run(t *testing.T, env []string, argv ...string) string {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = append(append(os.Environ(), "FATAL_GUARD_RUN=", "GORACE=atexit_sleep_ms=0"), env...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", argv, err, output)
	}
	return string(output)
}

// section returns the text from the end of start to the next end, or "" if there is no start.
func section(text, start, end string) string {
	_, text, _ = strings.Cut(text, start)
	text, _, _ = strings.Cut(text, end)
	return text
}

var optionLine = regexp.MustCompile(`(?m)^   --([a-z-]+)`)

// options returns the long options that --help lists for each subcommand, and under "" the program's own.
func options(t *testing.T, program string) map[string][]string {
	must(t, build())
	path := filepath.Join(bin, program)
	helps := map[string]string{"": run(t, nil, path, "--help")}
	for line := range strings.Lines(section(helps[""], "Subcommands:\n", "\n\n")) {
		command := strings.Fields(line)[0]
		helps[command] = run(t, nil, path, command, "--help")
	}
	all := map[string][]string{}
	for command, help := range helps {
		for _, found := range optionLine.FindAllStringSubmatch(help, -1) {
			all[command] = append(all[command], found[1])
		}
	}
	if len(all) < 2 || len(all) != len(helps) {
		t.Fatalf("%s: found only the options %v", program, all)
	}
	return all
}

var programs = []string{"fatal-guard", "tombstone2draft"}

// test/dist renders the man pages, and types at each shell.
func TestManPagesAndCompletionsHaveEveryOption(t *testing.T) {
	share := t.TempDir()
	for _, program := range programs {
		run(t, nil, "go", "run", "-buildvcs=false", "-tags", "manual", filepath.Join(root, "cmd", program), share)
		man := strings.ReplaceAll(read(t, share, "man/man1", program+".1"), `\-`, "-")
		bash := read(t, share, "bash-completion/completions", program)
		zsh := read(t, share, "zsh/vendor-completions", "_"+program)
		fish := read(t, share, "fish/vendor_completions.d", program+".fish")

		for command, names := range options(t, program) {
			heading, label, condition := ".SS "+command+"\n", command+")\n", "'__"+program+"_in "+command+"'"
			if command == "" {
				heading, label, condition = ".SH OPTIONS\n", "*)\n", "__"+program+"_in"
			}
			for _, name := range names {
				word := regexp.MustCompile(`--` + name + `[^a-z-]`)
				for file, has := range map[string]bool{
					"man":  word.MatchString(section(man, heading, "\n.S")),
					"bash": word.MatchString(section(bash, "\n\t"+label, "case")),
					"zsh":  word.MatchString(section(zsh, "\n"+label, ";;")),
					"fish": strings.Contains(fish, condition+" -l "+name+" "),
				} {
					if !has {
						t.Errorf("%s lacks %s %s --%s", file, program, command, name)
					}
				}
			}
		}
	}
}
