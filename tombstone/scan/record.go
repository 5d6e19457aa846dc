package scan

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// Record is a tombstone that was found. Only the fields needed to count it are decoded.
// Like all that comes from a file, its text is not to be trusted.
type Record struct {
	Line        int    // where it starts, from 1
	ID          string // for another producer's, a digest of its content
	Fingerprint string
	Time        time.Time
	Cwd         string // empty unless this is a full tombstone of ours
	Foreign     bool   // written by another producer
	Size        int    // in bytes

	raw       string
	described func() *tombstone.Tombstone // shared with other records of the same crash text
}

// Tombstone reads the whole record. Another producer's is redacted, diagnosed
// and fingerprinted as ours are; its ExitCode is 0 if it gives none.
func (r *Record) Tombstone() *tombstone.Tombstone {
	if !r.Foreign {
		if t, err := tombstone.Decode([]byte(r.raw)); err == nil {
			return t
		}
	}
	// One of ours fails to decode if a tool changed a field's type, for example
	// by writing every number as a string.
	f := readFields(r.raw)
	var t tombstone.Tombstone
	if r.Foreign {
		t = *r.described()
	} else {
		get := func(key string) string { return gjson.Get(r.raw, key).String() }
		t = tombstone.Tombstone{
			Reason: text(f.reason), Cause: tombstone.Cause(text(f.cause)), ExitCode: int(number(f.exitCode)),
			Signal: tombstone.Signal(text(f.signal)), ErrorName: text(f.errorName), Message: text(f.message),
			Snippet: text(f.snippet), StackSnippet: text(f.stackSnippet), Cwd: r.Cwd,
			Location: get("location"), Runtime: get("runtime"), Command: get("command"),
		}
	}
	t.SchemaVersion, t.ID, t.Fingerprint, t.Timestamp = tombstone.SchemaVersion, r.ID, r.Fingerprint, r.Time
	t.PID, t.ElapsedS, t.PeakRSSMB = int(number(f.pid)), number(f.elapsed), number(f.rss)
	t.Host, t.NodeID = text(f.host), text(f.nodeID)
	return &t
}

// fields holds a record's top-level values as they are written, "" for absent or null.
type fields struct {
	raw string

	version, id, fingerprint, cause, cwd      string
	reason, timestamp, pid, exitCode, signal  string
	errorName, message, snippet, stackSnippet string
	host, nodeID, elapsed, rss                string

	hasLogKey, hasOtherKey bool
}

// logKeys are what logging libraries write and no producer of tombstones does.
var logKeys = [...]string{"level", "msg", "severity", "levelname", "logger", "log.level", "lvl", "event"}

func readFields(object string) fields {
	f := fields{raw: object}
	gjson.Parse(object).ForEachRaw(func(key, value string) bool {
		if slot := f.slot(key); slot == nil {
			f.hasOtherKey = true
			f.hasLogKey = f.hasLogKey || slices.Contains(logKeys[:], key)
		} else if value != "null" && *slot == "" {
			*slot = value
		}
		return true
	})
	return f
}

func (f *fields) slot(key string) *string {
	switch key {
	case "schemaVersion":
		return &f.version
	case "id":
		return &f.id
	case "fingerprint":
		return &f.fingerprint
	case "cause":
		return &f.cause
	case "cwd":
		return &f.cwd
	case "reason":
		return &f.reason
	case "timestamp":
		return &f.timestamp
	case "pid":
		return &f.pid
	case "exit_code", "exitCode":
		return &f.exitCode
	case "signal":
		return &f.signal
	case "errorName":
		return &f.errorName
	case "message":
		return &f.message
	case "snippet", "stderrSnippet":
		return &f.snippet
	case "stackSnippet":
		return &f.stackSnippet
	case "host":
		return &f.host
	case "node_id":
		return &f.nodeID
	case "elapsed_s", "uptimeSec":
		return &f.elapsed
	case "peak_rss_mb", "rssMB":
		return &f.rss
	}
	return nil
}

// text decodes a JSON value as a string, with a space for each no-break space
// that a copy from a web page brings.
func text(raw string) string {
	if len(raw) >= 2 && raw[0] == '"' && !strings.Contains(raw, `\`) { // most are, and gjson is slower
		raw = raw[1 : len(raw)-1]
	} else if strings.Trim(raw, "0123456789") != "" {
		raw = gjson.Parse(raw).String()
	}
	return strings.ReplaceAll(raw, "\u00a0", " ")
}

// number also reads one in a string. Anything else is 0.
func number(raw string) float64 {
	if raw == "" { // absent, which is common, and an error costs an allocation
		return 0
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(text(raw)), 64)
	if err != nil || math.IsNaN(n) || math.Abs(n) > 1e18 {
		return 0
	}
	return n
}

// readReason returns a reason of upstream's in lower case, however it was
// typed, and any other as it is.
func readReason(raw string) string {
	reason := text(raw)
	if isKnownReason(reason) {
		return reason
	}
	reason = plaintext.OneLine(reason)
	if plain := strings.TrimSuffix(strings.ToLower(reason), "."); isKnownReason(plain) || plain == "timeout" {
		return plain
	}
	return reason
}

// isKnownReason reports whether a reason is one that only tombstones give.
func isKnownReason(reason string) bool {
	switch reason {
	case "process_crash", "uncaught_exception", "unhandled_rejection", "exit_code", "normal exit":
		return true
	}
	return strings.HasPrefix(reason, "killed_by_") || strings.HasPrefix(reason, "exit code ") ||
		strings.HasPrefix(reason, "signal ") && strings.Contains(strings.ToLower(reason), "(sig")
}

// isTombstone tells a tombstone, whole or not, from an application's records,
// which may well have a pid, a timestamp and a reason too.
func (f *fields) isTombstone() bool {
	known := isKnownReason(readReason(f.reason))
	hasCrashText := f.snippet != "" || f.stackSnippet != ""
	switch {
	case f.reason == "":
		return false
	case f.hasLogKey || f.pid == "" || f.timestamp == "":
		return known && (f.version != "" || hasCrashText)
	}
	return known || hasCrashText || !f.hasOtherKey && (f.message == "" || f.version != "" || f.exitCode != "")
}

func (f *fields) checkRequired() error {
	var missing []string
	for _, field := range [][2]string{{"pid", f.pid}, {"timestamp", f.timestamp}, {"reason", f.reason}} {
		if field[1] == "" {
			missing = append(missing, `"`+field[0]+`"`)
		}
	}
	if missing != nil {
		return errors.New("it has no " + strings.Join(missing, " and no "))
	}
	return nil
}

// lastForeignVersion is upstream's draft of a second schema.
const lastForeignVersion = 2

func newRecord(f *fields, known *diagnoses) (*Record, error) {
	r := &Record{ID: text(f.id), Fingerprint: text(f.fingerprint), Size: len(f.raw), raw: f.raw}
	r.Foreign = r.ID == "" || r.Fingerprint == "" || f.cause == ""
	if v := number(f.version); v > lastForeignVersion || v > tombstone.SchemaVersion && !r.Foreign {
		return nil, fmt.Errorf("schemaVersion %v is newer than this release reads; upgrade to convert it", v)
	}
	if err := f.checkRequired(); err != nil {
		return nil, err
	}
	if pid, err := strconv.ParseFloat(strings.TrimSpace(text(f.pid)), 64); err != nil || pid < 0 || pid != math.Trunc(pid) {
		return nil, fmt.Errorf("the pid %s is not a process's number", excerpt(f.pid))
	}
	var ok bool
	r.Time, ok = parseTime(f.timestamp)
	if !ok {
		return nil, fmt.Errorf("the timestamp %s is not like 2027-01-02T07:05:43Z", excerpt(f.timestamp))
	}
	if r.Foreign {
		return r, r.describe(f, known)
	}
	// A repeat is kept by its id alone, which must not hold on to the whole record.
	r.ID, r.Cwd = strings.Clone(r.ID), text(f.cwd)
	return r, nil
}

func excerpt(raw string) string { return plaintext.Head(plaintext.OneLine(raw), 40) }

// parseTime reads ISO 8601, in UTC if it names no zone, or the time since 1970
// in seconds or a smaller unit.
func parseTime(raw string) (time.Time, bool) {
	value := strings.Replace(strings.ToUpper(strings.TrimSpace(text(raw))), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07"} {
		if t, err := time.Parse(layout, value); err == nil {
			return t.UTC(), t.UTC().Year() <= 9999 && t.Year() >= 1970
		}
	}
	const year2001, year5138 = 1e9, 1e11
	seconds, err := strconv.ParseFloat(value, 64)
	for seconds >= year5138 && !math.IsInf(seconds, 0) {
		seconds /= 1000
	}
	ok := err == nil && seconds >= year2001 && seconds < year5138
	return time.UnixMilli(int64(math.Round(seconds * 1000))).UTC(), ok
}
