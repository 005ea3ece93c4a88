package shared

import (
	"context"
	"errors"
	"io"
	"time"
)

// A store is too slow if it takes longer than patience to answer, or to move the next stride of bytes.
const (
	patience = 5 * time.Second
	stride   = 256 << 10
)

var errSlow = errors.New("it is too slow")

// watchdog ends the context of one request that makes no progress.
type watchdog struct {
	patience time.Duration
	timer    *time.Timer
	cancel   context.CancelCauseFunc
}

func newWatchdog(ctx context.Context, patience time.Duration) (context.Context, *watchdog) {
	ctx, cancel := context.WithCancelCause(ctx)
	return ctx, &watchdog{patience, time.AfterFunc(patience, func() { cancel(errSlow) }), cancel}
}

// allow gives the request time to move so many bytes.
func (w *watchdog) allow(size int64) { w.timer.Reset(w.patience * time.Duration(max(size/stride, 1))) }

func (w *watchdog) stop() {
	w.timer.Stop()
	w.cancel(nil)
}

// watch counts what is read as progress.
func (w *watchdog) watch(body io.Reader, onClose func()) io.ReadCloser {
	return &watchedBody{Reader: body, watchdog: w, onClose: onClose}
}

type watchedBody struct {
	io.Reader
	watchdog *watchdog
	onClose  func()
	moved    int
}

func (b *watchedBody) Read(into []byte) (int, error) {
	n, err := b.Reader.Read(into)
	if b.moved += n; b.moved >= stride {
		b.moved = 0
		b.watchdog.allow(stride)
	}
	return n, err
}

func (b *watchedBody) Close() error {
	b.onClose()
	return nil
}
