package run

import (
	"context"
	"slices"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/display/ui"
	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/input"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/run/stack"
	"github.com/taskq/taskq/runner"
)

// handover is what outlasts each run of a watch. An edit of the jobfile ends one run and begins
// another, which goes on with the jobs that the edit has left alone. Other runs have a nil one.
type handover struct {
	// quitting ends when the user asks for the end, which may be between two runs.
	quitting context.Context
	quit     context.CancelCauseFunc

	// The first run opens these, and close ends them.
	launcher *proc.Launcher
	table    *stack.Table
	server   *stack.Server
	// view and output are those of the run before.
	view   *ui.View
	output *display.Output

	processes processes
	// jobs holds, by its node in the next run, each job that does not begin afresh there.
	jobs     map[*job.Node]keptJob
	cleanups []keptCleanup
}

// keptJob is what one run tells the next of a job.
type keptJob struct {
	progress runner.Progress
	// earlier is its node in the run before. If the job is Held, this and the other fields are empty.
	earlier *job.Node
	// watched is nil if it has no inputs, and env unless it rereads its env files.
	watched *watchedJob
	env     []string
	// service is set if it is Up, and isSettled if neither it nor a need has changed.
	service   *liveService
	isSettled bool
}

func newHandover() *handover {
	h := &handover{processes: processes{byNode: map[*job.Node]*process{}}}
	h.quitting, h.quit = context.WithCancelCause(context.Background())
	return h
}

// kept returns the zero value for a job that begins afresh.
func (h *handover) kept(n *job.Node) keptJob {
	if h == nil {
		return keptJob{}
	}
	return h.jobs[n]
}

// takeCleanups makes the caller the one who has to run them.
func (h *handover) takeCleanups() (kept []keptCleanup) {
	if h != nil {
		kept, h.cleanups = h.cleanups, nil
	}
	return kept
}

// close ends what the last run had handed over, if a signal or an error kept the next from taking it.
func (h *handover) close(last Config) {
	h.processes.close()
	if len(h.cleanups) > 0 { // A run with no jobs and no files always opens, and runs only the cleanups.
		Run(Config{
			Input: &input.Input{Graph: last.Input.Graph, Path: last.Input.Path}, Grace: last.Grace,
			Output: display.Options{Color: last.Output.Color, Quiet: true}, handover: h,
		})
	}
	if h.launcher != nil {
		over, end := context.WithCancel(context.Background())
		end()
		h.launcher.FinishOutput(over)
		h.launcher.Close()
	}
	if h.server != nil {
		h.server.Close()
	}
}

// pairJobs returns the node that each job has after an edit. Jobs with one title are paired in their order.
func pairJobs(before, after job.View) map[*job.Node]*job.Node {
	byTitle, pairs := map[string][]*job.Node{}, map[*job.Node]*job.Node{}
	for _, j := range after {
		byTitle[j.Title()] = append(byTitle[j.Title()], j.Node)
	}
	for _, j := range before {
		if same := byTitle[j.Title()]; len(same) > 0 {
			pairs[j.Node], byTitle[j.Title()] = same[0], same[1:]
		}
	}
	return pairs
}

// handOver follows the last event of a run. If another is to follow, it decides how each job begins there.
func (w *watcher) handOver() {
	if w == nil || w.next == nil {
		return
	}
	earlier, entries := map[*job.Node]job.Entry{}, w.run.Input.Selected.ByID()
	for before, after := range w.successors {
		earlier[after] = entries[before.ID]
	}
	h, kept := w.run.handover, map[*job.Node]keptJob{}
	// definitions holds what each job that is handed over was started as, by its node in this run.
	definitions := map[*job.Node]*job.Node{}
	for _, e := range w.next.Input.Selected.NeedsFirst() {
		before := earlier[e.Node]
		k := w.keep(before, e, kept)
		if k.progress != runner.Fresh {
			kept[e.Node] = k
		}
		if k.earlier == nil {
			continue
		}
		definitions[before.Node] = e.Node
		if k.service != nil {
			definitions[before.Node] = h.processes.move(before.Node, e.Node, k.service.isStale)
		}
	}
	h.jobs, h.cleanups = kept, w.run.cleanups.handOver(w.successors, definitions)
	h.view, h.output = w.run.screen.view, w.run.output
}

// keep takes a job as it was, if it was, and as it is. Its needs are in kept unless they begin afresh.
func (w *watcher) keep(before, after job.Entry, kept map[*job.Node]keptJob) keptJob {
	needsAreSettled, waitsForService := true, false
	for _, need := range after.Waits {
		k := kept[need]
		needsAreSettled = needsAreSettled && k.isSettled
		waitsForService = waitsForService || k.progress != runner.Fresh && !k.isSettled
	}
	if n := before.Node; n != nil {
		k := keptJob{earlier: n, watched: w.watched[n], progress: w.ended[n], env: w.envAtStart(n)}
		service, isDue := w.rollout.handOver(n)
		isSame := doSameWork(before, after, k.env) && !k.watched.isPaused()
		k.isSettled = isSame && needsAreSettled && !isDue
		if w.run.handover.processes.find(n) != nil {
			service.isStale = service.isStale || !isSame
			k.progress, k.service, k.isSettled = runner.Up, service, k.isSettled && !service.isStale
			if service.isStale { // It is to restart, whatever its inputs do.
				k.watched = nil
			}
			return k
		}
		if k.isSettled && k.progress != runner.Fresh {
			return k
		}
	}
	if waitsForService { // It must not meet a server that is about to be replaced.
		return keptJob{progress: runner.Held}
	}
	return keptJob{}
}

// doSameWork compares two jobs by their keys, and by what decides whether they run.
// env, if set, is what the first was started with.
func doSameWork(before, after job.Entry, env []string) bool {
	const parts = job.Logged | job.Patterns
	was := *before.Job
	if env != nil {
		was.Env = env
	}
	return was.Digest("", parts) == after.Digest("", parts) && was.Service == after.Service &&
		was.If == after.If && was.At == after.At && !was.Repeats() && !after.Repeats() &&
		slices.Equal(was.Probes, after.Probes) && slices.Equal(before.WaitNames(), after.WaitNames())
}

// noteEnd keeps track of the jobs that need not run again.
func (w *watcher) noteEnd(event display.Event) {
	switch n := event.Value.Node; {
	case event.Kind == runner.Restarted:
		delete(w.ended, n)
	case event.Final && event.ByHand && n.Service:
		w.ended[n] = runner.Stopped
	case !event.Releases:
	case event.Status == runner.Skipped:
		w.ended[n] = runner.LeftOut
	case event.Status == runner.OK && !n.Service:
		w.ended[n] = runner.Done
	}
}
