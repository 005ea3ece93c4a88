package run

import (
	"sync"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/runner"
)

// controls steers a run from outside, as --ui, --watch and signals do. Its methods
// may be called from any goroutine, and never wait for the output.
type controls struct {
	run *run
	// forced holds the IDs of the jobs whose next run does not ask whether they are up to date.
	forced sync.Map

	mu sync.Mutex
	// tasks holds the runner's ID of each job, by its ID in the graph.
	tasks map[int]int

	resizing sync.Mutex
}

func (c *controls) admit(jobs job.View, first int) {
	if !c.run.KeepOpen {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.tasks == nil {
		c.tasks = map[int]int{}
	}
	for i, j := range jobs {
		c.tasks[j.ID] = first + i
	}
}

// tasksOf leaves out any job that is not in the run.
func (c *controls) tasksOf(jobs []*job.Node) (ids []int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, n := range jobs {
		if id, known := c.tasks[n.ID]; known {
			ids = append(ids, id)
		}
	}
	return ids
}

func (c *controls) restart(jobs ...*job.Node) {
	c.run.sh.forget()
	c.run.runner.Restart(c.tasksOf(jobs)...)
}

func (c *controls) stop(jobs ...*job.Node) { c.run.runner.Stop(c.tasksOf(jobs)...) }

// rerun is restart for a job that is to run even if it is up to date.
func (c *controls) rerun(n *job.Node) {
	c.forced.Store(n.ID, true)
	c.restart(n)
}

// whyForced says why the job is to run even if it is up to date, or is "". It tells of a rerun only once.
func (c *controls) whyForced(n *job.Node) string {
	if _, forced := c.forced.LoadAndDelete(n.ID); forced {
		return "it was restarted by hand"
	}
	return c.run.whyForced()
}

// changeLimit raises or lowers -j, never below 1, and returns the new one. Zero is no limit.
func (c *controls) changeLimit(by int) int {
	c.resizing.Lock()
	defer c.resizing.Unlock()
	limit := c.run.runner.ChangeLimit(by)
	if server := c.run.tokens.server; server != nil {
		server.Resize(limit)
	}
	return limit
}

// cancelledObserver fails a run in which a job was cancelled other than by hand, as
// a remote job can be by someone else, unless a restart has made up for that.
func cancelledObserver(r *run) (Observer, error) {
	cancelled := map[int]bool{}
	return Observer{
		Event: func(event Event) {
			switch {
			case event.Kind == runner.Restarted:
				delete(cancelled, event.ID)
			case event.Status != runner.Cancelled || event.Value.Service || event.ByHand:
			case r.KeepOpen || len(cancelled) == 0: // With no restarts, one settles it.
				cancelled[event.ID] = true
			}
		},
		Close: func() error {
			r.change(func(result *Result) { result.JobsFailed = len(cancelled) > 0 })
			return nil
		},
	}, nil
}
