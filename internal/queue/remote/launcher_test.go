package remote_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/filestore"
	"github.com/taskq/taskq/internal/queue/remote"
	"github.com/taskq/taskq/runner"
)

const workerName = "worker-1"

// pool is a launcher on a real store. The test plays the worker, step by step.
type pool struct {
	*testing.T
	path     string
	queue    queue.Queue
	launcher *remote.Launcher
	// slots gets each capacity, and 0 when there is no worker.
	slots chan int
	notes chan string
}

func newPool(t *testing.T) *pool {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "queue.db")
	p := &pool{T: t, path: path, slots: make(chan int, 16), notes: make(chan string, 16)}
	store, err := filestore.Open(t.Context(), p.path, "default")
	p.check(err)
	p.queue = queue.Queue{Store: store}
	p.beat(queue.Worker{Name: workerName, Slots: 3, Lease: time.Hour})
	p.launcher, err = remote.New(p.queue, remote.Options{
		Grace: time.Minute, Prepare: func(spec *queue.Spec) { spec.Dir = "/prepared" },
		Capacity: func(slots int) { p.slots <- slots }, NoWorkers: func() { p.slots <- 0 },
		Note: func(text string) { p.notes <- text }, Fail: func(err error) { t.Error(err) },
	})
	p.check(err)
	t.Cleanup(p.launcher.Close)
	return p
}

func (p *pool) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *pool) beat(worker queue.Worker) {
	p.Helper()
	_, err := p.queue.Beat(p.Context(), worker)
	p.check(err)
}

// run submits the job "build", and returns once it is in the queue.
func (p *pool) run(ctx context.Context, streams proc.Streams) (*queue.Record, <-chan proc.Outcome) {
	j, outcome := &job.Job{Name: "build", Cmd: "make"}, make(chan proc.Outcome, 1)
	go func() {
		outcome <- p.launcher.RunWith(ctx, j, proc.Command{Spec: j.Process(), Name: j.Name, Attempt: 1}, streams, nil)
	}()
	return p.awaitJob(func(*queue.Record) bool { return true }), outcome
}

func (p *pool) jobs() []*queue.Record {
	p.Helper()
	jobs, err := p.queue.Jobs(p.Context())
	p.check(err)
	return jobs
}

func (p *pool) awaitJob(wanted func(*queue.Record) bool) *queue.Record {
	p.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if jobs := p.jobs(); len(jobs) == 1 && wanted(jobs[0]) {
			return jobs[0]
		}
	}
	p.Fatal("waited in vain for the job")
	return nil
}

func (p *pool) claim() *queue.Record {
	p.Helper()
	taken, err := p.queue.Start(p.Context(), workerName, 1)
	p.check(err)
	claimed, err := p.queue.Claim(p.Context(), workerName, taken)
	p.check(err)
	return claimed[0]
}

func (p *pool) finish(claimed *queue.Record, result queue.Result, output ...queue.Chunk) {
	p.Helper()
	_, err := p.queue.Finish(p.Context(), claimed, output, result)
	p.check(err)
}

func TestACommandComesBackWithItsOutputAndItsWorker(t *testing.T) {
	p := newPool(t)
	var stdout, stderr bytes.Buffer
	started := make(chan struct{})
	streams := proc.Streams{Stdout: &stdout, Stderr: &stderr, Started: func() { close(started) }}
	queued, outcome := p.run(t.Context(), streams)
	if !strings.HasPrefix(string(queued.Name), "build@") ||
		queued.Spec.Cmd != "make" || queued.Spec.Dir != "/prepared" {
		t.Errorf("submitted %s: %+v", queued.Name, queued.Spec)
	}
	select {
	case <-started:
		t.Fatal("it counts as started while it is queued")
	case <-time.After(100 * time.Millisecond):
	}
	claimed := p.claim()
	<-started
	p.finish(claimed, queue.Result{Status: runner.Failed, Exit: 2, Reason: "exit 2"},
		queue.Chunk{End: 3, Data: []byte("out")}, queue.Chunk{End: 6, Stderr: true, Data: []byte("err")})
	got := <-outcome
	if got.Waited < 100*time.Millisecond ||
		got != (proc.Outcome{Exit: 2, Reason: "exit 2", Worker: workerName, Waited: got.Waited}) {
		t.Errorf("got %+v", got)
	}
	if stdout.String() != "out" || stderr.String() != "err" || len(p.jobs()) > 0 {
		t.Errorf("printed %q and %q, and left %v", &stdout, &stderr, p.jobs())
	}
}

func TestAStopReachesTheWorkerWithItsSignal(t *testing.T) {
	p := newPool(t)
	ctx, stop := context.WithCancelCause(t.Context())
	_, outcome := p.run(ctx, proc.Streams{Stdout: io.Discard})
	claimed := p.claim()
	stop(proc.SignalError{Signal: syscall.SIGINT})
	p.awaitJob(func(r *queue.Record) bool { return r.LatestAttempt().Stop == int(syscall.SIGINT) })
	p.finish(claimed, queue.Result{Status: runner.Cancelled, Exit: 130})
	if got := <-outcome; got.Ending != proc.Stopped || got.Exit != 130 {
		t.Errorf("got %+v", got)
	}
}

func TestAQueuedCommandStopsWithoutHavingStarted(t *testing.T) {
	p := newPool(t)
	ctx, stop := context.WithCancelCause(t.Context())
	_, outcome := p.run(ctx, proc.Streams{Stdout: io.Discard, Started: func() { t.Error("it counts as started") }})
	stop(errors.New("enough"))
	if got := <-outcome; got != (proc.Outcome{Ending: proc.Stopped, Exit: -1, Reason: "enough"}) || len(p.jobs()) > 0 {
		t.Errorf("got %+v, and left %v", got, p.jobs())
	}
}

func TestACommandThatAnotherCancelsOrRemovesHasFailed(t *testing.T) {
	p := newPool(t)
	for says, act := range map[string]func(context.Context, []string) ([]*queue.Record, error){
		"cancelled": p.queue.Cancel, "removed": p.queue.Remove,
	} {
		queued, outcome := p.run(t.Context(), proc.Streams{Stdout: io.Discard})
		_, err := act(t.Context(), []string{string(queued.Name)})
		p.check(err)
		if got := <-outcome; got.Ending != proc.Exited || got.Exit != -1 || !strings.Contains(got.Reason, says) {
			t.Errorf("got %+v", got)
		}
	}
}

func TestACommandThatItsWorkerHandsBackIsFollowedOn(t *testing.T) {
	p := newPool(t)
	started := make(chan struct{})
	_, outcome := p.run(t.Context(), proc.Streams{Stdout: io.Discard, Started: func() { close(started) }})
	claimed := p.claim()
	<-started
	_, err := p.queue.GiveBack(t.Context(), claimed, nil, queue.Usage{}, true)
	p.check(err)
	if note := <-p.notes; note != `"build" starts again: worker worker-1 went away` {
		t.Errorf("noted %q", note)
	}
	p.finish(p.claim(), queue.Result{Status: runner.TimedOut, Exit: 143})
	if got := <-outcome; got.Ending != proc.TimedOut {
		t.Errorf("got %+v", got)
	}
}

func TestTheCapacityFollowsTheWorkers(t *testing.T) {
	p := newPool(t)
	first := <-p.slots
	p.beat(queue.Worker{Name: workerName, Slots: 5, Lease: time.Hour})
	second := <-p.slots
	p.beat(queue.Worker{Name: workerName})
	if third := <-p.slots; first != 3 || second != 5 || third != 0 {
		t.Errorf("got %d, %d and %d slots", first, second, third)
	}
}

func TestACommandWhoseRecordIsDamagedFailsAndIsWithdrawn(t *testing.T) {
	p := newPool(t)
	queued, outcome := p.run(t.Context(), proc.Streams{Stdout: io.Discard})
	db, err := bbolt.Open(p.path, 0o600, nil)
	p.check(err)
	err = db.Update(func(tx *bbolt.Tx) error {
		return tx.Bucket([]byte("default/jobs")).Put([]byte(queued.Name), []byte("{"))
	})
	p.check(errors.Join(err, db.Close()))
	if got := <-outcome; got.Exit != -1 || !strings.Contains(got.Reason, "damaged") {
		t.Errorf("got %+v", got)
	}
	if left := p.jobs(); len(left) > 0 {
		t.Errorf("left behind: %q", queue.NamesOf(left))
	}
}

func TestStdoutIsNotRepeatedAfterAWorkerHasGone(t *testing.T) {
	p := newPool(t)
	var stdout bytes.Buffer
	printed := make(chan struct{}, 16)
	_, outcome := p.run(t.Context(), proc.Streams{Stdout: io.MultiWriter(&stdout, ringer(printed)), Stderr: io.Discard})
	claimed, err := p.queue.Write(t.Context(), p.claim(), []queue.Chunk{{End: 2, Data: []byte("ab")}})
	p.check(err)
	<-printed
	_, err = p.queue.GiveBack(t.Context(), claimed, []queue.Chunk{{End: 3, Data: []byte("c")}}, queue.Usage{}, true)
	p.check(err)
	p.finish(p.claim(), queue.Result{Status: runner.OK}, queue.Chunk{End: 7, Data: []byte("abcd")})
	if got := <-outcome; got.Reason != "" || stdout.String() != "abcd" {
		t.Errorf("got %+v, and %q", got, &stdout)
	}
}

// ringer gets a value for each write.
type ringer chan<- struct{}

func (r ringer) Write(data []byte) (int, error) {
	r <- struct{}{}
	return len(data), nil
}
