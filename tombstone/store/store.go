// Package store keeps a user's tombstones and counts the crashes of each bug.
//
// Any number of processes may use one store at once, and any of them may be
// killed at any point. Its folder holds:
//
//	tombstones/<id>.json        the tombstones that are kept
//	bugs/<fingerprint>.summary  a bug's count and its list of kept crashes
//	bugs/<fingerprint>.shared   the other summaries that count crashes for it
//	ledger                      the format's version and the store's size
//	lock, tmp/                  for writers
//
// Counts stay exact by one rule: a tombstone is published before its bug's
// summary lists it, and deleted before the summary drops it. So a file that no
// summary lists has not been counted, whether its writer was killed or a person
// copied it in, and whoever notices it counts it.
//
// Every later release opens a store that an earlier one wrote.
package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/fatal-guard/fatal-guard/internal/base/atomicfile"
	"github.com/fatal-guard/fatal-guard/internal/base/userfs"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

const (
	formatVersion = 2
	tombstoneExt  = ".json"
	summaryExt    = ".summary"
)

// Errors that callers can test for with [errors.Is].
var (
	ErrNotFound    = errors.New("no such tombstone")
	ErrAmbiguous   = errors.New("ambiguous prefix")
	ErrNewerFormat = errors.New("written by a newer fatal-guard; upgrade to use it")
)

// Store is a folder of tombstones.
type Store struct {
	dir       string
	retention Retention
}

// DefaultDir returns FATAL_GUARD_DIR, else fatal-guard in XDG_STATE_HOME, else
// the platform's usual place for a program's state.
func DefaultDir() (string, error) {
	if dir := os.Getenv("FATAL_GUARD_DIR"); dir != "" {
		return dir, nil
	}
	// The XDG specification says to ignore a relative path.
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "fatal-guard"), nil
	}
	base, below := os.UserHomeDir, ".local/state"
	switch runtime.GOOS {
	case "darwin":
		below = "Library/Application Support"
	case "windows":
		base, below = os.UserCacheDir, "" // %LocalAppData%
	}
	dir, err := base()
	if err != nil {
		return "", fmt.Errorf("%w; set FATAL_GUARD_DIR to a folder for tombstones", err)
	}
	return filepath.Join(dir, below, "fatal-guard"), nil
}

// Open returns the store in dir. The folder is made by the first [Store.Add].
func Open(dir string) *Store {
	return &Store{dir: dir, retention: DefaultRetention()}
}

// Dir returns the store's folder.
func (s *Store) Dir() string { return s.dir }

// TombstoneDir returns the flat folder in which each tombstone appears, whole,
// as <id>.json.
func (s *Store) TombstoneDir() string { return filepath.Join(s.dir, "tombstones") }

func (s *Store) summaryDir() string { return filepath.Join(s.dir, "bugs") }
func (s *Store) stagingDir() string { return filepath.Join(s.dir, "tmp") }

// Add stores a tombstone, counts it for each of its bugs, applies the retention
// and returns its main bug.
// Adding a tombstone that is still kept changes nothing. The time it takes does
// not depend on the store's size, except to recover from a killed writer and
// to make room at the size cap.
//
// If the tombstone was stored, the Bug's Count is above zero even when there is
// an error.
func (s *Store) Add(t *tombstone.Tombstone) (Bug, error) {
	if !isPlainName(t.ID) {
		return Bug{}, fmt.Errorf("tombstone id %q cannot name a file", t.ID)
	}
	data := t.JSON()
	if err := s.makeFolders(); err != nil {
		return Bug{}, err
	}
	ledger, err := s.lock()
	if err != nil {
		return s.addUncounted(t, data, err)
	}
	defer ledger.unlock()

	sum, err := s.summaryFor(bugKey(t.Bugs()[0]), ledger)
	if err != nil {
		return s.addUncounted(t, data, err)
	}
	if sum.index(t.ID) >= 0 {
		return s.whole(sum), ledger.settle()
	}
	crash, err := s.publish(t, data)
	if err != nil {
		_ = ledger.settle() // nothing changed; if this fails too, the next writer recounts
		return Bug{}, err
	}
	before := sum.diskUse()
	sum.count(crash)
	removeErr := s.remove(sum, sum.beyond(s.retention.Latest, t.ID))
	if err := s.save(sum); err != nil {
		return s.whole(sum), err
	}
	ledger.bytes += sum.diskUse() - before
	if ledger.bytes > s.retention.MaxBytes {
		// Freeing a quarter keeps the next crashes from paying for this again.
		room := s.retention
		room.MaxBytes -= room.MaxBytes / 4
		if _, err := s.prune(ledger, room, t.ID); err != nil {
			return s.whole(sum), err
		}
	}
	return s.whole(sum), errors.Join(removeErr, ledger.settle())
}

// summaryFor returns a bug's summary for a writer, first repairing the store if
// the last writer did not finish or the summary is damaged.
func (s *Store) summaryFor(key string, ledger *ledger) (*summary, error) {
	sum, err := s.load(key)
	if errors.Is(err, ErrNewerFormat) || err == nil && ledger.trusted {
		return sum, err
	}
	// A file that cannot be deleted is no reason to leave this crash uncounted.
	if _, err := s.prune(ledger, s.retention, ""); errors.Is(err, ErrNewerFormat) {
		return nil, err
	}
	return s.load(key)
}

// addUncounted stores a tombstone that cannot be counted now, for the given
// reason, and has the next writer count it.
func (s *Store) addUncounted(t *tombstone.Tombstone, data []byte, reason error) (Bug, error) {
	crash, err := s.publish(t, data)
	if err != nil {
		return Bug{}, err
	}
	if !errors.Is(reason, ErrNewerFormat) {
		os.Remove(s.ledgerPath())
	}
	sum, err := s.load(bugKey(t.Bugs()[0]))
	if err != nil {
		sum = newSummary(bugKey(t.Bugs()[0]))
	}
	sum.count(crash)
	if errors.Is(reason, errBusy) {
		reason = nil // nothing is lost or wrong
	}
	return s.whole(sum), reason
}

func (s *Store) publish(t *tombstone.Tombstone, data []byte) (entry, error) {
	path := filepath.Join(s.TombstoneDir(), t.ID+tombstoneExt)
	if err := atomicfile.WriteVia(s.stagingDir(), path, data); err != nil {
		return entry{}, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return entry{}, err
	}
	return newEntry(t, info), nil
}

func (s *Store) makeFolders() error {
	for _, dir := range []string{s.TombstoneDir(), s.summaryDir(), s.stagingDir()} {
		if err := userfs.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	return nil
}

// Bug returns what has been counted of a tombstone's bug, without looking at
// the rest of the store. The Count is zero for a bug that was never seen.
func (s *Store) Bug(t *tombstone.Tombstone) (Bug, error) {
	sum, err := s.load(bugKey(t.Bugs()[0]))
	if err != nil {
		return Bug{}, err
	}
	if at := sum.index(t.ID); at >= 0 && sum.Entries[at].Moved {
		if sum, err = s.load(sum.Entries[at].Also[0]); err != nil {
			return Bug{}, err
		}
	}
	return s.whole(sum), nil
}

// Counts returns how many crashes have shown each of a run's bugs, or zero where
// that cannot be read. The bugs of one run share summaries, and it reads each once.
func (s *Store) Counts(bugs []tombstone.Bug) []int {
	loaded := map[string]*summary{}
	load := func(key string) (sum *summary, err error) {
		if loaded[key] == nil {
			loaded[key], err = s.load(key)
		}
		return loaded[key], err
	}
	counts := make([]int, len(bugs))
	for i, bug := range bugs {
		if sum, err := load(bugKey(bug)); err == nil {
			counts[i] = s.wholeFrom(sum, load).Count
		}
	}
	return counts
}

// Get returns the tombstone stored under exactly this id, or [ErrNotFound].
// Unlike [Store.Find], it opens one file whether or not it finds it.
func (s *Store) Get(id string) (*tombstone.Tombstone, error) {
	if isPlainName(id) {
		t, err := s.read(id + tombstoneExt)
		if !errors.Is(err, fs.ErrNotExist) {
			return t, err
		}
	}
	return nil, fmt.Errorf("%w: %q", ErrNotFound, id)
}

// maxFileSize is far above any tombstone that the wrapper writes.
const maxFileSize = 64 << 20

// read decodes a file in the tombstone folder. Errors are [*fs.PathError].
func (s *Store) read(name string) (*tombstone.Tombstone, error) {
	path := filepath.Join(s.TombstoneDir(), name)
	data, err := readRegular(path)
	if err != nil {
		return nil, err
	}
	t, err := tombstone.Decode(data)
	if err == nil && !isPlainName(t.ID) {
		err = errors.New("the tombstone has no usable id")
	}
	if err != nil {
		return nil, unreadable(path, err)
	}
	return t, nil
}

// readRegular reads a file that cannot block its reader or exhaust its memory.
func readRegular(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, unreadable(path, errors.New("not a regular file"))
	case info.Size() > maxFileSize:
		return nil, unreadable(path, fmt.Errorf("larger than %d MB", maxFileSize>>20))
	}
	return robustio.ReadFile(path)
}

func unreadable(path string, cause error) error {
	return &fs.PathError{Op: "read", Path: path, Err: cause}
}

// isPlainName reports whether text from a tombstone is safe as a file's name.
func isPlainName(name string) bool {
	if name == "" || len(name) > 128 || name[0] == '.' {
		return false
	}
	return !strings.ContainsFunc(name, func(r rune) bool {
		return (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && r != '-' && r != '_' && r != '.'
	})
}
