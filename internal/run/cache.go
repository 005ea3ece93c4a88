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
func (c *Config) newCache(warnOnce func(key, text string)) *cache.Cache {
	return cache.New(cas.New(c.CacheDir, c.CacheSize), c.SharedCache, func(in string, err error) {
		warnOnce(in, fmt.Sprintf("%s: %v; going on without it", in, err))
	})
}

func (c *Config) isCached(j *job.Job) bool {
	return *cmp.Or(j.Cache, &c.Cache) && j.CanBeCached() && c.worksOnOurFiles()
}

// cacheKey returns the key of a job that isCached, or else why it cannot be this time.
func (c *Config) cacheKey(ctx context.Context, n *job.Node, check *uptodate.Check) (cache.Key, error) {
	digest, err := check.CacheKey(ctx, strconv.FormatBool(c.Transfer))
	key := cache.Key{Digest: digest}
	if n.Depfile != "" {
		key.With = func(paths []string) (tree.Digest, bool) { return check.KeyWith(ctx, digest, paths) }
	}
	return key, err
}

// cacheStage restores a job that is not up to date, or else stores its result. It must
// follow the check's Begin, since a restore changes the job's outputs.
func cacheStage(r *run) Stage {
	return Stage{r.isCached, func(ctx context.Context, a *Attempt) runner.Result {
		n, check := a.Node, a.checked.check
		key, err := r.cacheKey(ctx, n, check)
		c := cachedAttempt{a, key, cache.Outputs{
			Set: tree.New(n.Dir, n.Outputs), Hasher: r.checker.Hasher(), Known: check.Outputs(),
			Ledger: r.ledgerOf(n.Job),
		}}
		if err == nil && !a.checked.forced {
			if result, hit := c.restore(ctx); hit {
				return result
			}
		}
		if err == nil {
			err = c.outputs.Clean(ctx)
		}
		if err != nil {
			c.sayWhyNot(ctx, err)
			return a.Next(ctx)
		}
		return c.runAndStore(ctx)
	}}
}

func (r *run) ledgerOf(j *job.Job) cache.Ledger {
	return cache.Ledger{Records: r.checker.Records(j), Name: "made-" + r.checker.RecordName(j)}
}

// cachedAttempt is one attempt's use of the cache.
type cachedAttempt struct {
	*Attempt
	key     cache.Key
	outputs cache.Outputs
}

func (c *cachedAttempt) sayWhyNot(ctx context.Context, err error) {
	if out := c.run.output; ctx.Err() == nil && c.run.Output.Verbose {
		out.Note(out.Title(c.Node.Job) + " is not cached: " + err.Error())
	}
}

func (c *cachedAttempt) rivalFor(file string) (title string) {
	if rival := c.alsoDeclaring(file); rival != nil {
		return c.run.output.Title(rival)
	}
	return ""
}

func (c *cachedAttempt) restore(ctx context.Context) (_ runner.Result, hit bool) {
	r, key := c.run, c.key
	key.NotShared = r.prefetcher.await(ctx, c.Node, key)
	printed, hit := r.cache.Restore(ctx, key, &c.outputs, func(p cache.Printed) bool {
		return !p.Mixed || !c.checked.stderrApart
	})
	if !hit {
		return runner.Result{}, false
	}
	var stdout uptodate.Stdout
	if len(c.Node.Outputs) == 0 {
		stdout = uptodate.Stdout{Text: printed.Stdout, HasStderr: printed.Mixed}
	}
	c.checked.check.Restored(ctx, stdout)
	result := r.saver.copy(c.Attempt, func() runner.Result {
		if printed.Stderr != "" {
			_, _ = io.WriteString(cmp.Or(c.Streams.Stderr, c.Streams.Stdout), printed.Stderr) // It is only for people.
		}
		return printAgain(c.Attempt, printing(printed.Stdout))
	})
	result.UpToDate = result.Status == runner.OK
	result.Cached = result.UpToDate
	return result, true
}

func (c *cachedAttempt) runAndStore(ctx context.Context) runner.Result {
	r, n, check := c.run, c.Node, c.checked.check
	var errorCopy *recording
	outputCopy := r.startRecording(&c.Streams.Stdout, mostRemembered)
	defer outputCopy.discard()
	if c.Streams.Stderr != nil {
		errorCopy = r.startRecording(&c.Streams.Stderr, mostRemembered)
		defer errorCopy.discard()
	}
	result := c.Next(ctx)
	files, err := c.outputs.Collect(ctx, check.OutputsOfSuccess(), c.rivalFor)
	if result.Status != runner.OK {
		return result
	}
	if err != nil && ctx.Err() == nil && check.WhyNotStored(ctx) == nil { // Only the user can mend that.
		r.output.WarnOnce("uncached", r.output.Title(n.Job)+" is not cached: "+err.Error())
		return result
	}
	stdout, stderr := outputCopy.withoutSecrets(n.Env, c.mixesStreams()), errorCopy.withoutSecrets(n.Env, false)
	if err = cmp.Or(check.WhyNotStored(ctx), err); err == nil && (stdout.Lost || stderr.Lost) {
		err = errors.New("what it printed is too long, or holds a secret")
	}
	if err != nil {
		c.sayWhyNot(ctx, err)
		return result
	}
	printed := cache.Printed{Stdout: stdout.Text, Stderr: stderr.Text, Mixed: stdout.HasStderr}
	r.cache.Store(ctx, c.key, uptodate.Found(n.Job), &c.outputs, files, printed)
	return result
}
