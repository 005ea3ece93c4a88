package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/taskq/taskq/internal/exec/jobserver"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/runner"
)

// tokenPool is the jobserver through which the run shares its limit, if there is one.
type tokenPool struct {
	run *run
	// client is the pool of a make above us, which jobs inherit. server is one of our own.
	client *jobserver.Client
	server *jobserver.Server
	// joinErr is why make's pool is out of reach, and serveErr why ours could not be made.
	joinErr, serveErr error
}

// openTokenPool joins make's pool if the run has no limit of its own, and otherwise
// makes one if that was asked for.
func openTokenPool(r *run) *tokenPool {
	p := &tokenPool{run: r}
	if r.LimitIsDefault && r.isLocal() {
		p.client, p.joinErr = jobserver.Join(os.Getenv(jobserver.Variable))
	}
	if p.client == nil && r.Jobserver != "" {
		p.server, p.serveErr = jobserver.Serve(r.Jobserver, r.Limit)
	}
	return p
}

func (p *tokenPool) configure(rules *runner.Options[job.Entry]) {
	if p.client != nil {
		rules.Tokens, rules.Limit = p.client, 0
	} else if p.server != nil {
		rules.Tokens = p.server
	}
}

// check tells of any error from opening, which came before there was an output.
func (p *tokenPool) check() error {
	if p.joinErr != nil && !errors.Is(p.joinErr, jobserver.ErrNoPool) && p.run.Output.Verbose {
		p.run.output.Note(fmt.Sprintf("not using make's jobserver: %v", p.joinErr))
	}
	if p.serveErr != nil {
		return hint.Errorf("set TMPDIR to a plain directory that you may write to",
			"cannot start the jobserver: %w", p.serveErr)
	}
	return nil
}

func (p *tokenPool) close() {
	if p.client != nil {
		p.client.Close()
	} else if p.server != nil {
		p.server.Close()
	}
}

// stage tells a command where to get further slots. A service is not told: it
// holds no slot, and any tokens that it kept would be taken for lost.
func (p *tokenPool) stage() Stage {
	if p.server == nil {
		return Stage{}
	}
	return Stage{func(j *job.Job) bool { return !j.Service }, func(ctx context.Context, a *Attempt) runner.Result {
		makeflags, _ := a.Command.LookupEnv(jobserver.Variable)
		makeflags, a.Streams.Extra = p.server.Share(makeflags)
		a.Command.Env = append(slices.Clip(a.Command.Env), jobserver.Variable+"="+makeflags)
		result := a.Next(ctx)
		if signalled := 128; result.Exit > signalled {
			p.server.Suspect()
		}
		return result
	}}
}
