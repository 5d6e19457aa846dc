package runlog

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"syscall"

	"github.com/fatal-guard/fatal-guard/internal/base/digest"
	"github.com/fatal-guard/fatal-guard/internal/base/userfs"
)

// key is the log's secret, or "" if it has none.
type key string

const keySize = 32

// digest returns 16 hex digits that mean nothing without the key.
func (k key) digest(text string) string { return digest.Hex(string(k)+text, 16) }

func (l *Log) keyPath() string { return filepath.Join(l.dir, "key") }

func (l *Log) readKey() key {
	if text := readSmall(l.keyPath(), keySize); len(text) == keySize {
		return key(text)
	}
	return ""
}

// loadKey returns the log's key, making it if there is none.
func (l *Log) loadKey() key {
	if k := l.readKey(); k != "" {
		return k
	}
	if userfs.MkdirAll(filepath.Join(l.dir, "passes"), 0o700) != nil {
		return ""
	}
	// Wrappers that make one at once each append their own, and all use the first.
	file, err := userfs.OpenFile(l.keyPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return ""
	}
	defer file.Close()
	random := make([]byte, keySize)
	_, _ = rand.Read(random) // it never fails
	_, _ = file.Write(random)
	return l.readKey()
}
