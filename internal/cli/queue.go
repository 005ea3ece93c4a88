package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/hint"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/connect"
)

const defaultPool = "default"

func noWorkers(q connect.Connection) string {
	command := "taskq worker"
	if q.Pool != defaultPool {
		command += " --pool " + q.Pool
	}
	return "no worker is alive; start one with `" + command + "`"
}

// queueFlags do not let the library read the environment: it would show a password in --help.
func queueFlags(others ...cli.Flag) []cli.Flag {
	const category = "Queue:"
	return append(others,
		&cli.StringFlag{Category: category, Name: "queue", TakesFile: true, Usage: "use the queue at `ADDRESS`: a redis://, rediss:// or unix:// URL, or a file", DefaultText: "TASKQ_QUEUE, else a file under XDG_STATE_HOME"},
		&cli.StringFlag{Category: category, Name: "pool", Usage: "use the jobs and workers of the pool `NAME`", DefaultText: "TASKQ_POOL, else default"},
	)
}

func openQueue(c *cli.Context) (connect.Connection, error) {
	for _, name := range []string{"queue", "pool"} {
		if c.IsSet(name) && c.String(name) == "" {
			return connect.Connection{}, hint.Errorf("check that the variable it came from is set", "--%s is empty", name)
		}
	}
	q, err := connect.Open(c.Context, cmp.Or(c.String("queue"), os.Getenv("TASKQ_QUEUE")), cmp.Or(c.String("pool"), os.Getenv("TASKQ_POOL"), defaultPool))
	return q, queueError(err)
}

// withQueue runs action on the queue that the flags name.
func withQueue(c *cli.Context, action func(connect.Connection) error) error {
	q, err := openQueue(c)
	if err != nil {
		return err
	}
	defer q.Close()
	return queueError(action(q))
}

// queueError makes whatever is not the user's mistake a failure of taskq itself.
func queueError(err error) error {
	if errors.Is(err, queue.ErrRefused) {
		return err
	}
	return internalError(err)
}

func note(format string, args ...any) { fmt.Fprintf(os.Stderr, "taskq: "+format+"\n", args...) }

// lacksWorkers is false if the store cannot say: the command's own step will fail then.
func lacksWorkers(c *cli.Context, q connect.Connection) bool {
	workers, err := q.Workers(c.Context)
	return err == nil && len(workers) == 0
}

func wantOperands(c *cli.Context, least, most int) error {
	switch {
	case c.NArg() < least:
		return hint.Errorf("`taskq ls` lists the names", "%s needs the name of a job", c.Command.Name)
	case c.NArg() > most:
		return hint.Errorf(seeHelp(c.Command.HelpName), "unexpected %q", c.Args().Get(most))
	}
	return nil
}
