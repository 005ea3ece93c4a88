package queue_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/queue"
)

// lapsedWorker is a file store's worker "w". Its row and its file's time say that it
// is long dead, so that only what it does from here on can keep it alive.
type lapsedWorker struct {
	*pool
	observer  *pool
	self      queue.Worker
	heartbeat string
}

func newLapsedWorker(t *testing.T) *lapsedWorker {
	t.Parallel()
	address := filepath.Join(t.TempDir(), "queue.db")
	w := &lapsedWorker{
		pool: open(t, address, "default"), observer: open(t, address, "default"),
		heartbeat: address + ".worker.default.w",
	}
	w.self = queue.Worker{Name: "w", Lease: time.Hour}
	w.add("job", queue.Spec{})
	w.beat()
	w.overwriteRow("default/workers", "w", string(make([]byte, 8))+string(must(json.Marshal(w.self))))
	equal(w.pool, "error", os.Chtimes(w.heartbeat, time.Unix(1, 0), time.Unix(1, 0)), nil)
	return w
}

func (w *lapsedWorker) beat()       { must(w.Beat(w.Context(), w.self)) }
func (w *lapsedWorker) kill()       { equal(w.pool, "error", w.Close(), nil) }
func (w *lapsedWorker) lives() bool { return len(must(w.observer.Workers(w.Context()))) == 1 }

func TestAnIdleWorkersHeartbeatWritesNothingAndEndsWithItsProcess(t *testing.T) {
	w := newLapsedWorker(t)
	began := time.Now().Truncate(time.Microsecond)
	w.beat()
	ended := time.Now()
	equal(w.pool, "the file's time", must(os.Stat(w.heartbeat)).ModTime().Unix(), 1)
	seen := must(w.observer.Workers(t.Context()))[0].Seen
	equal(w.pool, "seen at its heartbeat, and no later", !seen.Before(began) && !seen.After(ended), true)
	w.kill()
	equal(w.pool, "alive", w.lives(), false)
}

func TestAWorkerThatIsKilledAsItTakesAJobKeepsItsLease(t *testing.T) {
	w := newLapsedWorker(t)
	w.beat()
	w.wantNames("started", must(w.Start(t.Context(), "w", 1)), "job")
	w.kill()
	equal(w.pool, "alive", w.lives(), true)
}

func TestAWorkerThatIsKilledDuringAJobKeepsItsLease(t *testing.T) {
	w := newLapsedWorker(t)
	w.self.Running = 1
	w.beat()
	w.kill()
	equal(w.pool, "alive", w.lives(), true)
}

func TestAHeartbeatFileThatIsRemovedIsMadeAgain(t *testing.T) {
	w := newLapsedWorker(t)
	equal(w.pool, "error", os.Remove(w.heartbeat), nil)
	equal(w.pool, "alive without it", w.lives(), false)
	w.beat()
	equal(w.pool, "alive", w.lives(), true)
}
