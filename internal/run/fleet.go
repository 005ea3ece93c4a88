package run

import (
	"cmp"
	"context"
	"sync"

	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/queue/transfer"
	"github.com/taskq/taskq/runner"
)

// Remote says where the jobs of a remote run go. Plan needs none of its fields.
type Remote struct {
	// Pool is for the jobs that name none.
	Pool string
	// Open is called once for each pool that the run uses.
	Open func(pool string, hooks Hooks) (PoolLauncher, error)
	// Abandon closes the queue of a run that will not take place.
	Abandon func()
}

// PoolLauncher runs commands on the workers of one pool.
type PoolLauncher interface {
	// RunWith is Launcher.Run. If there are files, the command runs in a fresh directory that holds them.
	RunWith(ctx context.Context, j *job.Job, command proc.Command, streams proc.Streams, files *transfer.Order) proc.Outcome
	Kill()
	Close()
}

// Hooks let a launcher act on the run, from any goroutine.
type Hooks struct {
	// Note blocks while the reader of stderr is slow.
	Note func(text string)
	// Offer says how many jobs the launcher would like at a time.
	Offer func(slots int)
	// Fail stops the run as a failure of taskq itself.
	Fail func(error)
}

// fleet is the Launcher of a remote run. It gives each job to its pool.
type fleet struct {
	*session
	// divided is set once a job has named a pool. From then on, each pool's slots
	// are a resource, so that jobs which wait for one pool leave the limit to the others.
	divided bool

	poolsMu sync.Mutex
	pools   map[string]PoolLauncher

	slotsMu sync.Mutex
	slots   map[string]int
}

// openFleet opens the pools that are known to be needed, so that a bad one stops the run before it starts.
func (s *session) openFleet() (*fleet, error) {
	f := &fleet{session: s, pools: map[string]PoolLauncher{}, slots: map[string]int{}}
	if s.config.Transfer {
		s.checker.KeepAllNeeds()
	}
	err := f.openPoolsOf(s.config.Jobs)
	if err == nil && s.config.Stream != nil {
		err = f.openPool(s.config.Remote.Pool)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *fleet) poolOf(j *job.Job) string { return cmp.Or(j.Pool, f.config.Remote.Pool) }

// slotsOf names a resource, in a way that no user can.
func slotsOf(pool string) string { return "slots of pool " + pool }

func runsAnything(j *job.Job) bool { return !j.OnlyGathers() || j.If != "" }

func (f *fleet) openPoolsOf(jobs []*job.Job) error {
	for _, j := range jobs {
		if !runsAnything(j) {
			continue
		}
		f.divided = f.divided || j.Pool != ""
		if err := f.openPool(f.poolOf(j)); err != nil {
			return err
		}
	}
	return nil
}

func (f *fleet) openPool(pool string) error {
	if f.launcherOf(pool) != nil {
		return nil
	}
	launcher, err := f.config.Remote.Open(pool, Hooks{Note: f.output.Note, Fail: f.fail, Offer: func(slots int) { f.offer(pool, slots) }})
	if err != nil {
		return err
	}
	f.poolsMu.Lock()
	defer f.poolsMu.Unlock()
	f.pools[pool] = launcher
	return nil
}

func (f *fleet) launcherOf(pool string) PoolLauncher {
	f.poolsMu.Lock()
	defer f.poolsMu.Unlock()
	return f.pools[pool]
}

func (f *fleet) offer(pool string, slots int) {
	f.slotsMu.Lock()
	defer f.slotsMu.Unlock()
	f.slots[pool] = slots
	total := 0
	for _, slots := range f.slots {
		total += slots
	}
	f.runner.SetResource(slotsOf(pool), slots)
	f.runner.Offer(total)
}

// place opens the jobs' pools, and has their tasks wait for a slot there. It does nothing in a local run, whose fleet is nil.
func (f *fleet) place(jobs []*job.Job, tasks []runner.Task[*job.Job]) error {
	if f == nil {
		return nil
	}
	if err := f.openPoolsOf(jobs); err != nil {
		f.fail(err)
		return runner.ErrClosed
	}
	for i := range tasks {
		if task := &tasks[i]; f.divided && runsAnything(task.Value) {
			task.Uses = append(task.Uses, runner.Use{Resource: slotsOf(f.poolOf(task.Value)), Units: 1})
		}
	}
	return nil
}

func (f *fleet) Run(ctx context.Context, j *job.Job, command proc.Command, streams proc.Streams) proc.Outcome {
	return f.launcherOf(f.poolOf(j)).RunWith(ctx, j, command, streams, f.filesOf(j, j.Outputs))
}

func (f *fleet) Check(ctx context.Context, j *job.Job, command proc.Command, streams proc.Streams) proc.Outcome {
	return f.launcherOf(f.poolOf(j)).RunWith(ctx, j, command, streams, f.filesOf(j, nil))
}

// filesOf returns nil in a run that transfers none.
func (f *fleet) filesOf(j *job.Job, outputs []string) *transfer.Order {
	if !f.config.Transfer {
		return nil
	}
	order := ownFiles(j, outputs)
	for dir, patterns := range f.checker.OutputsOfNeeds(j) {
		order.Inputs = append(order.Inputs, transfer.Patterns{Dir: dir, Patterns: patterns})
	}
	return order
}

func ownFiles(j *job.Job, outputs []string) *transfer.Order {
	return &transfer.Order{Dir: j.Dir, Inputs: []transfer.Patterns{{Dir: j.Dir, Patterns: j.Inputs}}, Extras: j.EnvFiles, Outputs: outputs}
}

func (f *fleet) Kill()  { f.eachPool(PoolLauncher.Kill) }
func (f *fleet) Close() { f.eachPool(PoolLauncher.Close) }

func (f *fleet) eachPool(act func(PoolLauncher)) {
	var all sync.WaitGroup
	f.poolsMu.Lock()
	for _, launcher := range f.pools {
		all.Go(func() { act(launcher) })
	}
	f.poolsMu.Unlock()
	all.Wait()
}
