package worktree

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/git"
)

// The modes that git gives files.
const (
	modeFile       = "100644"
	modeExecutable = "100755"
	modeLink       = "120000"
	modeSubmodule  = "160000"
	modeNone       = "000000"
)

// blob is a file as git knows it. The zero blob is no file.
type blob struct{ mode, id string }

// objectID returns git's id for a file's content, in the hash of the repository that has commit.
func objectID(data []byte, commit string) string { return hashObject("blob", data, commit) }

func hashObject(kind string, data []byte, commit string) string {
	hash := sha1.New()
	if len(commit) == 2*sha256.Size {
		hash = sha256.New()
	}
	fmt.Fprintf(hash, "%s %d\x00", kind, len(data))
	hash.Write(data)
	return hex.EncodeToString(hash.Sum(nil))
}

// untracked returns the files that git neither tracks nor ignores.
func (t Tree) untracked(ctx context.Context) ([]entry, error) {
	out, err := git.Output(ctx, t.Root, nil, "ls-files", "-z", "--others", "--exclude-standard")
	var entries []entry
	for path := range strings.FieldsFuncSeq(string(out), func(r rune) bool { return r == 0 }) {
		entries = append(entries, entry{path: strings.TrimSuffix(path, "/"), untracked: true})
	}
	return entries, err
}

func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

// differences are the files that differ between two of git's trees.
type differences struct {
	files map[string]struct{ before, after blob }
	err   error
}

// staged returns what differs between a commit and the index.
func (t Tree) staged(ctx context.Context, commit string) differences {
	if commit == "" {
		return differences{}
	}
	return t.rawDiff(ctx, "diff-index", "--cached", commit)
}

// between returns what differs between two commits.
func (t Tree) between(ctx context.Context, from, to string) differences {
	switch {
	case from == to:
		return differences{}
	case !isObjectID(from) || !isObjectID(to):
		return differences{err: errors.New("there is no commit to compare with")}
	}
	return t.rawDiff(ctx, "diff-tree", "-r", from, to)
}

// isObjectID keeps a damaged record from giving git an option.
func isObjectID(text string) bool { return text != "" && strings.Trim(text, "0123456789abcdef") == "" }

// rawDiff reads records of the form ":MODE MODE ID ID STATUS<nul>PATH<nul>".
func (t Tree) rawDiff(ctx context.Context, command string, args ...string) differences {
	out, err := git.Output(ctx, t.Root, nil, slices.Concat([]string{command, "-z", "--raw", "--no-renames", "--no-abbrev", "--ignore-submodules=dirty"}, args, []string{"--"})...)
	d := differences{map[string]struct{ before, after blob }{}, err}
	side := func(mode, id string) blob {
		if mode == modeNone {
			return blob{}
		}
		return blob{mode, id}
	}
	for record := range slices.Chunk(strings.Split(string(out), "\x00"), 2) {
		if fields := strings.Fields(strings.TrimPrefix(record[0], ":")); len(record) == 2 && len(fields) == 5 {
			d.files[record[1]] = struct{ before, after blob }{side(fields[0], fields[2]), side(fields[1], fields[3])}
		}
	}
	return d
}

// Commits returns the short id and subject of the commits that to has and from
// lacks, the latest first and at most limit. It is empty where git cannot tell.
func (t Tree) Commits(ctx context.Context, from, to string, limit int) []string {
	if from == to || !isObjectID(from) || !isObjectID(to) {
		return nil
	}
	out, _ := git.Output(ctx, t.Root, nil, "rev-list", "--max-count="+strconv.Itoa(limit), "--oneline", from+".."+to, "--")
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' })
}

// committed returns the text of files in a commit. One that the commit lacks is
// left out, and one that cannot be had is nil.
func (t Tree) committed(ctx context.Context, commit string, paths []string) map[string][]byte {
	texts := map[string][]byte{}
	if len(paths) == 0 || !isObjectID(commit) {
		return texts
	}
	for _, path := range paths {
		texts[path] = nil
	}
	out, err := git.Output(ctx, t.Root, nil, append([]string{"ls-tree", "-z", "--long", commit, "--"}, paths...)...)
	if err != nil {
		return texts
	}
	clear(texts)
	ids := map[string]string{}
	for record := range strings.SplitSeq(string(out), "\x00") { // each is "MODE TYPE ID SIZE<tab>PATH"
		head, path, _ := strings.Cut(record, "\t")
		texts[path] = nil
		if fields := strings.Fields(head); len(fields) == 4 && fields[1] == "blob" && number(fields[3]) <= maxCopy {
			ids[path] = fields[2]
		}
	}
	maps.Copy(texts, t.contents(ctx, ids))
	return texts
}

// contents returns the content of the objects that git has, by the keys of their names.
func (t Tree) contents(ctx context.Context, names map[string]string) map[string][]byte {
	if len(names) == 0 {
		return nil
	}
	keys := slices.Collect(maps.Keys(names))
	var request []byte
	for _, key := range keys {
		request = append(request, names[key]+"\n"...)
	}
	out, _ := git.Output(ctx, t.Root, request, "cat-file", "--batch")
	contents := map[string][]byte{}
	for _, key := range keys { // each is "ID TYPE SIZE<newline>TEXT<newline>" or "NAME missing<newline>"
		head, rest, _ := bytes.Cut(out, []byte("\n"))
		if size, err := strconv.Atoi(string(head[bytes.LastIndexByte(head, ' ')+1:])); err == nil {
			if size < 0 || size >= len(rest) {
				break
			}
			contents[key], rest = rest[:size], rest[size+1:]
		}
		out = rest
	}
	return contents
}
