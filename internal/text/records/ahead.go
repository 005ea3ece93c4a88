package records

import (
	"io"
	"math"
	"os"
)

// Ahead returns a reader of the rest of a regular file that leaves the file's
// own position alone. It returns nil for a pipe or a terminal.
func Ahead(file *os.File) io.Reader {
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	position, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil
	}
	return io.NewSectionReader(file, position, math.MaxInt64-position)
}
