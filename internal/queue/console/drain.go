package console

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/taskq/taskq/internal/queue"
)

// longDrain is the wait beyond which a draining worker would seem to hang.
const longDrain = time.Minute

// explainLongDrain logs the job that a draining worker will wait for longest, if
// that is long. It looks in the background, so that no job starts later for it.
func (c *Console) explainLongDrain(ctx context.Context, log func(string)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var looking sync.WaitGroup
	looking.Go(func() {
		scheduled, err := c.Queue.Select(ctx, queue.Selection{States: []queue.State{queue.Scheduled}})
		awaited := slices.DeleteFunc(scheduled, func(r *queue.Record) bool { return !r.Awaited() })
		if err != nil || len(awaited) == 0 { // The worker reports a store that fails.
			return
		}
		last := slices.MaxFunc(awaited, func(a, b *queue.Record) int { return a.Next().Compare(b.Next()) })
		due := last.Next()
		if due.Sub(c.Queue.Now()) > longDrain {
			log(fmt.Sprintf("--drain waits for %q, which is due at %s", last.Name, timeCell(&due)))
		}
	})
	return func() {
		cancel()
		looking.Wait()
	}
}
