package run

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/taskq/taskq/runner"
)

// uploader gives the shared cache the results of the jobs that need not run. Otherwise
// it would stay empty behind a machine whose own cache is warm.
type uploader struct {
	run     *run
	uploads errgroup.Group
}

func (u *uploader) isUsed() bool { return u.run.SharedCache != nil && u.run.SharedCache.MayWrite() }

func (u *uploader) stage() Stage {
	if !u.isUsed() {
		return Stage{}
	}
	r := u.run
	u.uploads.SetLimit(lookAhead)
	return Stage{r.isCached, func(ctx context.Context, a *Attempt) runner.Result {
		result := a.Next(ctx)
		if !result.UpToDate {
			return result
		}
		if key, err := r.cacheKey(ctx, a.Node, a.checked.check); err == nil {
			u.uploads.Go(func() error {
				r.cache.Share(r.running, key)
				return nil
			})
		}
		return result
	}}
}

func (u *uploader) observer(*run) (Observer, error) {
	if !u.isUsed() {
		return Observer{}, nil
	}
	return Observer{Close: u.uploads.Wait}, nil
}
