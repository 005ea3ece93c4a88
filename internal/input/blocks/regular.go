package blocks

import (
	"errors"
	"io"
	"os"
	"slices"
)

// section is a part of a regular file. Reading it, unlike an io.SectionReader, fails if the file ends too early.
type section struct {
	file         *os.File
	offset, size int64
}

// restOf returns what a regular file holds beyond its position. The files of
// /proc and /sys do not count, since their sizes are not those of their contents.
func restOf(file *os.File) (rest section, isRegular bool) {
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return section{}, false
	}
	position, err := file.Seek(0, io.SeekCurrent)
	if err == nil {
		_, err = file.ReadAt(make([]byte, 1), info.Size()-1)
	}
	return section{file, position, max(info.Size()-position, 0)}, err == nil
}

func (s *section) part(start, end int64) section {
	return section{s.file, s.offset + start, end - start}
}

func (s *section) Read(into []byte) (int, error) {
	if s.size == 0 {
		return 0, io.EOF
	}
	n, err := s.file.ReadAt(into[:min(int64(len(into)), s.size)], s.offset)
	*s = s.part(int64(n), s.size)
	if errors.Is(err, io.EOF) {
		err = errors.New("the file has become shorter")
	}
	return n, err
}

// WriteTo lends a pipe the file's own pages where the system can. If that stops
// early, plain copying does the rest, or meets the same error.
func (s *section) WriteTo(w io.Writer) (spliced int64, _ error) {
	if pipe, isFile := w.(*os.File); isFile {
		spliced = splice(pipe, *s)
		*s = s.part(spliced, s.size)
	}
	if s.size == 0 {
		return spliced, nil
	}
	copied, err := io.Copy(w, struct{ io.Reader }{s})
	return spliced + copied, err
}

// regular is a source of which only the ends of blocks need be read.
type regular struct {
	section
	// window is what was last read, from windowStart on.
	window      []byte
	windowStart int64
}

func (r *regular) peek(offset int64, least int) ([]byte, error) {
	const afterJump, inSequence = 4 << 10, 256 << 10
	if offset+int64(least) > r.size {
		return nil, io.EOF
	}
	size := afterJump
	if from := offset - r.windowStart; 0 <= from && from <= int64(len(r.window)) {
		if rest := r.window[from:]; len(rest) >= least {
			return rest, nil
		}
		size = inSequence
	}
	size = int(min(int64(max(size, least)), r.size-offset))
	r.window, r.windowStart = slices.Grow(r.window[:0], size)[:size], offset
	if _, err := io.ReadFull(new(r.part(offset, r.size)), r.window); err != nil {
		r.window = nil
		return nil, err
	}
	return r.window, nil
}

func (r *regular) length() int64 { return r.size }

func (r *regular) restartTimeout() {}

func (r *regular) take(start, end int64) *Block {
	return &Block{start: start, end: end, inFile: r.part(start, end)}
}
