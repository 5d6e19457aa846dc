package worktree

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/fatal-guard/fatal-guard/internal/base/atomicfile"
	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/internal/base/strs"
	"github.com/fatal-guard/fatal-guard/internal/base/userfs"
)

// Limits on what is kept of files.
const (
	maxCopy      = 256 << 10
	maxCopies    = 50
	maxDiffFiles = 30
	maxDiff      = 64 << 10
)

// Copies is a private folder of redacted copies of files, named by their digests.
// A file that is not committed can be had from nowhere else once it is edited.
type Copies struct {
	Dir    string
	Redact func(text string) string
}

// Keep copies the changed files of a snapshot that was just taken, tracked ones
// and then the latest first, and returns how many bytes that added.
func (t Tree) Keep(ctx context.Context, s *Snapshot, copies Copies) (added int) {
	paths := slices.SortedFunc(maps.Keys(s.Changed), func(a, b string) int {
		switch x, y := s.Changed[a], s.Changed[b]; {
		case x.Untracked == y.Untracked:
			return y.Written.Compare(x.Written)
		case x.Untracked:
			return 1
		}
		return -1
	})
	paths = slices.DeleteFunc(paths, func(path string) bool {
		return s.Changed[path].Digest == "" || s.Changed[path].Output || isSecretName(path)
	})
	for _, path := range paths[:min(len(paths), maxCopies)] {
		kept := filepath.Join(copies.Dir, s.Changed[path].Digest)
		if _, err := os.Stat(kept); err == nil || ctx.Err() != nil {
			continue
		}
		if data, ok := t.readText(path); ok && userfs.MkdirAll(copies.Dir, 0o700) == nil {
			_ = atomicfile.Write(kept, []byte(copies.Redact(string(data)))) // without it, the diff lacks this file
			added += len(data)
		}
	}
	return added
}

func (t Tree) readText(path string) ([]byte, bool) {
	full := t.absolute(path)
	if info, err := os.Lstat(full); err != nil || !info.Mode().IsRegular() || info.Size() > maxCopy {
		return nil, false
	}
	data, err := os.ReadFile(full)
	return data, err == nil && isText(data)
}

func isText(data []byte) bool { return bytes.IndexByte(data, 0) < 0 && utf8.Valid(data) }

// isSecretName reports whether a file is named like one that holds secrets.
func isSecretName(file string) bool {
	name := strings.ToLower(path.Base(file))
	ext := path.Ext(name)
	return strings.HasPrefix(name, ".env") || strings.HasPrefix(name, "id_") && ext == "" || name == ext && strings.HasSuffix(name, "history") ||
		strs.InList(" .env .pem .key .p8 .p12 .pfx .jks .keystore .ppk .gpg .asc .kdbx .tfvars .tfstate .npmrc .netrc .pypirc .pgpass .htpasswd .kubeconfig ", ext) ||
		strs.InList(" kubeconfig token token.txt token.json auth.json .git-credentials .dockercfg ", name) ||
		strs.ContainsAny(name, "secret", "credential", "password", "passwd", "private_key", "private-key", "service-account", "service_account") ||
		strs.ContainsAny("/"+strings.ToLower(file), "/secrets/", "/.secrets/", "/.ssh/", "/.aws/", "/.gnupg/", "/.kube/", "/.docker/config.json", "/.config/gh/", "/.config/gcloud/")
}

// Diff is the change to some files, as a unified diff of their redacted text.
type Diff struct {
	Text           string
	Added, Removed int // lines; both are zero if Text lacks a file
}

// Diff returns the change to paths from a snapshot whose files were kept to one that
// was just taken. A file that is ignored, binary, large or named like a secret is
// left out. The whole is empty if it is too large to be one fix.
func (t Tree) Diff(ctx context.Context, before, after *Snapshot, paths []string, copies Copies) Diff {
	if len(paths) > maxDiffFiles {
		return Diff{}
	}
	lacking := len(paths)
	paths = slices.DeleteFunc(slices.Clone(paths), isSecretName)
	committed := t.committed(ctx, before.Commit, paths)
	var d Diff
	for _, path := range paths {
		old, okBefore := textBefore(before, path, committed, copies)
		now, okAfter := t.textNow(after, path)
		if !okBefore || !okAfter || ctx.Err() != nil {
			continue
		}
		lacking--
		name := plaintext.OneLine(path)
		// The first line is the command that the library imitates.
		_, text, _ := strings.Cut(string(diff.Diff("a/"+name, []byte(old), "b/"+name, []byte(copies.Redact(string(now))))), "\n")
		if text != "" {
			d.Text += text
			d.Added, d.Removed = d.Added+strings.Count(text, "\n+")-1, d.Removed+strings.Count(text, "\n-")
		}
		if len(d.Text) > maxDiff {
			return Diff{}
		}
	}
	if lacking > 0 {
		return Diff{Text: d.Text}
	}
	return d
}

// textNow returns a file's text in a snapshot that was just taken, which is empty if it is gone.
func (t Tree) textNow(s *Snapshot, path string) ([]byte, bool) {
	if s.cleanEntry(path) != nil || s.Changed[path].Digest != "" {
		return t.readText(path)
	}
	// If it is there all the same, git now ignores it.
	_, err := os.Lstat(t.absolute(path))
	return nil, errors.Is(err, fs.ErrNotExist)
}

// textBefore returns a file's redacted text in an earlier snapshot, which is empty if it had no such file.
func textBefore(s *Snapshot, path string, committed map[string][]byte, copies Copies) (string, bool) {
	if file, dirty := s.Changed[path]; dirty {
		if file.Digest == "" {
			return "", true
		}
		data, err := os.ReadFile(filepath.Join(copies.Dir, filepath.Base(file.Digest)))
		return string(data), err == nil
	}
	data, had := committed[path]
	if !had {
		return "", true
	}
	return copies.Redact(string(data)), data != nil && isText(data)
}
