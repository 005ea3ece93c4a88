package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/taskq/taskq/internal/files/cas"
	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/run/cache"
	"github.com/taskq/taskq/internal/run/uptodate"
	"github.com/taskq/taskq/runner"
)

// newCache touches no file.
func newCache(r *run) *cache.Cache {
	warn := func(in string, err error) { r.output.WarnOnce(in, fmt.Sprintf("%s: %v; going on without it", in, err)) }
	return &cache.Cache{Local: cas.New(r.CacheDir, r.CacheSize), Shared: r.SharedCache, Warn: warn}
}

func (c *Config) isCached(j *job.Job) bool {
	return *cmp.Or(j.Cache, &c.Cache) && j.CanBeCached() && (c.isLocal() || c.Transfer)
}

// cachedJob is one attempt's use of the cache. A nil one does nothing.
type cachedJob struct {
	run         *run
	attempt     *Attempt
	check       *uptodate.Check
	key         cache.Key
	outputs     cache.Outputs
	stderrApart bool
}

func (r *run) cachedJob(ctx context.Context, a *Attempt, check *uptodate.Check, stderrApart bool) *cachedJob {
	n := a.Node
	if !r.isCached(n.Job) {
		return nil
	}
	c := &cachedJob{run: r, attempt: a, check: check, stderrApart: stderrApart}
	digest, err := check.CacheKey(ctx, strconv.FormatBool(r.Transfer))
	if err != nil {
		c.sayWhyNot(ctx, err)
		return nil
	}
	c.key.Digest = digest
	if n.Depfile != "" {
		c.key.With = func(paths []string) (tree.Digest, bool) { return check.KeyWith(ctx, digest, paths) }
	}
	c.outputs = cache.Outputs{
		Set: tree.New(n.Dir, n.Outputs), Hasher: r.checker.Hasher(),
		Records: r.state, Name: "made-" + r.checker.RecordName(n.Job),
	}
	return c
}

func (c *cachedJob) sayWhyNot(ctx context.Context, err error) {
	if out := c.run.output; ctx.Err() == nil && c.run.Output.Verbose {
		out.Note(out.Title(c.attempt.Node.Job) + " is not cached: " + err.Error())
	}
}

// restore must follow the check's Begin, since it changes the job's outputs.
func (c *cachedJob) restore(ctx context.Context) (_ runner.Result, hit bool) {
	if c == nil {
		return runner.Result{}, false
	}
	printed, hit := c.run.cache.Restore(ctx, c.key, &c.outputs, func(p cache.Printed) bool {
		return !p.Mixed || !c.stderrApart
	})
	if !hit {
		return runner.Result{}, false
	}
	a, stdout := c.attempt, uptodate.Stdout{}
	if len(a.Node.Outputs) == 0 {
		stdout = uptodate.Stdout{Text: printed.Stdout, HasStderr: printed.Mixed}
	}
	c.check.Restored(ctx, stdout)
	result := c.run.saver.copy(a, func() runner.Result {
		if printed.Stderr != "" {
			_, _ = io.WriteString(cmp.Or(a.Streams.Stderr, a.Streams.Stdout), printed.Stderr) // It is only for people.
		}
		return printAgain(a, printing(printed.Stdout))
	})
	result.UpToDate = result.Status == runner.OK
	result.Cached = result.UpToDate
	return result, true
}

// runAndStore runs the job through run, which records a success with the check and returns the job's stdout.
func (c *cachedJob) runAndStore(ctx context.Context, run func() (runner.Result, uptodate.Stdout)) runner.Result {
	if c != nil {
		if err := c.outputs.Clean(ctx); err != nil {
			c.sayWhyNot(ctx, err)
			c = nil
		}
	}
	if c == nil {
		result, _ := run()
		return result
	}
	var recorded *recording
	n, streams := c.attempt.Node, &c.attempt.Streams
	if streams.Stderr != nil {
		recorded = c.run.startRecording(&streams.Stderr, mostRemembered)
		defer recorded.discard()
	}
	result, stdout := run()
	files, err := c.outputs.Collect(ctx)
	if result.Status != runner.OK {
		return result
	}
	stderr := recorded.withoutSecrets(n.Env, false)
	if err = cmp.Or(c.check.WhyNotStored(ctx), err); err == nil && (stdout.Lost || stderr.Lost) {
		err = errors.New("what it printed is too long, or holds a secret")
	}
	if err != nil {
		c.sayWhyNot(ctx, err)
		return result
	}
	printed := cache.Printed{Stdout: stdout.Text, Stderr: stderr.Text, Mixed: stdout.HasStderr}
	c.run.cache.Store(ctx, c.key, uptodate.Found(n.Job), &c.outputs, files, printed)
	return result
}
