package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/taskq/taskq/internal/cli/manual"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/console"
	"github.com/taskq/taskq/internal/text/hint"
)

const defaultPool = "default"

// queueFlags do not let the library read the environment: it would show a password in --help.
func queueFlags(others ...flag) []flag {
	const group = "Queue"
	return append(others,
		flag{Long: "queue", Placeholder: "ADDRESS", Group: group, Takes: manual.Address, Usage: "use the queue at ADDRESS: a redis://, rediss:// or unix:// URL, or a file", Default: "TASKQ_QUEUE, else a file under XDG_STATE_HOME"},
		flag{Long: "pool", Placeholder: "NAME", Group: group, Usage: "use the jobs and workers of the pool NAME", Default: "TASKQ_POOL, else default"},
	)
}

func openQueue(c *invocation) (*console.Console, error) {
	for _, name := range []string{"queue", "pool"} {
		if c.given(name) && c.text(name) == "" {
			return nil, hint.Errorf("check that the variable it came from is set", "--%s is empty", name)
		}
	}
	c.ctx = queue.WithNotes(c.ctx, func(text string) { fmt.Fprintln(os.Stderr, "taskq:", text) })
	address := cmp.Or(c.text("queue"), os.Getenv("TASKQ_QUEUE"))
	if console.NamesFile(address) {
		address = c.path(address)
	}
	connection, err := console.Open(c.ctx, address, cmp.Or(c.text("pool"), os.Getenv("TASKQ_POOL"), defaultPool))
	if err != nil {
		return nil, queueError(err)
	}
	return c.consoleOf(connection), nil
}

func (c *invocation) consoleOf(connection console.Connection) *console.Console {
	q := &console.Console{Queue: connection, Stdout: os.Stdout, Stderr: os.Stderr}
	if c.given("queue") {
		q.QueueArgs = append(q.QueueArgs, "--queue", console.WithoutCredentials(connection.Address))
	}
	if c.given("pool") || connection.Pool != defaultPool {
		q.QueueArgs = append(q.QueueArgs, "--pool", connection.Pool)
	}
	return q
}

// withQueue runs action on the queue that the flags name.
func withQueue(c *invocation, action func(*console.Console) error) error {
	q, err := openQueue(c)
	if err != nil {
		return err
	}
	defer q.Queue.Close()
	return queueError(action(q))
}

// queueError makes whatever is not the user's mistake a failure of taskq itself.
func queueError(err error) error {
	if errors.Is(err, queue.ErrRefused) {
		return err
	}
	return internalError(err)
}

func jsonFlag() flag { return flag{Long: "json", Usage: "print a JSON array"} }

// jobNames are the operands of a command that acts on queued jobs.
func jobNames(least, most int) manual.Operands {
	return manual.Operands{Least: least, Most: most, Noun: "the name of a job", Hint: "`taskq ls` lists the names"}
}
