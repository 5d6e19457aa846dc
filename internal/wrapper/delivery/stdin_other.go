//go:build !linux

package delivery

import (
	"io/fs"
	"os"
)

// isFed reports whether something may be piped into the command. CI runners give
// their commands a pipe too, but leave it empty.
func isFed(stdin fs.FileInfo) bool {
	return stdin != nil && stdin.Mode()&fs.ModeNamedPipe != 0 && os.Getenv("CI") == ""
}
