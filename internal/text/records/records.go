// Package records reads input as text, and cuts it into lines or NUL-ended
// items as it arrives. It knows nothing of what they mean.
package records

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Longest is the most that a record may hold, not counting its ending.
const Longest = 1 << 20

// ErrTooLong is returned for a record of more than Longest bytes.
var ErrTooLong = errors.New("this line is longer than the limit of 1 MiB")

// Text returns r as UTF-8 if it begins with a byte order mark, else unchanged.
// To tell, it waits for the first three bytes.
func Text(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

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

// Reader reads records. Unlike bufio.Scanner, it never passes off what came
// before a read error as a last record: half a command must not run.
type Reader struct {
	// Number counts the calls of Next.
	Number int
	in     *bufio.Reader
	end    byte
}

// NewReader returns a Reader of records that each finish with the byte end.
func NewReader(r io.Reader, end byte) *Reader {
	return &Reader{in: bufio.NewReader(r), end: end}
}

// Next returns a record with its ending, which the last one may lack, and
// after that io.EOF. The bytes are valid until the next call.
func (r *Reader) Next() ([]byte, error) {
	r.Number++
	record, err := r.in.ReadSlice(r.end)
	var start []byte
	for errors.Is(err, bufio.ErrBufferFull) {
		start = append(start, record...)
		if len(start) > Longest+len("\r") {
			return nil, ErrTooLong
		}
		record, err = r.in.ReadSlice(r.end)
	}
	if start != nil {
		record = append(start, record...)
		if len(bytes.TrimSuffix(bytes.TrimSuffix(record, []byte{r.end}), []byte("\r"))) > Longest {
			return nil, ErrTooLong
		}
	}
	if err == nil || errors.Is(err, io.EOF) && len(record) > 0 {
		return record, nil
	}
	if errors.Is(err, io.EOF) {
		r.Number-- // The end is no record.
	}
	return nil, err
}
