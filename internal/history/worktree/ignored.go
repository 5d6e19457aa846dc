package worktree

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/fatal-guard/fatal-guard/internal/base/git"
	"github.com/fatal-guard/fatal-guard/internal/base/strs"
	"github.com/fatal-guard/fatal-guard/internal/base/userfs"
)

// A command also depends on files that no snapshot has, such as .env and
// node_modules. They are never read: only their times are looked at.

// maxVisited is how many files of one such folder are looked at, the shallowest
// first. Installing a package changes a folder near the top.
const maxVisited = 2000

// Interval is the time between the end of one run and the start of another.
type Interval struct{ From, To time.Time }

// listing is what git printed, once it has been asked.
type listing struct {
	out []byte
	err error
}

func (t Tree) listIgnored(ctx context.Context) *listing {
	out, err := git.Output(ctx, t.Root, nil, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	return &listing{out, err}
}

// IgnoredWritten returns the ignored files and folders that were written in an
// interval before s, a snapshot that was just taken.
func (t Tree) IgnoredWritten(ctx context.Context, s *Snapshot, in Interval) ([]string, error) {
	if s.ignored == nil {
		s.ignored = t.listIgnored(ctx)
	}
	var written []string
	for name := range strings.SplitSeq(string(s.ignored.out), "\x00") {
		name = strings.TrimSuffix(name, "/")
		if n := len(written); name == "" || n > 0 && strings.HasPrefix(name, written[n-1]+"/") {
			continue
		}
		if t.WrittenIn(ctx, t.absolute(name), in) {
			written = append(written, name)
		}
	}
	return written, cmp.Or(s.ignored.err, ctx.Err())
}

// WrittenIn reports whether the file or folder at an absolute path was written in an interval.
func (t Tree) WrittenIn(ctx context.Context, top string, in Interval) bool {
	queue := []string{top}
	for i := 0; i < len(queue) && ctx.Err() == nil; i++ {
		info, err := os.Stat(queue[i])
		if err != nil || isByproduct(info.Name()) || t.Ours(queue[i], info) {
			continue
		}
		if written := ChangeTime(info); written.After(in.From) && written.Before(in.To) {
			return true
		}
		if room := maxVisited - len(queue); info.IsDir() && room > 0 {
			for _, name := range namesIn(queue[i], room) {
				queue = append(queue, filepath.Join(queue[i], name))
			}
		}
	}
	return false
}

func namesIn(dir string, limit int) []string {
	folder, err := userfs.OpenToRead(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(limit)
	return names
}

// isByproduct recognises what editors, logs and test runners write, and no command depends on.
func isByproduct(name string) bool {
	return strs.InList(" .idea .vscode .DS_Store .git __pycache__ .cache .coverage coverage htmlcov .nyc_output log logs ", name) ||
		strs.InList(" .log .swp .swo .pid .pyc ", path.Ext(name)) || strings.HasSuffix(name, "~") || strings.HasSuffix(name, "_cache")
}
