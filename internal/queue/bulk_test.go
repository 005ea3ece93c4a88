package queue_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/dev/redistest"
	"github.com/taskq/taskq/internal/queue"
)

var errKilled = errors.New("killed")

// killable is the store of a process that is killed after so many changes to it.
type killable struct {
	queue.Store
	steps, largest int
}

func (s *killable) Commit(ctx context.Context, changes ...queue.Change) error {
	s.steps--
	if s.steps < 0 {
		return errKilled
	}
	s.largest = max(s.largest, len(changes))
	return s.Store.Commit(ctx, changes...)
}

// countdown returns names whose order as text is not their order in the list.
func countdown(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint(count - i)
	}
	return names
}

func TestALargeAddIsAllOrNothingWhereverItIsKilled(t *testing.T) {
	onBothStores(t, func(p *pool) {
		// Two steps store the jobs, and two more add them.
		names := countdown(501)
		for steps, want := range []int{0, 0, 501, 501, 501} {
			p := open(p.T, p.address, fmt.Sprint("pool", steps))
			clock := p.setBack()
			adder := &killable{Store: p.Store, steps: steps}
			_, err := queue.Queue{Store: adder}.Add(p.Context(), names, make([]queue.Spec, len(names)))
			equal(p, "killed", errors.Is(err, errKilled), steps < 4)
			equal(p, "the largest step is small", adder.largest <= 501, true)
			equal(p, "a wait goes on", must(p.Awaited(p.Context())) > 0, want > 0)
			clock.now = clock.now.Add(time.Minute)
			if steps%2 == 1 { // A worker comes before the next command.
				p.advance()
				equal(p, "records", len(p.items()), want)
			}
			jobs := must(p.Jobs(p.Context()))
			equal(p, "jobs", len(jobs), want)
			if want > 0 {
				equal(p, "the first and the last", [2]queue.Text{jobs[0].Name, jobs[500].Name},
					[2]queue.Text{"501", "1"})
				p.wantNames("taken", p.take("w", 2), "501", "500")
			}
		}
	})
}

func TestALargeAddLeavesAJobThatWasAddedMeanwhile(t *testing.T) {
	onBothStores(t, func(p *pool) {
		addOnce := sync.OnceFunc(func() { p.add("7", queue.Spec{Retries: 3}) })
		must(queue.Queue{Store: resending{p.Store, addOnce}}.Add(p.Context(), countdown(501), make([]queue.Spec, 501)))
		equal(p, "the later add's setting", p.get("7").Spec.Retries, 3)
		equal(p, "jobs", p.counts(), "map[ready:501]")
	})
}

func TestALargeAddWithOneBadJobAddsNone(t *testing.T) {
	onBothStores(t, func(p *pool) {
		specs := make([]queue.Spec, 501)
		specs[500].When.At = "2001-01-01 00:00"
		_, err := p.Add(p.Context(), countdown(501), specs)
		equal(p, "refused", errors.Is(err, queue.ErrRefused), true)
		p.wantNames("records", p.items())
	})
}

func TestAFullServerRefusesOnlyNewJobs(t *testing.T) {
	t.Parallel()
	url := redistest.Start(t).URL()
	p := open(t, url, "default")
	must(p.Add(p.Context(), []string{"running", "ready"}, make([]queue.Spec, 2)))
	running := p.start("w")
	must(redistest.Client(t, url).ConfigSet(p.Context(), "maxmemory", "1").Result())
	for _, count := range []int{1, 501} {
		_, err := p.Add(p.Context(), countdown(count), make([]queue.Spec, count))
		equal(p, "refused as full", err != nil && strings.Contains(err.Error(), "is full"), true)
	}
	p.end(running, "ok", "output")
	p.end(p.start("w"), "failed", "output")
	equal(p, "recorded", p.history("running")+", "+p.history("ready"), "1 ok, 1 failed")
	equal(p, "records", len(p.items()), 2)
}

func TestTheFileGivesSpaceBackAndIsStillWatched(t *testing.T) {
	t.Parallel()
	p := open(t, filepath.Join(t.TempDir(), "queue.db"), "default")
	p.add("stays", queue.Spec{})
	p.add("large", queue.Spec{Command: queue.Command{Cmd: strings.Repeat("x", 2<<20)}})
	equal(p, "error", os.Chmod(p.address, 0o640), nil)
	notified := queue.NewBell()
	defer must(p.Watch(p.Context(), func(queue.Topic, string) { notified.Ring() }))()
	must(p.Remove(p.Context(), []string{"large"}))
	info := must(os.Stat(p.address))
	equal(p, "small again", info.Size() < 128<<10, true)
	equal(p, "mode", info.Mode().Perm(), 0o640)
	<-notified
	p.start("w")
	<-notified
	p.wantState("stays", queue.Running)
}

func TestAnIdleWorkerDoesNotWriteToTheFile(t *testing.T) {
	t.Parallel()
	p := open(t, filepath.Join(t.TempDir(), "queue.db"), "default")
	beat := func() time.Time {
		must(p.Beat(p.Context(), queue.Worker{Name: "w", Lease: time.Hour, Seen: p.Now()}))
		p.wantNames("taken", must(p.Start(p.Context(), "w", 1)))
		p.advance()
		return must(p.Workers(p.Context()))[0].Seen
	}
	first := beat()
	before := string(must(os.ReadFile(p.address)))
	equal(p, "seen again", beat().After(first), true)
	equal(p, "the file is the same", string(must(os.ReadFile(p.address))) == before, true)
}

// The stored forms are those that the first release with format 2 wrote.
func TestAStoredBulkAddIsFinishedAndAStoredRunLeaseEnds(t *testing.T) {
	const noJob = `"job":{"version":0,"added":"0001-01-01T00:00:00Z","spec":{"cmd":""}}`
	onBothStores(t, func(p *pool) {
		past := time.Unix(1e9, 0)
		equal(p, "error", p.Commit(p.Context(), queue.Change{
			Name: "\x00add", Revision: "r", Move: queue.Stay,
			Index: queue.Index{State: "adding", WakeAt: past, Awaited: true},
			Data: []byte(`{"format":2,"name":"\\x00add","state":"adding","output":{"start":1,"end":3},` +
				`"bulk":{"id":"x","began":"2001-09-09T01:46:39Z","sealed":true,"lease":"2001-09-09T01:46:40Z"},` +
				noJob + `}`),
			Output: []queue.Chunk{
				{End: 2, Data: []byte(`[{"name":"b","place":500,"tie":500,"spec":{"cmd":"true"}}]`)},
				{End: 3, Data: []byte(`[{"name":"a","place":501,"tie":501,"spec":{"cmd":"true"}}]`)},
			},
		}, queue.Change{
			Name: "\x00run:s", Revision: "r", Move: queue.Stay, Index: queue.Index{State: "submitting", WakeAt: past},
			Data: []byte(`{"format":2,"name":"\\x00run:s","state":"submitting","expires":"2001-09-09T01:46:40Z",` +
				noJob + `}`),
		}), nil)
		p.wantNames("listed", must(p.Jobs(p.Context())), "b", "a")
		equal(p, "items", len(p.items()), 3)
		p.advance()
		equal(p, "items after a worker's step", len(p.items()), 2)
	})
}
