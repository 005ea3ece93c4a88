package jobserver

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// MostSlots is the size of the largest pool. Any system's pipe holds that many tokens.
const MostSlots = 4096

// Style is how programs reach a pool. Neither suits all of them.
type Style string

// The styles.
const (
	// Pipe is a pair of inherited descriptors, which every make understands.
	Pipe Style = "pipe"
	// Fifo is a path, which ninja needs and make knows from version 4.4.
	Fifo Style = "fifo"
)

// Server owns a pool, and takes tokens from it as any client does.
type Server struct {
	Client
	tokens  int // that should exist
	pause   pause
	dir     string
	address string
	files   map[int]*os.File
}

// Serve makes a pool of so many slots. Close it when all its users have ended.
func Serve(style Style, slots int) (*Server, error) {
	dir, err := os.MkdirTemp("", "taskq-jobserver-")
	if err != nil {
		return nil, err
	}
	s := &Server{Client: Client{pipe: noPipe}, dir: dir}
	if err := s.open(style); err != nil {
		s.Close()
		return nil, err
	}
	s.Resize(slots)
	return s, nil
}

// open makes a named pipe for either style, since only a name lets every system
// open it once for us and once for the jobs.
func (s *Server) open(style Style) error {
	path, err := filepath.Abs(filepath.Join(s.dir, "pool"))
	if err != nil {
		return err
	}
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return fmt.Errorf("cannot make the pipe %s: %w", path, err)
	}
	s.pipe, err = openPrivately(path)
	if err != nil {
		return err
	}
	if style == Fifo {
		s.address = "fifo:" + path
		if strings.ContainsAny(path, " \t\n\\$") {
			return errors.New("programs disagree on how to read a path such as " + path)
		}
		return nil
	}
	defer os.RemoveAll(s.dir)
	s.files = map[int]*os.File{}
	read := unusedNumber(syscall.Stderr + 1)
	write := unusedNumber(read + 1)
	s.address = fmt.Sprintf("%d,%d", read, write)
	for number, mode := range map[int]int{read: syscall.O_RDONLY, write: syscall.O_WRONLY} {
		// os.OpenFile would make it non-blocking.
		fd, err := syscall.Open(path, mode|syscall.O_CLOEXEC, 0)
		if err != nil {
			return err
		}
		s.files[number] = os.NewFile(uintptr(fd), path)
	}
	return nil
}

// unusedNumber returns a descriptor's number that jobs would not otherwise get.
func unusedNumber(from int) int {
	for isInherited(from) {
		from++
	}
	return from
}

// Share returns what a program needs to use the pool: its MAKEFLAGS, given
// those that it would have had, and the files to give it, by descriptor.
func (s *Server) Share(makeflags string) (string, map[int]*os.File) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return withPool(makeflags, fmt.Sprintf("-j%d --jobserver-auth=%s", s.tokens+1, s.address)), s.files
}

// Resize changes the number of slots. Tokens that are in use go when they next
// pass through our hands.
func (s *Server) Resize(slots int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	tokens := min(slots, MostSlots) - 1
	s.settle(s.tokens + s.excess - tokens)
	s.tokens = tokens
}

// settle takes so many tokens out of circulation, or adds some if that is negative.
func (s *Server) settle(excess int) {
	s.excess = max(excess, 0)
	ours := len(s.held)
	s.takeUpTo(ours + s.excess)
	s.held = append(s.held, bytes.Repeat([]byte{'+'}, max(-excess, 0))...)
	s.keepOnly(ours)
}

// Close removes the pool.
func (s *Server) Close() {
	s.Client.Close()
	for _, file := range s.files {
		file.Close()
	}
	os.RemoveAll(s.dir)
}
