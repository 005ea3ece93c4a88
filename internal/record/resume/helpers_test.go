package resume

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/record/runlog"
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
	log, resumer, err := open(path, tr.resume)
	check(t, err)
	var (
		mu  sync.Mutex
		ran []string
	)
	execute := func(ctx context.Context, a runner.Attempt[job.Entry]) runner.Result {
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
	r := runner.New(execute, runner.Options[job.Entry]{
		Limit: 2,
		Observe: func(e runlog.Event) {
			if err := log.Observe(e); err != nil {
				t.Error(err)
			}
		},
	})
	add := func(view job.View) {
		if tr.resume {
			chosen, err := resumer.Choose(view)
			check(t, err)
			for _, c := range chosen {
				log.Track(c.Job)
			}
			view = ViewOf(chosen)
		} else {
			log.Admit(view)
		}
		var tasks []runner.Task[job.Entry]
		for _, j := range view {
			tasks = append(tasks, runner.Task[job.Entry]{
				Value: j, Name: j.Name, Needs: j.WaitNames(),
				Retries: j.Retries, AllowFailure: j.AllowFailure, Service: j.Service,
			})
		}
		check(t, r.Add(tasks...))
	}
	if tr.stream {
		var graph job.Graph
		for _, j := range tr.jobs {
			add(job.View{graph.Append(&j).Whole()})
		}
	} else {
		add(job.NewGraph(tr.jobs).All())
	}
	r.Close()
	r.Run(t.Context())
	check(t, log.Close())
	slices.Sort(ran)
	return strings.Join(ran, " ")
}

// open begins a run in the log, as taskq does.
func open(path string, resume bool) (log *runlog.Log, resumer *Resumer, err error) {
	log, err = runlog.Open(path)
	if err != nil {
		return nil, nil, err
	}
	if resume {
		resumer, err = Open(path, log.Salt, Options{})
	}
	if err != nil {
		return nil, nil, errors.Join(err, log.Close())
	}
	return log, resumer, log.Begin(runlog.Setup{})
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
