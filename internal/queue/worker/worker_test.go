package worker_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/filestore"
	"github.com/taskq/taskq/internal/queue/worker"
)

func TestMain(m *testing.M) {
	proc.Main() // The lease's watchdog is this program again.
	m.Run()
}

// faultyStore is a real store whose writes or heartbeats fail while an error is set.
type faultyStore struct {
	queue.Store
	commitErr, beatErr atomic.Pointer[error]
}

// checkSize fails a step that a slow network could not carry in time.
func checkSize(changes []queue.Change) error {
	size := 0
	for _, change := range changes {
		for _, chunk := range change.Output {
			size += len(chunk.Data)
		}
	}
	if size > 512<<10 {
		return fmt.Errorf("%w: a step has %d bytes of output", queue.ErrUnusable, size)
	}
	return nil
}

func (s *faultyStore) Commit(ctx context.Context, changes ...queue.Change) error {
	if err := s.commitErr.Load(); err != nil {
		return *err
	}
	if err := checkSize(changes); err != nil {
		return err
	}
	return s.Store.Commit(ctx, changes...)
}

func (s *faultyStore) Take(
	ctx context.Context, worker string, limit int, changes ...queue.Change,
) ([]queue.Stored, error) {
	if err := s.commitErr.Load(); err != nil {
		return nil, *err
	}
	if err := checkSize(changes); err != nil {
		return nil, err
	}
	return s.Store.Take(ctx, worker, limit, changes...)
}

func (s *faultyStore) Beat(ctx context.Context, w queue.Worker) (queue.Pulse, error) {
	if err := s.beatErr.Load(); err != nil {
		return queue.Pulse{}, *err
	}
	return s.Store.Beat(ctx, w)
}

// pool is a queue with one worker, which reaches it through a faultyStore.
type pool struct {
	*testing.T
	queue    queue.Queue
	faults   *faultyStore
	dir      string
	shutDown context.CancelFunc
	// result waits for the worker's end.
	result func() error

	mu  sync.Mutex
	log strings.Builder
}

func newPool(t *testing.T) *pool {
	t.Parallel()
	p := &pool{T: t, dir: t.TempDir()}
	store, err := filestore.Open(t.Context(), filepath.Join(p.dir, "queue.db"), "default")
	p.check(err)
	p.queue, p.faults = queue.Queue{Store: store}, &faultyStore{Store: store}
	return p
}

func (p *pool) start(options worker.Options) {
	if options.Lease == 0 {
		options.Lease = queue.DefaultLease
	}
	options.Env = []string{"PATH=" + os.Getenv("PATH"), "DIR=" + p.dir}
	options.Log = func(line string) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.log.WriteString(line + "\n")
	}
	w, err := worker.New(queue.Queue{Store: p.faults}, options)
	p.check(err)
	ctx, shutDown := context.WithCancel(p.Context())
	ended := make(chan error, 1)
	go func() { ended <- w.Run(ctx) }()
	p.shutDown, p.result = shutDown, sync.OnceValue(func() error { return <-ended })
	p.Cleanup(func() {
		w.Kill()
		_ = p.result() // The tests that care have looked at it.
	})
}

func (p *pool) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *pool) add(name, cmd string, changes ...func(*queue.Spec)) {
	p.Helper()
	spec := queue.Spec{Command: queue.Command{Cmd: cmd, Dir: p.dir}}
	for _, change := range changes {
		change(&spec)
	}
	_, err := p.queue.Add(p.Context(), []string{name}, []queue.Spec{spec})
	p.check(err)
}

func (p *pool) job(name string) *queue.Record {
	p.Helper()
	found, err := p.queue.Get(p.Context(), name)
	p.check(err)
	return found[0]
}

func (p *pool) said() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.String()
}

func (p *pool) await(what string, happened func() bool) {
	p.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatalf("waited in vain for %s; the worker said:\n%s", what, p.said())
		}
	}
}

func (p *pool) awaitState(name string, state queue.State) {
	p.Helper()
	p.await(name+" to be "+string(state), func() bool { return p.job(name).State == state })
}

func (p *pool) awaitSaying(text string) {
	p.Helper()
	p.await(text, func() bool { return strings.Contains(p.said(), text) })
}

func (p *pool) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(p.dir, name)) // A missing file reads as empty.
	return string(data)
}

func (p *pool) awaitStart() {
	p.Helper()
	p.await("a start", func() bool { return p.read("starts") != "" })
}

// untilReleased adds a line to the file "starts", and ends after release.
const untilReleased = "echo $TASKQ_ATTEMPT >>starts; until [ -e release ]; do sleep 0.02; done"

func (p *pool) release() { p.check(os.WriteFile(filepath.Join(p.dir, "release"), nil, 0o600)) }

func TestADrainingWorkerRecordsEachKindOfEndAndLeaves(t *testing.T) {
	p := newPool(t)
	p.add("ok", "echo out; echo err >&2")
	p.add("failed", "exit 3")
	p.add("timeout", "exec sleep 300", func(s *queue.Spec) { s.Timeout = 50 * time.Millisecond })
	p.start(worker.Options{Slots: 2, Drain: true, Grace: time.Minute})
	p.check(p.result())
	for name, exit := range map[string]int{"ok": 0, "failed": 3, "timeout": 143} {
		if job := p.job(name); job.State != queue.State(name) || job.Last.Exit != exit {
			t.Errorf("%s is %s, with %+v", name, job.State, job.Last)
		}
	}
	var stdout, stderr bytes.Buffer
	p.check(p.queue.Copy(t.Context(), p.job("ok"), &queue.Reader{Stdout: &stdout, Stderr: &stderr}))
	if stdout.String() != "out\n" || stderr.String() != "err\n" {
		t.Errorf("stored %q and %q", &stdout, &stderr)
	}
	if live, err := p.queue.Workers(t.Context()); len(live) > 0 || err != nil {
		t.Errorf("left behind: %v, %v", live, err)
	}
}

func TestAResultThatCannotBeStoredIsToldOfAndKept(t *testing.T) {
	p := newPool(t)
	p.add("job", untilReleased)
	p.start(worker.Options{Slots: 1})
	p.awaitStart()
	p.faults.commitErr.Store(new(errors.New("no space left on device")))
	p.release()
	p.awaitSaying(`"job": its result is not recorded yet: no space left on device`)
	p.faults.commitErr.Store(nil)
	p.awaitState("job", "ok")
	if starts := p.read("starts"); starts != "1\n" || strings.Count(p.said(), "not recorded yet") != 1 {
		t.Errorf("attempts %q; the worker said:\n%s", starts, p.said())
	}
}

func TestAWorkerThatCannotClaimSaysSo(t *testing.T) {
	p := newPool(t)
	p.add("job", "true")
	p.faults.commitErr.Store(new(errors.New("no space left on device")))
	p.start(worker.Options{Slots: 1})
	p.awaitSaying("no space left on device")
	p.faults.commitErr.Store(nil)
	p.awaitState("job", "ok")
}

func TestAJobIsKilledWhenTheLeaseRunsOutAndThenRunsAgain(t *testing.T) {
	p := newPool(t)
	p.add("job", untilReleased)
	p.start(worker.Options{Slots: 1, Lease: 3 * time.Second})
	p.awaitStart()
	p.faults.beatErr.Store(new(errors.New("no answer")))
	p.awaitSaying("because the lease ran out")
	p.release()
	p.faults.beatErr.Store(nil)
	p.awaitState("job", "ok")
	if starts := p.read("starts"); starts != "1\n2\n" {
		t.Errorf("attempts %q", starts)
	}
}

func TestAnUnusableStoreEndsTheWorker(t *testing.T) {
	p := newPool(t)
	p.faults.beatErr.Store(&queue.ErrUnusable)
	p.start(worker.Options{Slots: 1})
	if err := p.result(); !errors.Is(err, queue.ErrUnusable) {
		t.Errorf("got %v", err)
	}
}

func TestTheDrainTimeoutLengthensOnlyTheWaitAtShutdown(t *testing.T) {
	p := newPool(t)
	p.add("slow", untilReleased)
	p.add("deaf", "trap '' TERM; sleep 300", func(s *queue.Spec) { s.Timeout = 500 * time.Millisecond })
	p.start(worker.Options{Slots: 2, Grace: 10 * time.Millisecond, DrainTimeout: time.Hour})
	p.awaitStart()
	p.shutDown()
	p.awaitState("deaf", "timeout")
	p.release()
	p.check(p.result())
	if state := p.job("slow").State; state != "ok" {
		t.Errorf("the slow job is %s", state)
	}
}

func TestAJobThatOutlastsTheDrainTimeoutIsHandedBack(t *testing.T) {
	p := newPool(t)
	p.add("job", untilReleased)
	p.start(worker.Options{Slots: 1, Grace: time.Hour, DrainTimeout: time.Millisecond})
	p.awaitStart()
	p.shutDown()
	p.check(p.result())
	if state := p.job("job").State; state != queue.Ready {
		t.Errorf("the job is %s", state)
	}
}

func TestOnlyHooksGetTheHookEnvironment(t *testing.T) {
	p := newPool(t)
	p.add("job", `echo "job $SECRET" >>seen; exit 4`, func(s *queue.Spec) {
		s.Retries, s.Backoff = 1, time.Millisecond
	})
	p.start(worker.Options{
		Slots: 1, Drain: true, HookEnv: []string{"SECRET=hunter2"},
		OnFailure: `echo "hook $SECRET $TASKQ_EXIT" >>"$DIR/seen"`,
	})
	p.check(p.result())
	if seen := p.read("seen"); seen != "job \njob \nhook hunter2 4\n" {
		t.Errorf("got %q", seen)
	}
}

func TestTheJobOfAGoneSubmitterIsNotBlamedOnTheLease(t *testing.T) {
	for name, stdin := range map[string]*queue.Content{
		"running": nil, "fetching": {Hash: strings.Repeat("0", 64), Size: 1},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPool(t)
			remote := &queue.Remote{Submitter: "s", Stdin: stdin}
			spec := queue.Spec{Command: queue.Command{Cmd: untilReleased, Dir: p.dir}, Remote: remote}
			submitted, err := p.queue.Submit(t.Context(), "job", spec)
			p.check(err)
			p.start(worker.Options{Slots: 1})
			p.awaitState("job", queue.Running)
			p.check(p.queue.Withdraw(t.Context(), submitted)) // as when it expires
			p.awaitSaying(`"job": stopped, because its submitter has gone`)
		})
	}
}

func TestAFloodOfOutputTravelsInSmallSteps(t *testing.T) {
	p := newPool(t)
	p.add("job", "head -c 5000000 /dev/zero; sleep 0.2; head -c 5000000 /dev/zero")
	p.start(worker.Options{Drain: true})
	p.check(p.result())
	if job := p.job("job"); job.State != "ok" || job.Output.End != 10_000_000 {
		t.Errorf("the job is %s, with the output %+v", job.State, job.Output)
	}
}
