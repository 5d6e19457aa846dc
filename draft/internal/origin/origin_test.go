package origin

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fatal-guard/fatal-guard/tombstone"
)

func write(t *testing.T, files map[string]string) string {
	t.Helper()
	top := t.TempDir()
	for name, text := range files {
		path := filepath.Join(top, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700)); err != nil {
			t.Fatal(err)
		}
	}
	return top
}

func crashIn(t *testing.T, dir string) *tombstone.Tombstone {
	t.Helper()
	host, err := os.Hostname()
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	return &tombstone.Tombstone{Host: host, Cwd: dir}
}

func checkCode(t *testing.T, crash *tombstone.Tombstone, in, out string) {
	t.Helper()
	origins := Of(crash, "")
	for term := range strings.FieldsSeq(in + " " + out) {
		if want := strings.Contains(in, term); origins.InCode(term) != want {
			t.Errorf("InCode(%s) is %v", term, !want)
		}
	}
}

func TestProjectFramesAndProgramAreCode(t *testing.T) {
	top := write(t, map[string]string{
		".git/HEAD":               "",
		"lib/a.py":                "plumcode()",
		"api/deploy":              "#!/bin/sh\nplumscript --now",
		"api/tariffs.csv":         "plumdata,dragon",
		"api/t.json":              `{"schemaVersion": 1, "exit_code": 1, "message": "monkey"}`,
		"api/job.log":             "castle",
		"node_modules/a/index.js": "plumframe()",
		"node_modules/b/index.js": "plumother()",
	})
	outside := write(t, map[string]string{"tool.exe": "\x00cannot open the plumprogram file\x00plumconstant\x00", "key": "plumkey()"})
	crash := crashIn(t, filepath.Join(top, "api"))
	crash.Argv = []string{filepath.Join(outside, "tool.exe"), "plumargument"}
	crash.Frames = []tombstone.Frame{{File: "../node_modules/a/index.js", Function: "plumfunction"}, {File: filepath.Join(outside, "key")}}
	checkCode(t, crash, "plumcode plumscript tariffs plumframe plumfunction plumprogram", "plumdata plumother plumconstant plumkey plumargument")
	if origins := Of(crash, ""); !origins.InData("dragon") || origins.InData("monkey") || origins.InData("castle") {
		t.Error("only the table's value is data")
	}
}

func TestATestsNameDoesNotAccountForData(t *testing.T) {
	crash := crashIn(t, write(t, map[string]string{"config.yml": "relay: plumvalue"}))
	crash.Failures = []tombstone.Bug{{Tests: []string{"the plumifier logs in with plumvalue"}}}
	checkCode(t, crash, "plumifier", "plumvalue")
}

func TestSourceOnTheCommandLineIsCode(t *testing.T) {
	crash := crashIn(t, "")
	crash.Command = `python3 -c 'import plumcode; login("ada", "plumvalue")' plumargument`
	checkCode(t, crash, "plumcode", "plumvalue plumargument")
}

func TestTombstoneFromElsewhereChoosesNoFile(t *testing.T) {
	top := write(t, map[string]string{"a.py": "plumcode()", "run.exe": "#!/bin/sh\nplumscript"})
	crash := crashIn(t, top)
	crash.Host += "-other"
	crash.Argv, crash.Frames = []string{filepath.Join(top, "run.exe")}, []tombstone.Frame{{File: filepath.Join(top, "a.py")}}
	checkCode(t, crash, "", "plumcode plumscript")
	t.Chdir(top)
	checkCode(t, crash, "plumcode plumscript", "")
}

func TestLargeProjectIsReadNearTheCrash(t *testing.T) {
	files := map[string]string{".git/HEAD": "", "z/near/a.py": "plumnear()", "z/far/a.py": "plumfar()", "huge.py": "plumhuge()" + strings.Repeat("\n", maxSourceBytes)}
	for i := range maxFolderBytes / maxSourceBytes {
		files[fmt.Sprint("a/", i, ".py")] = strings.Repeat(" ", maxSourceBytes)
	}
	checkCode(t, crashIn(t, filepath.Join(write(t, files), "z", "near")), "plumnear", "plumfar plumhuge")
}
