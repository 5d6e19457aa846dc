package project

import (
	"cmp"
	"encoding/hex"
	"io"
	"path/filepath"
	"slices"

	"github.com/fatal-guard/fatal-guard/internal/base/git"
)

// tableRef returns a ref of the repository in gitDir as a file would hold it, from the
// tables that git's technical/reftable describes. It is "" if there is no such ref.
func tableRef(gitDir, ref string) string {
	const mostTables = 64 // git merges them long before
	var tables []string   // the oldest first
	findLine(filepath.Join(gitDir, "reftable", "tables.list"), func(name string) bool {
		tables = append(tables, filepath.Join(gitDir, "reftable", filepath.Base(name)))
		return len(tables) > mostTables
	})
	for _, path := range slices.Backward(tables) {
		file := openRegular(path)
		if file == nil { // Git has just merged it, and an older one may be out of date.
			return ""
		}
		value, settled := searchTable(file, ref)
		file.Close()
		if settled {
			return value
		}
	}
	return ""
}

// searchTable reports false if an older table may have the ref. A table begins with blocks of refs, in order:
//
//	"REFT" VERSION BLOCK-SIZE FIRST-UPDATE LAST-UPDATE [HASH]      only before the first block, as a part of it
//	"r" LENGTH RECORD… RESTART-OFFSET… RESTART-COUNT [PADDING]
func searchTable(table io.ReaderAt, ref string) (value string, settled bool) {
	uint24 := func(b []byte) int { return int(b[0])<<16 | int(b[1])<<8 | int(b[2]) }
	header := make([]byte, 28)
	if _, err := table.ReadAt(header, 0); err != nil || string(header[:4]) != "REFT" {
		return "", true
	}
	blockSize, idSize := uint24(header[5:]), 20
	if header[4] == 1 {
		header = header[:24]
	} else if string(header[24:]) == "s256" {
		idSize = 32
	}
	head := make([]byte, 4)
	for start, skipped := 0, len(header); ; skipped = 0 {
		if _, err := table.ReadAt(head, int64(start+skipped)); err != nil || head[0] != 'r' {
			return "", err != nil
		}
		length, first := uint24(head[1:]), skipped+len(head)
		block := make([]byte, length+1) // The byte after it tells whether it is padded.
		if _, err := table.ReadAt(block, int64(start)); err != nil || length < first+2 {
			return "", true
		}
		end := length - 2 - 3*(int(block[length-2])<<8|int(block[length-1]))
		name, value, ok := firstRecordFrom(block[first:max(end, first)], ref, idSize)
		switch {
		case !ok || name == ref:
			return value, true
		case name > ref:
			return "", false
		case block[length] == 0:
			length = max(length, blockSize)
		}
		start += length
	}
}

// firstRecordFrom returns the first record whose name is not before ref, or else the last. Each is
//
//	SHARED-LENGTH REST-LENGTH<<3|TYPE REST-OF-NAME UPDATE VALUE
func firstRecordFrom(records []byte, ref string, idSize int) (name, value string, ok bool) {
	const deleted, oneID, twoIDs, symbolic = 0, 1, 2, 3
	const longestName = 4096 // Each record copies the name before it.
	ok = len(records) > 0
	take := func(n int) (taken []byte) {
		ok = ok && 0 <= n && n <= len(records)
		if ok {
			taken, records = records[:n], records[n:]
		}
		return taken
	}
	number := func() int {
		n, length := git.Varint(records)
		take(cmp.Or(length, 1))
		return n
	}
	for ok && len(records) > 0 && name < ref {
		shared, lengthAndType := number(), number()
		if shared < 0 || shared > min(len(name), longestName) {
			return "", "", false
		}
		name = name[:shared] + string(take(lengthAndType>>3))
		number()
		switch lengthAndType & 7 {
		case deleted:
			value = ""
		case oneID:
			value = hex.EncodeToString(take(idSize))
		case twoIDs: // a tag, and what it points to
			value = hex.EncodeToString(take(idSize))
			take(idSize)
		case symbolic:
			value = "ref: " + string(take(number()))
		default:
			ok = false
		}
	}
	if !ok {
		return "", "", false
	}
	return name, value, true
}
