package queue

import (
	"context"
	"errors"
	"time"
)

const (
	// freezeLease outlasts sealedLease, so that a large add which is left behind
	// is taken over before the freeze ends.
	freezeLease = 3 * time.Second
	// fewJobs is how many a command changes without a freeze. Among more, a busy
	// worker changes one during each try of the commit, until all have run.
	fewJobs = 10
)

// ErrFrozen means that verdicts have to wait for a command of several steps.
var ErrFrozen = errors.New("the pool is frozen")

type frozenKey struct{}

func holdsFreeze(ctx context.Context) bool { return ctx.Value(frozenKey{}) != nil }

// FrozenIf calls change. If needed, no job starts and no verdict is applied meanwhile, so
// that workers see its steps as one. change must not wait for a user, as by printing.
func (q Queue) FrozenIf(ctx context.Context, needed bool, change func(context.Context) error) error {
	if !needed || holdsFreeze(ctx) {
		return change(ctx)
	}
	holder := NewID()
	if err := q.Freeze(ctx, holder, freezeLease); err != nil {
		return err
	}
	stopRenewing := q.renewFreeze(ctx, holder)
	err := change(context.WithValue(ctx, frozenKey{}, true))
	stopRenewing()
	// After a failure an add may be half made. Then, or if this step fails, the lease runs out.
	if err == nil || errors.Is(err, ErrRefused) {
		_ = q.Freeze(ctx, holder, 0)
	}
	return err
}

func (q Queue) renewFreeze(ctx context.Context, holder string) (stop func()) {
	stopped := make(chan struct{})
	go func() {
		for ticks := time.Tick(freezeLease / 6); ; {
			select {
			case <-stopped:
				return
			case <-ticks:
				_ = q.Freeze(ctx, holder, freezeLease) // A store that fails does so for the change too.
			}
		}
	}()
	return func() { stopped <- struct{}{} }
}

// pauseBeforePolling paces the wait for another process's command.
func pauseBeforePolling(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(50 * time.Millisecond):
		return nil
	}
}
