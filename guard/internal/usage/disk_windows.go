package usage

import (
	"path/filepath"

	"golang.org/x/sys/windows"
)

// diskAt returns the volume that holds path.
func diskAt(path string) (d disk, ok bool) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return d, false
	}
	d.id = filepath.VolumeName(path)
	err = windows.GetDiskFreeSpaceEx(name, &d.free, &d.size, nil)
	return d, err == nil
}

// diskOf finds nothing: Windows does not number its streams.
func diskOf(int) (disk, bool) { return disk{}, false }
