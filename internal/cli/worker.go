package cli

import (
	"errors"
	"time"

	"github.com/taskq/taskq/internal/cli/manual"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/console"
	"github.com/taskq/taskq/internal/queue/worker"
	"github.com/taskq/taskq/internal/text/phrase"
)

func workerCommand() command {
	return command{manual.Command{
		Name:     "worker",
		Summary:  "run the queue's jobs",
		Synopsis: "taskq worker [flags]",
		Description: `Runs queued and remote jobs until it gets a signal. Then it takes nothing new, gives its jobs --drain-timeout to finish, stops them and hands them back. The commands of --on-failure and --on-end get TASKQ_JOB_NAME, TASKQ_RUN, TASKQ_STATUS, TASKQ_EXIT and TASKQ_REASON, and the end of the output on stdin.

Examples:
  taskq worker -j 4
  taskq worker --queue redis://queue.example:6379 --pool gpu
  taskq worker --drain --on-failure 'echo "$TASKQ_JOB_NAME: $TASKQ_REASON"'`,
		Flags: append(queueFlags(
			flag{Long: "jobs", Short: "j", Placeholder: "N", Usage: "run at most N jobs at a time; 0 is no limit", Default: "TASKQ_JOBS, else the CPUs"},
			flag{Long: "drain", Usage: "exit once no one-off job is left, even one that is due later"},
			flag{Long: "on-failure", Placeholder: "COMMAND", Usage: "run COMMAND when a job has failed and has no retries left"},
			flag{Long: "on-end", Placeholder: "COMMAND", Usage: "run COMMAND after every finished run and every skipped tick"},
			flag{Long: "metrics", Placeholder: "ADDRESS", Usage: "serve the pool's status to Prometheus at http://ADDRESS/metrics"},
			flag{Long: "grace", Placeholder: "DURATION", Usage: "give a job that is told to stop DURATION before it is killed", Default: "5s"},
			flag{Long: "drain-timeout", Placeholder: "DURATION", Usage: "at shutdown, give running jobs DURATION to finish", Default: "--grace"},
			flag{Long: "lease", Placeholder: "DURATION", Usage: "count as dead after DURATION out of touch; jobs are killed at two thirds of it", Default: "12s"},
			flag{Long: "verbose", Short: "v", Usage: "show a line as each job starts and ends"},
		), append(limitFlags("Limits"), cacheFlags()...)...),
	}, work}
}

func work(c *invocation) error {
	options := worker.Options{
		Slots: valueOr(c.limit(), phrase.CPUs()), Drain: c.isOn("drain"), OnFailure: c.text("on-failure"), OnEnd: c.text("on-end"), Verbose: c.isOn("verbose"),
		Grace: valueOr(c.duration("grace"), defaultGrace), Lease: valueOr(c.duration("lease"), queue.DefaultLease),
	}
	options.Resources, options.Thresholds = c.resources(), c.thresholds()
	options.CacheDir, options.CacheSize = c.cache()
	options.DrainTimeout = valueOr(c.duration("drain-timeout"), options.Grace)
	if options.Lease < time.Second {
		c.reject("lease", "give it at least 1s", errors.New("too short"))
	}
	if c.given("metrics") && c.text("metrics") == "" {
		c.reject("metrics", "check that the variable it came from is set", errors.New("no address"))
	}
	if c.err != nil {
		return c.err
	}
	return withQueue(c, func(q *console.Console) error { return q.Work(options, c.text("metrics")) })
}
