package record

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/runner"
)

type jobs = []job.Job

func named(name string, needs ...string) job.Job {
	return job.Job{Name: name, Cmd: "make " + name, Needs: needs}
}

func service(name string, needs ...string) job.Job {
	j := named(name, needs...)
	j.Service = true
	return j
}

func with(j job.Job, change func(*job.Job)) job.Job {
	change(&j)
	return j
}

// trial is one logged run on the real runner. Its jobs succeed at once, but for
// those whose titles are in fail.
type trial struct {
	jobs           jobs
	fail           string
	resume, stream bool
}

// run returns the sorted titles of the attempts that were made.
func (tr trial) run(t testing.TB, path string) string {
	t.Helper()
	log, err := OpenLog(path, tr.resume, Setup{})
	check(t, err)
	var (
		mu  sync.Mutex
		ran []string
	)
	execute := func(ctx context.Context, a runner.Attempt[*job.Job]) runner.Result {
		mu.Lock()
		ran = append(ran, a.Value.Title())
		mu.Unlock()
		if a.Value.Service {
			a.Ready()
			<-ctx.Done()
		}
		if slices.Contains(strings.Fields(tr.fail), a.Value.Title()) {
			return runner.Result{Status: runner.Failed, Exit: 1, Reason: "exit 1"}
		}
		return runner.Result{Status: runner.OK}
	}
	r := runner.New(runner.ExecutorFunc[*job.Job](execute), runner.Options[*job.Job]{
		Limit: 2,
		Observe: func(e Event) {
			if err := log.Observe(e); err != nil {
				t.Error(err)
			}
		},
	})
	batch := max(len(tr.jobs), 1)
	if tr.stream {
		batch = 1
	}
	for given := range slices.Chunk(pointers(tr.jobs), batch) {
		var tasks []runner.Task[*job.Job]
		for _, j := range log.Admit(given) {
			tasks = append(tasks, runner.Task[*job.Job]{
				Value: j, Name: j.Name, Needs: j.Needs,
				Retries: j.Retries, AllowFailure: j.AllowFailure, Service: j.Service,
			})
		}
		check(t, r.Add(tasks...))
	}
	r.Close()
	r.Run(t.Context())
	check(t, log.Close())
	for j := range log.live {
		if j.Cleanup == "" {
			t.Errorf("the log still holds %s, which has ended", j.Title())
		}
	}
	slices.Sort(ran)
	return strings.Join(ran, " ")
}

func pointers(list jobs) []*job.Job {
	result := make([]*job.Job, len(list))
	for i, j := range list {
		result[i] = &j
	}
	return result
}

func tempLog(t testing.TB) string { return filepath.Join(t.TempDir(), "run.log") }

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantParts(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}
