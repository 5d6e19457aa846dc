// Package textfile reads a lesson or a draft however an editor saved it.
package textfile

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxBytes = 4 << 20

// Read returns the text of the regular file at path, in UTF-8.
func Read(path string) ([]byte, error) {
	info, err := os.Stat(path) // opening a named pipe would hang
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, &fs.PathError{Op: "read", Path: path, Err: errors.New("not a regular file")}
	case info.Size() > maxBytes:
		return nil, &fs.PathError{Op: "read", Path: path, Err: errors.New("larger than 4 MB")}
	}
	data, err := os.ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	return data, err
}
