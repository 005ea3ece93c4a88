package run

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/run/cache"
)

const (
	// lookAhead is how many waiting jobs are looked up at a time.
	lookAhead = 32
	// missLife is how long a miss counts. After that, another machine may well have stored the result.
	missLife = 10 * time.Second
)

// prefetcher brings the results of waiting jobs from the shared cache to the local one, so
// that a job does not hold its slot for the round trips. No result rests on it.
type prefetcher struct {
	run     *run
	ctx     context.Context
	fetches errgroup.Group
	// lookups holds a *lookup by the ID of each job that has one and has not ended.
	lookups sync.Map
}

type lookup struct {
	done chan struct{}
	// missed is the key that the cache lacked at missedAt.
	missed   tree.Digest
	missedAt time.Time
}

func (p *prefetcher) observer(r *run) (Observer, error) {
	if r.SharedCache == nil {
		return Observer{}, nil
	}
	var cancel context.CancelFunc
	p.ctx, cancel = context.WithCancel(r.running)
	p.fetches.SetLimit(lookAhead)
	return Observer{
		Event: func(event Event) {
			if event.Final {
				p.lookups.Delete(event.Value.ID)
			}
		},
		Close: func() error {
			cancel()
			return p.fetches.Wait()
		},
	}, nil
}

// await is for a job that is about to ask the cache, which suggests that those behind it will too. It starts
// their lookups, waits for the job's own if there is one, and reports whether that has just missed the key.
func (p *prefetcher) await(ctx context.Context, n *job.Node, key cache.Key) (missed bool) {
	if p.ctx == nil {
		return false
	}
	for _, waiting := range p.run.runner.Pending(lookAhead) {
		p.start(waiting)
	}
	found, started := p.lookups.LoadAndDelete(n.ID)
	if !started {
		return false
	}
	own := found.(*lookup)
	select {
	case <-own.done:
		return own.missed == key.Digest && time.Since(own.missedAt) < missLife
	case <-ctx.Done():
		return false
	}
}

// start passes over a job whose key would take a command that may not be meant to run.
func (p *prefetcher) start(e job.Entry) {
	if !p.run.isCached(e.Job) || e.If != "" || e.Computes || e.Fault != nil {
		return
	}
	l := &lookup{done: make(chan struct{})}
	if _, started := p.lookups.LoadOrStore(e.ID, l); started {
		return
	}
	hasRoom := p.fetches.TryGo(func() error {
		defer close(l.done)
		p.fetch(e.Node, l)
		return nil
	})
	if !hasRoom {
		close(l.done)
		p.lookups.Delete(e.ID)
	}
}

func (p *prefetcher) fetch(n *job.Node, l *lookup) {
	r := p.run
	check := r.checkFiles(p.ctx, n)
	if check.Reason == "" {
		return
	}
	if key, err := r.cacheKey(p.ctx, n, check); err == nil && !r.cache.Fetch(p.ctx, key) {
		l.missed, l.missedAt = key.Digest, time.Now()
	}
}
