// Package procfs reads the kernel's small text files, in /proc and in cgroups,
// without making garbage.
package procfs

import "bytes"

// Number returns the decimal number that text starts with, or 0.
func Number(text []byte) (n int64) {
	for _, c := range text {
		if c < '0' || c > '9' {
			break
		}
		n = n*10 + int64(c-'0')
	}
	return n
}

// Value returns what follows key and white space on the line that starts so.
func Value(text []byte, key string) (value []byte, found bool) {
	for line := range bytes.Lines(text) {
		if len(line) > len(key) && string(line[:len(key)]) == key && (line[len(key)] == ' ' || line[len(key)] == '\t') {
			return bytes.TrimSpace(line[len(key):]), true
		}
	}
	return nil, false
}

// Count is Value for a number.
func Count(text []byte, key string) (n int64, found bool) {
	value, found := Value(text, key)
	return Number(value), found
}
