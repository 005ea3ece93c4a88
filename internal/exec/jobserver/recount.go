package jobserver

import (
	"math"
	"time"
)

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
