package main

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/fatal-guard/fatal-guard/tombstone/scan"
)

// recordReader reads one input after another.
type recordReader struct {
	out     *printer
	found   func(*scan.Record)
	problem func(error)
	scanner scan.Scanner
}

func newRecordReader(out *printer, found func(*scan.Record), problem func(error)) *recordReader {
	return &recordReader{out: out, found: found, problem: problem}
}

// read returns the number of records, good or bad, in source.
func (r *recordReader) read(name string, source io.Reader) (records int) {
	for record, err := range r.scanner.Records(progressReader{source, r.out}) {
		records++
		if err == nil {
			r.found(record)
		} else if !errors.Is(err, scan.ErrNoCrash) {
			r.problem(locate(name, err))
		}
	}
	return records
}

// readFoundFile reads a file that was found in a folder. It may be anything,
// but broken JSON with a tombstone's keys is a problem.
func (r *recordReader) readFoundFile(path string) {
	r.readPath(path, func(document []byte) error {
		if filepath.Ext(path) == ".json" && (bytes.Contains(document, []byte(`"pid"`)) || bytes.Contains(document, []byte(`"schemaVersion"`))) {
			if err := scan.Explain(document); errors.Is(err, scan.ErrSyntax) {
				return err
			}
		}
		return nil
	})
}

// readNamedFile reads a file that the user named. A log may well hold no
// crash, but a single JSON document is meant to be a tombstone.
func (r *recordReader) readNamedFile(path string) {
	r.readPath(path, func(document []byte) error {
		switch ext := strings.ToLower(filepath.Ext(path)); {
		case bytes.HasPrefix(document, []byte("\x1f\x8b")), bytes.HasPrefix(document, []byte("PK\x03\x04")):
			return errors.New("it is compressed; unpack it, or pipe it to --stdin")
		case ext == ".json", ext == "" && looksLikeJSON(document) && !bytes.Contains(document, []byte("}\n{")):
			return scan.Explain(document)
		}
		return nil
	})
}

// readPath reads a file. If that gives no record, judge gets the file's start
// and says whether that is a problem.
func (r *recordReader) readPath(path string, judge func(document []byte) error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return // the store prunes as it goes
	} else if err != nil {
		r.problem(locate(path, err))
		return
	}
	defer file.Close()
	if r.read(path, file) > 0 {
		return
	}
	if document, err := io.ReadAll(io.NewSectionReader(file, 0, scan.MaxSize+1)); err == nil {
		if err := judge(document); err != nil {
			r.problem(locate(path, err))
		}
	}
}
