package worktree

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/fatal-guard/fatal-guard/internal/base/git"
	"github.com/fatal-guard/fatal-guard/internal/base/project"
)

// maxIndexBytes is about 60,000 files. Looking at more would hold up the exit.
const maxIndexBytes = 6 << 20

const indexModeSubmodule = 0o160000

// entry is a file that git tracks, or would offer to.
type entry struct {
	path  string
	rawID string
	// Git noted the file's time and size when it last found it unchanged.
	modified int64 // in nanoseconds
	size     uint32
	mode     uint32

	untracked, sparse bool

	// A snapshot fills these in.
	clean   bool  // the work tree has it as the index does and, once it is scanned, as the commit does
	written int64 // its change time in nanoseconds, if it is clean
}

// blob returns the file as the index has it.
func (e *entry) blob() blob {
	if e.mode == 0 {
		return blob{}
	}
	return blob{strconv.FormatUint(uint64(e.mode), 8), hex.EncodeToString([]byte(e.rawID))}
}

func (e *entry) setBlob(b blob) {
	mode, _ := strconv.ParseUint(b.mode, 8, 32)
	id, _ := hex.DecodeString(b.id)
	e.mode, e.rawID = uint32(mode), string(id)
}

func findEntry(sorted []entry, path string) (at int, found bool) {
	return slices.BinarySearchFunc(sorted, path, func(e entry, path string) int { return strings.Compare(e.path, path) })
}

// index is the files that git tracks, sorted by path.
type index struct {
	entries []entry
	written time.Time
}

// statIndex returns the path of the index, and its facts unless nothing has been added yet.
func (t Tree) statIndex() (string, fs.FileInfo, error) {
	path := filepath.Join(project.GitDir(t.Root), "index")
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return path, nil, nil
	case err == nil && (info.Size() > maxIndexBytes || !info.Mode().IsRegular()):
		return path, nil, errTooLarge
	}
	return path, info, err
}

// readIndex reads the index of a repository that has commit. It parses the usual
// kind itself: git takes half the time of its whole `status` to print one, and
// go-git's reader takes longer still.
func (t Tree) readIndex(ctx context.Context, path string, info fs.FileInfo, commit string) (index, error) {
	if info == nil {
		return index{}, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return index{}, err
	}
	entries, ok := parseIndex(data, len(commit)/2)
	if !ok {
		entries, err = t.listIndex(ctx)
	}
	return index{entries, info.ModTime()}, err
}

// parseIndex reads versions 2 to 4 of the format that gitformat-index(5) describes, with
// object ids of idSize bytes. It declines any other, such as a split or a sparse index.
// The entries refer to data, which must not change afterwards.
func parseIndex(data []byte, idSize int) (entries []entry, ok bool) {
	const (
		headerSize = 12
		// The offsets of an entry's fields.
		modifiedAt, modeAt, sizeAt, idAt = 8, 24, 36, 40
		// The bit of its flags that says that it has more, and one of those.
		extended, skipWorktree = 0x4000, 0x4000
	)
	order := binary.BigEndian
	if idSize == 0 || len(data) < headerSize+idSize || string(data[:4]) != "DIRC" {
		return nil, false
	}
	version, count := order.Uint32(data[4:]), int(order.Uint32(data[8:]))
	data = data[headerSize : len(data)-idSize] // a checksum ends the file
	if version < 2 || version > 4 || count < 0 || count > len(data)/idAt {
		return nil, false
	}
	text := unsafe.String(unsafe.SliceData(data), len(data)) // which all paths and ids share
	entries = make([]entry, 0, count)
	at, previous := 0, ""
	for range count {
		start, flagsAt := at, at+idAt+idSize
		if flagsAt+4 > len(data) {
			return nil, false
		}
		fields := data[start:]
		e := entry{
			rawID: text[start+idAt : flagsAt], mode: order.Uint32(fields[modeAt:]), size: order.Uint32(fields[sizeAt:]),
			modified: int64(order.Uint32(fields[modifiedAt:]))*1e9 + int64(order.Uint32(fields[modifiedAt+4:])),
		}
		at = flagsAt + 2
		if order.Uint16(data[flagsAt:])&extended != 0 {
			e.sparse = order.Uint16(data[at:])&skipWorktree != 0
			at += 2
		}
		shared := 0 // Version 4 leaves out the start that a path shares with the one before.
		if version == 4 {
			dropped, length := git.Varint(data[at:])
			shared, at = len(previous)-dropped, at+length
		}
		rest, _, ended := strings.Cut(text[at:], "\x00")
		if !ended || shared < 0 || shared > len(previous) {
			return nil, false
		}
		e.path, at = previous[:shared]+rest, at+len(rest)+1
		if !isInTree(e.path) {
			return nil, false
		}
		if version < 4 {
			at += -(at - start) & 7 // the padding
		}
		entries, previous = appendOnce(entries, e), e.path
	}
	// Each extension is a name, a length and a body. Those that may be ignored begin with a capital.
	for at+8 <= len(data) && 'A' <= data[at] && data[at] <= 'Z' && order.Uint32(data[at+4:]) < maxIndexBytes {
		at += 8 + int(order.Uint32(data[at+4:]))
	}
	return entries, at == len(data)
}

// isInTree reports whether an index's path is one that git could have added. Git
// itself reads any, so a damaged index may name a file elsewhere.
func isInTree(path string) bool {
	const longest = 4096
	return path != "" && len(path) <= longest && path[0] != '/' && (!strings.Contains(path, "..") || filepath.IsLocal(path))
}

// appendOnce keeps the first entry of a file in conflict, which has one for each side.
func appendOnce(entries []entry, e entry) []entry {
	if n := len(entries); n > 0 && entries[n-1].path == e.path {
		return entries
	}
	return append(entries, e)
}

// listIndex asks git for the index's entries. It prints each as
//
//	H 100644 ID 0<tab>PATH<nul>  ctime: S:NS<newline>  mtime: S:NS<newline> … size: N<tab>flags: 0<newline>
func (t Tree) listIndex(ctx context.Context) ([]entry, error) {
	out, err := git.Output(ctx, t.Root, nil, "ls-files", "-z", "-t", "--stage", "--debug")
	if err != nil {
		return nil, err
	}
	var entries []entry
	for text := string(out); text != ""; {
		var record string
		record, text, _ = strings.Cut(text, "\x00")
		head, path, _ := strings.Cut(record, "\t")
		fields := strings.Split(head, " ")
		if len(fields) != 4 || !isInTree(path) {
			return nil, fmt.Errorf("git ls-files printed %q", record)
		}
		e := entry{path: path, sparse: fields[0] == "S"}
		e.setBlob(blob{fields[1], fields[2]})
		for strings.HasPrefix(text, "  ") {
			var line string
			line, text, _ = strings.Cut(text, "\n")
			if value, ok := strings.CutPrefix(line, "  mtime: "); ok {
				seconds, nanoseconds, _ := strings.Cut(value, ":")
				e.modified = number(seconds)*1e9 + number(nanoseconds)
			} else if value, ok := strings.CutPrefix(line, "  size: "); ok {
				size, _, _ := strings.Cut(value, "\t")
				e.size = uint32(number(size))
			}
		}
		entries = appendOnce(entries, e)
	}
	return entries, nil
}
