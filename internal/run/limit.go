package run

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/taskq/taskq/internal/exec/jobserver"
	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/runner"
)

// tokenPool is the jobserver through which the run shares its limit, if there is one.
type tokenPool struct {
	tokens interface {
		runner.Tokens
		Close()
	}
	// server is nil if the pool is that of a make above us, which jobs inherit.
	server   *jobserver.Server
	resizing sync.Mutex
	// joinErr is why make's pool is out of reach, and serveErr why ours could not be made.
	joinErr, serveErr error
}

// open joins make's pool if the run has no limit of its own, and otherwise
// makes one if that was asked for.
func (p *tokenPool) open(config *Config) {
	if config.LimitIsDefault && config.Remote == nil {
		client, err := jobserver.Join(os.Getenv(jobserver.Variable))
		if err == nil {
			p.tokens = client
			return
		}
		if !errors.Is(err, jobserver.ErrNoPool) {
			p.joinErr = err
		}
	}
	if config.Jobserver == "" {
		return
	}
	server, err := jobserver.Serve(config.Jobserver, config.Limit)
	if err != nil {
		p.serveErr = hint.Errorf("set TMPDIR to a plain directory that you may write to", "cannot start the jobserver: %w", err)
		return
	}
	p.tokens, p.server = server, server
}

func (p *tokenPool) isMakes() bool { return p.tokens != nil && p.server == nil }

func (p *tokenPool) close() {
	if p.tokens != nil {
		p.tokens.Close()
	}
}

// reportTokenPool tells of any error from open, which came before there was an
// output. It reports whether the run can go on.
func (s *session) reportTokenPool() bool {
	if s.tokenPool.joinErr != nil && s.config.Output.Verbose {
		s.output.Note(fmt.Sprintf("not using make's jobserver: %v", s.tokenPool.joinErr))
	}
	if s.tokenPool.serveErr != nil {
		s.fail(s.tokenPool.serveErr)
	}
	return s.tokenPool.serveErr == nil
}

// share tells a command where to get further slots. A service is not told: it
// holds no slot, and any tokens that it kept would be taken for lost.
func (p *tokenPool) share(j *job.Job, command *proc.Command, streams *proc.Streams) {
	if p.server == nil || j.Service {
		return
	}
	makeflags, _ := command.LookupEnv(jobserver.Variable)
	makeflags, streams.Extra = p.server.Share(makeflags)
	command.Env = slices.Concat(command.Env, []string{jobserver.Variable + "=" + makeflags})
}

// noteEnd is told each job's exit status, as a shell gives it.
func (p *tokenPool) noteEnd(exit int) {
	const signalled = 128
	if p.server != nil && exit > signalled {
		p.server.Suspect()
	}
}

// changeLimit raises or lowers -j, never below 1, and returns the new one. Zero
// is no limit. It may be called from any goroutine, and never waits for the output.
func (s *session) changeLimit(by int) int {
	s.tokenPool.resizing.Lock()
	defer s.tokenPool.resizing.Unlock()
	limit := s.runner.ChangeLimit(by)
	if s.tokenPool.server != nil {
		s.tokenPool.server.Resize(limit)
	}
	return limit
}

func (s *session) answerLimitSignal(by int) {
	if limit := s.changeLimit(by); limit > 0 {
		s.output.Note(fmt.Sprintf("-j is now %d", limit))
	}
}
