package job

import (
	"os"
	"strconv"
)

// reopenForReading works also when the file was opened for writing only.
func reopenForReading(file *os.File) (*os.File, error) {
	return os.Open("/proc/self/fd/" + strconv.Itoa(int(file.Fd())))
}
