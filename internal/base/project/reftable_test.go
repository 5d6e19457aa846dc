package project

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Git 2.56 wrote each folder in testdata, with blocks of 256 bytes: a large table, and
// a small one that moves a branch and deletes another. Its file "refs" is what git
// then printed for each name, which is nothing for the deleted one.
func TestRefsInTables(t *testing.T) {
	for _, hash := range []string{"sha1", "sha256"} {
		dir := t.TempDir()
		gitDir := filepath.Join(dir, ".git")
		if err := os.CopyFS(gitDir, os.DirFS(filepath.Join("testdata", hash))); err != nil {
			t.Fatal(err)
		}
		refs, _ := os.ReadFile(filepath.Join(gitDir, "refs"))
		want := map[string]string{"refs/heads/absent": "", "refs/zz": "", "A": ""}
		for line := range strings.Lines(string(refs)) {
			name, id, _ := strings.Cut(strings.TrimSpace(line), " ")
			want[name] = id
		}
		for name, id := range want {
			if got := tableRef(gitDir, name); got != id {
				t.Errorf("%s: %s is %q, want %q", hash, name, got, id)
			}
		}
		if got := Commit(dir); got == "" || got != want["refs/heads/main"] {
			t.Errorf("%s: the commit is %q", hash, got)
		}
	}
}

func TestADamagedTableGivesNoMoreThanItHolds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	tables, _ := filepath.Glob("testdata/sha1/reftable/*.ref")
	for _, path := range tables {
		whole, _ := os.ReadFile(path)
		for range 3000 {
			data := slices.Clone(whole[:1+random.IntN(len(whole))])
			for range 4 {
				data[random.IntN(len(data))] = byte(random.IntN(256))
			}
			if value, _ := searchTable(bytes.NewReader(data), "refs/tags/v1"); len(value) > 2*len(data) {
				t.Fatalf("%q gave %q", data, value)
			}
		}
	}
}

func TestRecordsThatShareAHugeNameAreRefused(t *testing.T) {
	deleted := func(shared, lengthAndType []byte, rest string) []byte {
		return slices.Concat(shared, lengthAndType, []byte(rest), []byte{0})
	}
	const length = 1<<14 + 1<<7
	asVarint, timesEight := []byte{0x80, 0x80, 0}, []byte{0x87, 0x87, 0}
	first := deleted([]byte{0}, timesEight, strings.Repeat("a", length))
	if name, _, ok := firstRecordFrom(first, "b", 20); !ok || len(name) != length {
		t.Fatalf("the first record has a name of %d bytes", len(name))
	}
	if _, _, ok := firstRecordFrom(append(first, deleted(asVarint, []byte{1 << 3}, "a")...), "b", 20); ok {
		t.Error("a table of such records would take hours to read")
	}
}
