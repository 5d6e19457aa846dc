// Package scan finds tombstones in files and logs, and reads those of other
// producers as well as ours.
//
// Every tombstone has a "reason" key and few other records do. The scanner
// looks only for that, and works outwards to the object around it, so a log
// costs little more than reading it.
package scan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fatal-guard/fatal-guard/tombstone"
)

// The limits on one record.
const (
	MaxSize  = 4 << 20
	MaxDepth = 64
)

// ErrNoCrash is the cause given for a tombstone of a run that succeeded.
var ErrNoCrash = errors.New("the command exited normally")

// ErrSyntax is the cause given for a record that is not JSON.
var ErrSyntax = errors.New("not valid JSON")

// RecordError is a record that is meant as a tombstone but gives none.
type RecordError struct {
	Line int // where it starts, from 1
	Err  error
}

func (e *RecordError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *RecordError) Unwrap() error { return e.Err }

const (
	// anchor lacks the closing quote, which is escaped inside a JSON string.
	anchor = `"reason`

	chunkSize = 128 << 10
	// shortMemory is kept of the text already searched, unless a record may be under way.
	shortMemory = 16 << 10
)

// Scanner reads one input after another in bounded memory. Its zero value is
// ready, for one goroutine at a time.
type Scanner struct {
	window
	described map[facts]*tombstone.Tombstone
	inner     *Scanner // for logs that hold each line as a JSON string
}

// Records yields each tombstone in r as soon as its last byte has arrived.
// A [*RecordError] is followed by the other records; any other error comes
// from r and is the last.
func (s *Scanner) Records(r io.Reader) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		s.scan(AsUTF8(r), yield)
	}
}

// AsUTF8 decodes text as its byte-order mark says, if it has one.
func AsUTF8(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

func (s *Scanner) scan(r io.Reader, yield func(*Record, error) bool) bool {
	s.window = window{source: r, buf: s.buf[:0]}
	for pos, forgetAt := 0, chunkSize; ; {
		if pos >= forgetAt {
			pos -= s.forget(pos)
			forgetAt = pos + max(chunkSize, pos)
		}
		i := indexAnchor(s.buf[pos:])
		if i < 0 {
			if pos = max(pos, len(s.buf)-len(anchor)); !s.more() {
				return errors.Is(s.readErr, io.EOF) || yield(nil, s.readErr)
			}
			continue
		}
		at := pos + i
		pos = at + len(anchor)
		switch s.peek(pos) {
		case '"':
			record, end, err := s.recordAround(at)
			if (record != nil || err != nil) && !yield(record, err) {
				return false
			}
			pos = max(pos, end)
		case '\\':
			if !s.scanStrings(at, yield) {
				return false
			}
		}
	}
}

// recordAround reads the object whose "reason" key is at the given offset, and
// says where to search on. It gives neither a record nor an error for an
// object that is not meant as a tombstone.
func (s *Scanner) recordAround(at int) (*Record, int, error) {
	start, prefix, err := s.findOpening(at)
	end := at
	var text []byte
	if err == nil {
		text, end, err = s.readObject(start, prefix)
	}
	if err == nil && !gjson.ValidBytes(text) {
		err = ErrSyntax
	}
	if err != nil {
		// A whole record may follow a cut one on its line. But text that is broken
		// again and again is skipped, or it would be read once for each key in it.
		resume := at
		if at < s.brokenEnd {
			resume = end
		}
		s.floor, s.brokenEnd = resume, max(s.brokenEnd, end)
		if !s.meantAsTombstone(start, at, end, err) {
			return nil, resume, nil
		}
		if errors.Is(err, ErrSyntax) {
			err = syntaxError(text)
		}
		return nil, resume, &RecordError{s.lineNumber(start), err}
	}

	f := readFields(string(text))
	if !f.isTombstone() {
		return nil, end, nil
	}
	s.floor = end
	record, err := s.newRecord(&f)
	if err != nil {
		return nil, end, &RecordError{s.lineNumber(start), err}
	}
	record.Line = s.lineNumber(start)
	return record, end, nil
}

// meantAsTombstone tells a damaged tombstone from a log's other debris.
func (w *window) meantAsTombstone(start, at, end int, err error) bool {
	if errors.Is(err, errNoOpening) {
		return false
	}
	has := func(key string) bool { return bytes.Contains(w.buf[start:max(at, end)], []byte(`"`+key+`"`)) }
	value := at + len(anchor) + 1
	for value < at+64 && strings.IndexByte(`: "`, w.peek(value)) >= 0 {
		value++
	}
	valueEnd, _ := w.stringEnd(value, value+64) // the start of a long or unfinished one will do
	reason := string(w.buf[value:valueEnd])
	if isKnownReason(reason) {
		return has("pid") || has("schemaVersion") || errors.Is(err, errTooLarge) || errors.Is(err, errTooDeep)
	}
	return !slices.ContainsFunc(logKeys[:], has) &&
		(has("schemaVersion") && (reason == "timeout" || has("fingerprint")) || has("pid") && has("snippet"))
}

// scanStrings scans the strings of a JSON log line, such as Docker's or
// journalctl's, for the tombstone that a program printed.
func (s *Scanner) scanStrings(at int, yield func(*Record, error) bool) bool {
	if at < s.unescaped {
		return true
	}
	start, end := s.lineStart(at), s.lineEnd(at)
	s.unescaped = end
	line := s.buf[start:end]
	if line = line[max(bytes.IndexByte(line, '{'), 0):]; !bytes.HasPrefix(line, []byte("{")) ||
		bytes.Count(line, []byte("[")) > MaxSize/MaxDepth || !gjson.ValidBytes(line) {
		return true
	}
	// What a tombstone quotes from a command's output is no second crash.
	if f := readFields(string(line)); f.isTombstone() {
		return true
	}
	if s.inner == nil {
		s.inner = new(Scanner)
	}
	number := s.lineNumber(at)
	onThisLine := func(record *Record, err error) bool {
		if bad, ok := errors.AsType[*RecordError](err); ok {
			bad.Line = number
		} else if record != nil {
			record.Line = number
		}
		return yield(record, err)
	}
	for value := range gjson.ParseBytes(line).Values() {
		if strings.Contains(value.Str, anchor) && !s.inner.scan(strings.NewReader(value.Str), onThisLine) {
			return false
		}
	}
	return true
}
