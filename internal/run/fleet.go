package run

import (
	"cmp"
	"context"
	"sync"

	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/queue/transfer"
	"github.com/taskq/taskq/jobfile"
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
	// RunWith runs a command of the job. If there are files, it does so in a fresh directory that holds them.
	RunWith(context.Context, *job.Job, proc.Command, proc.Streams, *transfer.Order) proc.Outcome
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

// fleet is the Backend of a remote run. It gives each job to its pool.
type fleet struct {
	run *run
	// divided is set once a job has named a pool. From then on, each pool's slots
	// are a resource, so that jobs which wait for one pool leave the limit to the others.
	divided bool
	// here runs the if commands of a transfer, which ask about the files of this machine. It is nil otherwise.
	here *local

	poolsMu sync.Mutex
	pools   map[string]PoolLauncher

	slotsMu sync.Mutex
	slots   map[string]int
}

func (f *fleet) Check(j *job.Job) error {
	if err := jobfile.CheckRemote(j); err != nil || !f.run.Transfer {
		return err
	}
	return checkTransfer(j)
}

func (*fleet) Configure(rules *runner.Options[job.Entry]) { rules.Queued = true }

// Open opens the pools that are known to be needed, so that a bad one stops the run before it starts.
func (f *fleet) Open() (err error) {
	if f.run.Transfer {
		f.here = &local{run: f.run}
		if err := f.here.Open(); err != nil {
			return err
		}
	}
	for _, j := range f.run.Input.Selected {
		if err == nil {
			err = f.openPoolOf(j.Job)
		}
	}
	if err == nil && f.run.isStream() {
		err = f.openPool(f.run.Remote.Pool)
	}
	if err != nil {
		f.Close()
	}
	return err
}

// Admit opens the jobs' pools, and has their tasks wait for a slot there.
func (f *fleet) Admit(tasks []runner.Task[job.Entry]) error {
	for i := range tasks {
		task, j := &tasks[i], tasks[i].Value.Job
		if err := f.openPoolOf(j); err != nil {
			return internalError{err}
		}
		if f.divided && runsAnything(j) {
			task.Uses = append(task.Uses, runner.Use{Resource: slotsOf(f.poolOf(j)), Units: 1})
		}
	}
	return nil
}

func (f *fleet) poolOf(j *job.Job) string { return cmp.Or(j.Pool, f.run.Remote.Pool) }

// slotsOf names a resource, in a way that no user can.
func slotsOf(pool string) string { return "slots of pool " + pool }

func runsAnything(j *job.Job) bool { return !j.OnlyGathers() || j.If != "" }

func (f *fleet) openPoolOf(j *job.Job) error {
	if !runsAnything(j) {
		return nil
	}
	f.divided = f.divided || j.Pool != ""
	return f.openPool(f.poolOf(j))
}

func (f *fleet) openPool(pool string) error {
	if f.launcherOf(pool) != nil {
		return nil
	}
	offer := func(slots int) { f.offer(pool, slots) }
	launcher, err := f.run.Remote.Open(pool, Hooks{Note: f.run.output.Note, Fail: f.run.fail, Offer: offer})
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
	f.run.runner.SetResource(slotsOf(pool), slots)
	f.run.runner.SetDefaultLimit(total)
}

func (f *fleet) Run(ctx context.Context, call Call) proc.Outcome {
	if f.here != nil && call.IsCheck {
		return f.here.Run(ctx, call)
	}
	var files *transfer.Order
	if f.run.Transfer {
		files = filesOf(call)
	}
	j := *call.Node.Job
	j.Priority = call.Priority
	return f.launcherOf(f.poolOf(&j)).RunWith(ctx, &j, call.Command, call.Streams, files)
}

// Suspend leaves the jobs running, since they are on other machines.
func (*fleet) Suspend(pause func()) { pause() }

func (f *fleet) Kill() {
	if f.here != nil {
		f.here.Kill()
	}
	f.eachPool(PoolLauncher.Kill)
}

func (f *fleet) Close() {
	if f.here != nil {
		f.here.Close()
	}
	f.eachPool(PoolLauncher.Close)
}

func (f *fleet) eachPool(act func(PoolLauncher)) {
	var all sync.WaitGroup
	f.poolsMu.Lock()
	for _, launcher := range f.pools {
		all.Go(func() { act(launcher) })
	}
	f.poolsMu.Unlock()
	all.Wait()
}
