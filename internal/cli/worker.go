package cli

import (
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/console"
	"github.com/taskq/taskq/internal/queue/worker"
	"github.com/taskq/taskq/internal/text/phrase"
)

// This file has the commands for workers and pools.

func workerCommand() *cli.Command {
	return &cli.Command{
		Name:  "worker",
		Usage: "run the queue's jobs",
		Description: `Runs queued and remote jobs until it gets a signal. Then it takes nothing new,
and waits for its jobs; a second signal stops them and hands them back. The
commands of --on-failure and --on-end get TASKQ_JOB_NAME, TASKQ_RUN,
TASKQ_STATUS, TASKQ_EXIT and TASKQ_REASON, and the end of the output on stdin.

Examples:
  taskq worker -j 4 --detach
  taskq worker --queue redis://queue.example:6379 --pool gpu
  taskq worker --drain --on-failure 'echo "$TASKQ_JOB_NAME: $TASKQ_REASON"'`,
		Flags: slices.Concat(queueFlags(
			jobsFlag(general, "TASKQ_JOBS, else the CPUs"),
			general.toggle("drain", "exit once no one-off job is left, even one that is due later"),
			general.toggle("detach", "start in the background, unless the pool has a worker on this machine"),
			general.toggle("stop", "send TERM to the pool's workers on this machine, and wait for them"),
			general.textOr("max-output", "keep up to `SIZE` of each run's output", "1G, or 2M with Redis"),
			general.text("on-failure", "run `COMMAND` when a job has failed and has no retries left"),
			general.text("on-end", "run `COMMAND` after every finished run and every skipped tick"),
			general.text("metrics", "serve the pool's status to Prometheus at http://`HOST:PORT`/metrics"),
			general.textOr("grace", "give a job that is told to stop `DURATION` before it is killed", "5s"),
			general.textOr("drain-timeout", "at shutdown, give running jobs `DURATION` to finish", "no limit"),
			general.textOr("lease",
				"with Redis, count as dead after `DURATION` out of touch; jobs end at two thirds of it", "12s"),
			general.toggle("verbose v", "show a line as each job starts and ends"),
		), limitFlags("Limits"), storeFlags()),
		Before: takesNone(""),
		Action: action(work),
	}
}

func work(c *invocation) error {
	options := worker.Options{
		Slots:       valueOr(c.limit(), phrase.CPUs()),
		Drain:       c.isOn("drain"),
		OnFailure:   c.text("on-failure"),
		OnEnd:       c.text("on-end"),
		Verbose:     c.isOn("verbose"),
		Grace:       valueOr(c.duration("grace"), defaultGrace),
		Lease:       valueOr(c.duration("lease"), queue.DefaultLease),
		Resources:   c.resources(),
		Thresholds:  c.thresholds(),
		MemoryLimit: c.memoryLimit(),
	}
	options.CacheDir, options.CacheSize = c.store()
	options.DrainTimeout = valueOr(c.duration("drain-timeout"), math.MaxInt64)
	options.MaxOutput = valueOr(c.size("max-output"), 0)
	if c.given("max-output") && (options.MaxOutput < 256<<10 || options.MaxOutput > 1<<50) {
		c.reject("max-output", "out of range", "give at least 256K, as in --max-output 100M")
	}
	if c.isOn("detach") && c.isOn("stop") {
		c.refuse("keep one", "--detach and --stop exclude each other")
	}
	if options.Lease < time.Second {
		c.reject("lease", "too short", "give it at least 1s")
	}
	if c.given("metrics") && c.text("metrics") == "" {
		c.reject("metrics", "no address", checkVariable)
	}
	return withAnyQueue(c, func(q *console.Console) error {
		switch {
		case c.isOn("stop"):
			return q.StopWorkers()
		case c.isOn("detach"):
			isDetach := func(arg string) bool { return arg == "--detach" || strings.HasPrefix(arg, "--detach=") }
			return q.Detach(slices.DeleteFunc(slices.Clone(os.Args[1:]), isDetach))
		}
		return q.Work(options, c.text("metrics"))
	})
}

func workersCommand() *cli.Command {
	return &cli.Command{
		Name:  "workers",
		Usage: "list the live workers",
		Description: `Shows each worker as of its last heartbeat.

Example:
  taskq workers --queue redis://queue.example:6379`,
		Flags:  queueFlags(jsonFlag()),
		Before: takesNone(""),
		Action: action(func(c *invocation) error {
			return withAnyQueue(c, func(q *console.Console) error { return q.ListWorkers(c.ctx, c.isOn("json")) })
		}),
	}
}

func poolsCommand() *cli.Command {
	return &cli.Command{
		Name:  "pools",
		Usage: "list the queue's pools",
		Description: `Shows each pool that has been used, with its jobs, its live workers and its
health.

Example:
  taskq pools --queue redis://queue.example:6379`,
		Flags:  queueFlags(jsonFlag()),
		Before: takesNone(""),
		Action: action(func(c *invocation) error {
			return withAnyQueue(c, func(q *console.Console) error { return q.ListPools(c.ctx, c.isOn("json")) })
		}),
	}
}

func statusCommand() *cli.Command {
	return &cli.Command{
		Name:  "status",
		Usage: "show whether all is well in a pool",
		Description: `Shows the jobs by state, the oldest wait, overdue ticks, recent failures and the
workers. Exits 1 if work is due and no worker is alive, a tick is overdue, a job
is late, or a worker has met a damaged record.

Examples:
  taskq status
  taskq status --json | jq .oldest_wait`,
		Flags: queueFlags(
			general.toggle("json", "print a JSON object"),
			general.toggle("prometheus", "print metrics in Prometheus's text format"),
		),
		Before: takesNone("status is about a whole pool; for a job, give its name to `taskq ls` or `taskq history`"),
		Action: action(status),
	}
}

func status(c *invocation) error {
	format := console.StatusText
	switch {
	case c.isOn("json") && c.isOn("prometheus"):
		c.refuse("keep one", "--json and --prometheus exclude each other")
	case c.isOn("json"):
		format = console.StatusJSON
	case c.isOn("prometheus"):
		format = console.StatusPrometheus
	}
	return withQueue(c, func(q *console.Console) error {
		healthy, err := q.Status(c.ctx, format)
		if err == nil && !healthy {
			return errJobFailed
		}
		return err
	})
}
