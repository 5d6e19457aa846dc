// Package layout tests the rules that docs/architecture.md gives for the tree.
package layout

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/fatal-guard/fatal-guard/"

// mayImport lists what each part of the tree may import besides itself. The first
// part that holds a package is its own.
var mayImport = []struct{ part, others string }{
	{"internal/base", ""},
	{"tombstone", "internal/base"},
	{"guard", "tombstone internal/base"},
	{"draft/queue", "draft internal/recall tombstone internal/base"},
	{"draft", "tombstone internal/base"},
	{"internal/recall", "draft tombstone internal/base"},
	{"internal/history", "internal/recall draft tombstone internal/base"},
	{"internal/wrapper", "internal/history draft tombstone internal/base"},
	{"internal/misakanet", "internal/history internal/recall draft tombstone internal/base"},
	{"internal/converter", "internal/misakanet internal/history draft tombstone internal/base"},
	{"cmd/fatal-guard", "guard internal/wrapper internal/history draft tombstone internal/base packaging/manual"},
	// As a handler and as a reader of the store, the converter shares two things with the wrapper.
	{"cmd/tombstone2draft", "internal/converter internal/misakanet internal/history internal/wrapper/handler internal/wrapper/checkpoint draft tombstone internal/base packaging/manual"},
	{"examples", "guard draft tombstone"},
}

func holds(part, pkg string) bool { return pkg == part || strings.HasPrefix(pkg, part+"/") }

// imports returns our own packages that each package imports outside its tests, on any system.
func imports(t *testing.T) map[string][]string {
	root, all := os.DirFS("../.."), map[string][]string{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name()[0] == '.' || entry.Name() == "testdata" || name == "bin" || name == "dist"):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		source, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
		if err != nil {
			return err
		}
		ours := all[path.Dir(name)]
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if pkg, ok := strings.CutPrefix(imported, module); ok {
				ours = append(ours, pkg)
			}
		}
		all[path.Dir(name)] = ours
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func isTooling(pkg string) bool { return holds("test", pkg) || holds("packaging", pkg) }

func TestImportsRunOneWay(t *testing.T) {
	for pkg, imported := range imports(t) {
		if isTooling(pkg) {
			continue
		}
		at := slices.IndexFunc(mayImport, func(rule struct{ part, others string }) bool { return holds(rule.part, pkg) })
		if at < 0 {
			t.Errorf("%s is in no part of the tree", pkg)
			continue
		}
		allowed := append(strings.Fields(mayImport[at].others), mayImport[at].part)
		for _, other := range imported {
			if !slices.ContainsFunc(allowed, func(part string) bool { return holds(part, other) }) {
				t.Errorf("%s imports %s", pkg, other)
			}
		}
	}
}

func TestTheWrapperLinksNoHTTPClientAndNoSecretScanner(t *testing.T) {
	imports(t) // so that go test runs this again when a source changes
	for _, system := range []string{"linux", "darwin", "windows"} {
		list := exec.Command("go", "list", "-deps", module+"cmd/fatal-guard")
		list.Env = append(os.Environ(), "GOOS="+system)
		out, err := list.Output()
		if err != nil || !strings.Contains(string(out), module+"guard\n") {
			t.Fatalf("%s: %v\n%s", system, err, out)
		}
		for pkg := range strings.FieldsSeq(string(out)) {
			if holds("net/http", pkg) || holds("crypto/tls", pkg) || holds("github.com/betterleaks", pkg) || holds(module+"internal/misakanet", pkg) {
				t.Errorf("%s: the wrapper links %s", system, pkg)
			}
			if system == "linux" && (pkg == "net" || pkg == "os/user") {
				t.Errorf("the wrapper links %s, so a plain go install would load the C library at each start", pkg)
			}
		}
	}
}

func TestTheManualNamesEveryPackage(t *testing.T) {
	page, err := os.ReadFile("../../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	for pkg := range imports(t) {
		if !isTooling(pkg) && !holds("examples", pkg) && !strings.Contains(string(page), "`"+pkg+"`") && !strings.Contains(string(page), "`"+path.Base(pkg)+"`") {
			t.Errorf("docs/architecture.md does not name %s", pkg)
		}
	}
}
