package runlog

import (
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

// MostCopied bounds the file of copies.
const MostCopied = 1 << 30

// Printed says how much an attempt wrote to stdout, and where the copy of it is.
type Printed struct {
	Size int64 `json:"size"`
	// At is the copy's offset, or -1 if there is none. CRC tells it from what may have taken its place.
	At  int64  `json:"at"`
	CRC uint32 `json:"crc"`
}

// StdoutFile is the private file beside a log that holds what its jobs printed, for a resume to print again.
type StdoutFile struct {
	path string

	mu   sync.Mutex
	file *os.File // nil until something is kept
	size int64
}

// StdoutOf touches no file.
func StdoutOf(logPath string) *StdoutFile {
	dir, name := filepath.Split(logPath)
	return &StdoutFile{path: dir + "." + name + ".stdout"}
}

// MakeRoom is for a run that does not resume. It drops the copies if they fill half the file's bound.
func (s *StdoutFile) MakeRoom() {
	if info, err := os.Lstat(s.path); err == nil && info.Size() > MostCopied/2 {
		s.Remove()
	}
}

// Remove drops all copies.
func (s *StdoutFile) Remove() { _ = os.Remove(s.path) } // There may be none.

// Keep stores the size bytes that write passes on. Without room for them, the result has no copy.
func (s *StdoutFile) Keep(size int64, write func(emit func([]byte)) error) *Printed {
	file, at := s.reserve(size)
	if file == nil {
		return &Printed{Size: size, At: -1}
	}
	printed, to := &Printed{Size: size, At: at}, io.NewOffsetWriter(file, at)
	var writeErr error
	err := write(func(data []byte) {
		if writeErr == nil {
			printed.CRC = crc32.Update(printed.CRC, crc32.IEEETable, data)
			_, writeErr = to.Write(data)
		}
	})
	if err != nil || writeErr != nil {
		printed.At = -1
	}
	return printed
}

func (s *StdoutFile) reserve(size int64) (_ *os.File, at int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		file, err := os.OpenFile(s.path, os.O_WRONLY|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
		if err != nil {
			return nil, 0
		}
		s.file = file
		s.size, _ = file.Seek(0, io.SeekEnd) // At worst older copies are overwritten, which their CRCs show.
	}
	if s.size+size > MostCopied {
		return nil, 0
	}
	s.size += size
	return s.file, s.size - size
}

// Print writes a copy to w, and fails if it is missing or damaged.
func (s *StdoutFile) Print(w io.Writer, p Printed) error {
	file, err := os.Open(s.path)
	if err != nil {
		return err
	}
	defer file.Close()
	sum := crc32.NewIEEE()
	size, err := io.Copy(io.MultiWriter(sum, w), io.NewSectionReader(file, max(p.At, 0), p.Size))
	if err == nil && (p.At < 0 || size != p.Size || sum.Sum32() != p.CRC) {
		return fmt.Errorf("%s does not hold the copy", s.path)
	}
	return err
}

// Close releases the file.
func (s *StdoutFile) Close() {
	if s.file != nil {
		s.file.Close()
	}
}
