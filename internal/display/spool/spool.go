// Package spool holds bytes until they can be written: a little in memory, and the
// rest in temporary files. It knows nothing of what the bytes are.
package spool

import (
	"os"
	"sync"
	"syscall"
)

const (
	pageSize = 64 << 10
	// mostPages is how much of a spool goes in the shared file before it asks for one of its own.
	mostPages = 64
	// Such files take descriptors from the jobs, so there are few, and under a low limit none.
	mostOwnFiles, ampleDescriptors = 8, 4096
)

// Store is the disk space of many spools. They share one file, whose pages are
// reused, so it takes one descriptor and grows only with what waits at one time.
// The zero value is ready for use, from any goroutine.
type Store struct {
	mu       sync.Mutex
	file     *os.File // nil until first needed
	size     int64
	free     []int64 // offsets of pages
	ownFiles int
}

// New returns an empty spool.
func (s *Store) New() Spool { return Spool{store: s} }

// Close releases the shared file.
func (s *Store) Close() {
	if s.file != nil {
		s.file.Close()
	}
}

func (s *Store) allocate() (offset int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		if s.file, err = createUnlinked(); err != nil {
			return 0, err
		}
	}
	if last := len(s.free) - 1; last >= 0 {
		offset, s.free = s.free[last], s.free[:last]
		return offset, nil
	}
	s.size += pageSize
	return s.size - pageSize, nil
}

// openOwnFile returns nil if the spool has to stay in the shared file.
func (s *Store) openOwnFile() *os.File {
	s.mu.Lock()
	defer s.mu.Unlock()
	var limit syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // An unknown limit counts as low.
	if s.ownFiles == mostOwnFiles || limit.Cur < ampleDescriptors {
		return nil
	}
	file, err := createUnlinked()
	if err == nil {
		s.ownFiles++
	}
	return file
}

func (s *Store) release(pages []page, own *os.File) {
	s.mu.Lock()
	for _, p := range pages {
		s.free = append(s.free, p.offset)
	}
	if own != nil {
		s.ownFiles--
		defer own.Close() // Freeing a large file is slow, so this follows Unlock.
	}
	s.mu.Unlock()
}

func createUnlinked() (*os.File, error) {
	file, err := os.CreateTemp("", "taskq-output-")
	if err == nil {
		_ = os.Remove(file.Name()) // At worst it stays behind.
	}
	return file, err
}

// Spool is one stream's waiting bytes: its pages, then its own file, then its memory.
type Spool struct {
	store *Store
	pages []page
	// own is never overwritten, unlike a page, so it can be spliced: a pipe refers
	// to the file's memory until its reader gets that far.
	own     *os.File
	ownSize int64
	memory  []byte
}

type page struct {
	offset int64
	length int
}

// Empty reports whether nothing waits.
func (s *Spool) Empty() bool { return len(s.pages) == 0 && len(s.memory) == 0 }

// Memory returns how many bytes of memory the spool takes.
func (s *Spool) Memory() int { return cap(s.memory) }

// Add keeps all of data, in memory if it reports an error.
func (s *Spool) Add(data []byte) (err error) {
	if len(s.memory)+len(data) >= pageSize {
		if err = s.flush(); err == nil {
			data, err = s.save(data, pageSize/2)
		}
	}
	s.memory = append(s.memory, data...)
	return err
}

// Write is Add for a caller that cannot act on a disk's failure.
func (s *Spool) Write(data []byte) (int, error) {
	_ = s.Add(data)
	return len(data), nil
}

// Evict moves everything to disk, and frees the memory.
func (s *Spool) Evict() error {
	err := s.flush()
	if err == nil {
		s.memory = nil
	}
	return err
}

func (s *Spool) flush() error {
	rest, err := s.save(s.memory, 1)
	if len(rest) < len(s.memory) {
		s.memory = append(s.memory[:0], rest...)
	}
	return err
}

// save writes the start of data to disk until fewer than least bytes are left, and returns those.
func (s *Spool) save(data []byte, least int) (rest []byte, err error) {
	for len(data) >= least {
		if s.own == nil && len(s.pages) >= mostPages {
			s.own = s.store.openOwnFile()
		}
		if s.own != nil {
			if _, err := s.own.WriteAt(data, s.ownSize); err != nil {
				return data, err
			}
			s.ownSize += int64(len(data))
			return nil, nil
		}
		p := page{length: min(len(data), pageSize)}
		if p.offset, err = s.store.allocate(); err == nil {
			_, err = s.store.file.WriteAt(data[:p.length], p.offset)
		}
		if err != nil {
			return data, err
		}
		s.pages, data = append(s.pages, p), data[p.length:]
	}
	return data, nil
}

// Splice passes on a part of a file without reading it, and returns how much of it.
type Splice func(file *os.File, offset, length int64) (passed int64)

// Drain passes everything to emit, and leaves the spool empty. If splice is set, it
// takes turns with emit in the middle of a large spool. So emit still sees the first
// and the last byte, and is the one to deal with a reader that is slow or gone.
func (s *Spool) Drain(emit func([]byte), splice Splice) error {
	defer s.Discard()
	var buffer []byte
	if len(s.pages) > 0 {
		buffer = make([]byte, pageSize)
	}
	for _, p := range s.pages {
		if _, err := s.store.file.ReadAt(buffer[:p.length], p.offset); err != nil {
			return err
		}
		emit(buffer[:p.length])
	}
	for offset := int64(0); offset < s.ownSize; offset += pageSize {
		if splice != nil {
			offset += splice(s.own, offset, s.ownSize-offset-1)
		}
		text := buffer[:min(pageSize, s.ownSize-offset)]
		if _, err := s.own.ReadAt(text, offset); err != nil {
			return err
		}
		emit(text)
	}
	if len(s.memory) > 0 {
		emit(s.memory)
	}
	return nil
}

// Discard leaves the spool empty.
func (s *Spool) Discard() {
	if len(s.pages) > 0 {
		s.store.release(s.pages, s.own)
	}
	*s = Spool{store: s.store}
}
