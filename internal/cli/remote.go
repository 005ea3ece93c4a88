package cli

import (
	"github.com/taskq/taskq/internal/queue/remote"
	"github.com/taskq/taskq/internal/run"
	"github.com/taskq/taskq/internal/text/hint"
)

func remoteFlags() []flag {
	return queueFlags(flag{Long: "remote", Group: "Queue", Usage: "have the queue's workers run the jobs, in their own directory and environment; -j then defaults to their slots"})
}

// useRemote makes the run a remote one if the flags ask for that.
func useRemote(c *invocation, config *run.Config) error {
	if !c.isOn("remote") {
		if c.given("queue") || c.given("pool") {
			return hint.Errorf("add --remote to run the jobs on the workers", "--queue and --pool do nothing in a local run")
		}
		return nil
	}
	own, err := openQueue(c)
	if err != nil {
		return err
	}
	open := func(pool string, hooks run.Hooks) (run.PoolLauncher, error) {
		q := own
		if pool != own.Queue.Pool {
			connection, err := own.Queue.OpenPool(c.ctx, pool)
			if err != nil {
				return nil, err
			}
			q = c.consoleOf(connection)
		}
		q.SayIfPaused(c.ctx, hooks.Note)
		return remote.New(q.Queue.Queue, remote.Options{
			Grace: config.Grace, Prepare: q.Queue.Place, Capacity: hooks.Offer, Note: hooks.Note, Fail: hooks.Fail,
			NoWorkers: func() { hooks.Note(q.NoWorkers()) },
		})
	}
	config.Remote = &run.Remote{Pool: own.Queue.Pool, Open: open, Abandon: func() { own.Queue.Close() }}
	return nil
}
