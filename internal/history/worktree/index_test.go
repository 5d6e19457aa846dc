//go:build unix

package worktree

import (
	"bytes"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/fatal-guard/fatal-guard/internal/base/project"
)

// repository returns a committed work tree, made with these options for git init, after a script has run in it.
func repository(t *testing.T, options, script string) Tree {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip(err)
	}
	dir := project.Physical(t.TempDir())
	cmd := exec.Command("sh", "-ec", `git init -q -b main `+options+`
		long=lib/$(printf %0200d 0)
		mkdir -p "$long" docs
		for f in a ab abc 'b c' "$(printf 'new\nline')" lib/a.py "$long/x" lib/z.py docs/guide.md; do echo "$f" >"$f"; done
		ln -s a link; chmod +x ab
		git add -A; git commit -qm one
		`+script)
	cmd.Dir, cmd.Env = dir, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=dev", "GIT_AUTHOR_EMAIL=dev@example.com", "GIT_COMMITTER_NAME=dev", "GIT_COMMITTER_EMAIL=dev@example.com",
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return Tree{Root: dir, Digest: func(text string) string { return text }, Ours: func(string, fs.FileInfo) bool { return false }}
}

func indexBytes(t *testing.T, tree Tree) []byte {
	data, err := os.ReadFile(tree.Root + "/.git/index")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestEachKindOfIndexIsReadAsGitReadsIt(t *testing.T) {
	const conflict = "git checkout -qb other; echo 1 >a; git commit -qam two; git checkout -q main; echo 2 >a; git commit -qam three; ! git merge other"
	for name, c := range map[string]struct {
		options, script string
		byGit           bool
		changed         []string
	}{
		"plain":            {},
		"SHA-256":          {options: "--object-format=sha256", script: "echo >>a", changed: []string{"a"}},
		"version 3":        {script: "echo >new; git add -N new; git update-index --skip-worktree abc; rm abc", changed: []string{"new"}},
		"version 4":        {script: "git update-index --index-version 4 --untracked-cache; echo >>lib/z.py", changed: []string{"lib/z.py"}},
		"a conflict":       {script: conflict, changed: []string{"a"}},
		"staged":           {script: "echo >>a; git add a; git mv ab ba; git rm -q --cached abc", changed: []string{"a", "ab", "ba"}},
		"staged, and back": {script: "echo >>a; git add a; echo a >a"},
		"split":            {script: "git update-index --split-index; echo >>a; git add a", byGit: true, changed: []string{"a"}},
		"sparse":           {script: "git sparse-checkout set --cone --sparse-index lib", byGit: true},
	} {
		t.Run(name, func(t *testing.T) {
			tree := repository(t, c.options, c.script)
			want, err := tree.listIndex(t.Context())
			got, parsed := parseIndex(indexBytes(t, tree), len(project.Commit(tree.Root))/2)
			if err != nil || parsed == c.byGit || parsed && !slices.Equal(got, want) {
				t.Errorf("parsed is %t, with\n%+v\nand git has (%v)\n%+v", parsed, got, err, want)
			}
			s, err := tree.Take(t.Context(), time.Now(), time.Time{})
			if err != nil {
				t.Fatal(err)
			}
			if changed := slices.Sorted(maps.Keys(s.Changed)); !slices.Equal(changed, c.changed) {
				t.Errorf("%q are changed, want %q", changed, c.changed)
			}
		})
	}
}

func TestADamagedIndexIsDeclinedOrReadWithinItsBounds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, version := range []string{"2", "4"} {
		whole := indexBytes(t, repository(t, "", "git update-index --index-version "+version))
		const files, idSize = 10, 20
		for cut := range whole {
			if entries, ok := parseIndex(whole[:cut:cut], idSize); ok && len(entries) != files {
				t.Fatalf("cut at %d, it has %d files", cut, len(entries))
			}
		}
		for range 20_000 {
			data := slices.Clone(whole)
			for range 3 {
				data[random.IntN(len(data))] = byte(random.IntN(256))
			}
			entries, _ := parseIndex(data, idSize)
			if len(entries) > len(data)/idSize || slices.ContainsFunc(entries, func(e entry) bool { return !filepath.IsLocal(e.path) }) {
				t.Fatalf("%q has the files %+v", data, entries)
			}
		}
	}
}

func TestAnIndexThatNamesAFileOutsideTheTreeIsNotFollowed(t *testing.T) {
	for _, path := range []string{"/ib/a.py", "../xa.py"} {
		tree := repository(t, "", "")
		damaged := bytes.Replace(indexBytes(t, tree), []byte("lib/a.py"), []byte(path), 1)
		if err := os.WriteFile(tree.Root+"/.git/index", damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		if files := tree.Glance(time.Now()); files != nil {
			t.Errorf("%s: the glance has %v", path, files)
		}
		if s, err := tree.Take(t.Context(), time.Now(), time.Time{}); err == nil {
			t.Errorf("%s: the snapshot has %v", path, s.Changed)
		}
	}
}

func TestACommitThatNamesAFileFromTheRootIsSurvived(t *testing.T) {
	tree := repository(t, "", `tree=$(printf '100644 /etc\0%020d' 0 | git hash-object -w -t tree --literally --stdin)
		git update-ref HEAD $(git commit-tree -m damaged $tree)`)
	s, err := tree.Take(t.Context(), time.Now(), time.Time{})
	if err == nil && !s.Dirty() {
		t.Error("the work tree is taken to be as the commit has it")
	}
}
