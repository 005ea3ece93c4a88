package display

import (
	"os"
	"sync"
	"sync/atomic"
)

const pageSize = 64 << 10

// spillFile holds the waiting output of all jobs in pages that are used again,
// so that it takes one descriptor and grows only with what waits at one time.
type spillFile struct {
	mu   sync.Mutex
	file *os.File // nil until first needed
	size int64
	free []int64
	// annexes counts those that are open.
	annexes atomic.Int32
}

type page struct {
	offset int64
	length int
}

func (f *spillFile) store(data []byte) (page, error) {
	offset, err := f.allocate()
	if err == nil {
		_, err = f.file.WriteAt(data, offset)
	}
	return page{offset, len(data)}, err
}

func (f *spillFile) allocate() (offset int64, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.file == nil {
		f.file, err = createNameless()
		if err != nil {
			return 0, err
		}
	}
	if last := len(f.free) - 1; last >= 0 {
		offset, f.free = f.free[last], f.free[:last]
		return offset, nil
	}
	f.size += pageSize
	return f.size - pageSize, nil
}

func createNameless() (*os.File, error) {
	file, err := os.CreateTemp("", "taskq-output-")
	if err == nil {
		_ = os.Remove(file.Name()) // At worst it stays behind.
	}
	return file, err
}

func (f *spillFile) release(pages []page) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, p := range pages {
		f.free = append(f.free, p.offset)
	}
}

// spool is one stream's waiting output: its pages, any annex, and then what is in memory.
type spool struct {
	pages  []page
	annex  annex
	memory []byte
}

func (s *spool) empty() bool { return len(s.pages) == 0 && len(s.memory) == 0 }

// add keeps all of data, in memory if it reports an error.
func (s *spool) add(data []byte, file *spillFile) error {
	if len(s.memory)+len(data) < pageSize {
		s.memory = append(s.memory, data...)
		return nil
	}
	err := s.spill(file)
	if err == nil {
		data, err = s.storePages(data, pageSize/2, file)
	}
	s.memory = append(s.memory, data...)
	return err
}

// spill moves memory to disk. After an error, that may be more than a page.
func (s *spool) spill(file *spillFile) error {
	rest, err := s.storePages(s.memory, 1, file)
	if len(rest) < len(s.memory) {
		s.memory = append(s.memory[:0], rest...)
	}
	return err
}

// storePages stores the start of data until fewer than least bytes are left, and returns those.
func (s *spool) storePages(data []byte, least int, file *spillFile) (rest []byte, err error) {
	for len(data) >= least {
		if s.annex.file == nil && len(s.pages) >= pagesBeforeAnnex {
			s.annex = file.openAnnex()
		}
		if s.annex.file != nil {
			if err := s.annex.store(data); err != nil {
				return data, err
			}
			return nil, nil
		}
		p, err := file.store(data[:min(len(data), pageSize)])
		if err != nil {
			return data, err
		}
		s.pages, data = append(s.pages, p), data[p.length:]
	}
	return data, nil
}

// drain passes everything to emit or, if it is set, to direct. It leaves the spool empty.
func (s *spool) drain(file *spillFile, emit func([]byte), direct shortcut) error {
	defer s.discard(file)
	if len(s.pages) > 0 {
		buffer := make([]byte, pageSize)
		for _, p := range s.pages {
			if _, err := file.file.ReadAt(buffer[:p.length], p.offset); err != nil {
				return err
			}
			emit(buffer[:p.length])
		}
		if err := s.annex.drain(buffer, emit, direct); err != nil {
			return err
		}
	}
	if len(s.memory) > 0 {
		emit(s.memory)
	}
	return nil
}

func (s *spool) discard(file *spillFile) {
	file.release(s.pages)
	file.closeAnnex(s.annex)
	*s = spool{}
}
