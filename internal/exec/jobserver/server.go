package jobserver

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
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
	const first = 10 // Scripts take the numbers up to 9 for themselves.
	read := unusedNumber(first)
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
	pool := fmt.Sprintf("-j%d --jobserver-auth=%s", s.tokens+1, s.address)
	if s.files != nil { // Before 4.2, make has another name for the option, and leaves the pool if -j has a number.
		pool = fmt.Sprintf("-j --jobserver-fds=%[1]s --jobserver-auth=%[1]s", s.address)
	}
	return withPool(makeflags, pool), s.files
}

// Resize changes the number of slots. Tokens that are in use go when we next
// read them from the pipe.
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

// A token that was lost with a killed job looks like one in use, except when no
// job is running. A busy run never reaches that point by itself, so the server
// pauses new starts for it. Running jobs may outlast a pause. The next is then
// twice as long, and comes late enough that pauses take a small share of the time.
const (
	firstPause   = time.Second
	runsPerPause = 8
)

// pause is a time in which the server hands no token to its own run.
type pause struct {
	begins time.Time // zero if no token is thought to be lost
	length time.Duration
	timer  *time.Timer
}

// Suspect says that a job was killed, and may have taken tokens with it.
func (s *Server) Suspect() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pause.begins.IsZero() && s.missing() > 0 {
		s.pause.begins, s.pause.length = time.Now(), firstPause
	}
}

// Hold is as Client.Hold, but comes up short during a pause.
func (s *Server) Hold(n int, again func()) int {
	held := s.Client.Hold(n, again)
	s.mu.Lock()
	defer s.mu.Unlock()
	p := &s.pause
	if p.begins.IsZero() || n == 0 || time.Now().Before(p.begins) {
		return held
	}
	left := p.length - time.Since(p.begins)
	switch {
	case s.missing() <= 0:
		p.begins = time.Time{}
	case left <= 0:
		p.length *= 2
		p.begins = time.Now().Add(runsPerPause * p.length)
	default:
		if p.timer != nil {
			p.timer.Stop()
		}
		p.timer = time.AfterFunc(left, again)
		return min(held, n-1)
	}
	return held
}

// Idle says that no job is running, so that any token which is neither ours nor
// in the pipe is lost. It replaces those.
func (s *Server) Idle() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pause.begins = time.Time{}
	ours := len(s.held)
	s.takeUpTo(math.MaxInt)
	s.held = s.held[:ours]
	s.settle(ours - s.tokens)
}

// missing counts the tokens that are neither ours nor in the pipe.
func (s *Server) missing() int {
	ours := len(s.held)
	defer s.keepOnly(ours)
	s.takeUpTo(math.MaxInt)
	return s.tokens + s.excess - len(s.held)
}
