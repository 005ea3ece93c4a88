package cli

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/console"
)

// This file has what the commands of the queue share.

const (
	queueGroup group = "Queue"

	defaultPool = "default"
	aboutNames  = "A NAME may be a glob, in quotes, or the name of a matrix."
	seeLs       = "`taskq ls` lists the names"
)

// queueFlags do not let the library read the environment: it would show a password in --help.
func queueFlags(others ...cli.Flag) []cli.Flag {
	return append(others,
		queueGroup.textOr("queue", "use the queue at `ADDRESS`: a redis://, rediss:// or unix:// URL, or a file",
			"TASKQ_QUEUE, else a file under XDG_STATE_HOME"),
		queueGroup.textOr("pool", "use the jobs and workers of the pool `NAME`", "TASKQ_POOL, else default"),
	)
}

// openQueue opens the queue that the flags name, unless a flag has been refused.
func openQueue(c *invocation) (*console.Console, error) {
	address := cmp.Or(c.nonEmpty("queue"), os.Getenv("TASKQ_QUEUE"))
	pool := cmp.Or(c.nonEmpty("pool"), os.Getenv("TASKQ_POOL"), defaultPool)
	if c.err != nil {
		return nil, c.err
	}
	if console.NamesFile(address) {
		address = c.path(address)
	}
	c.ctx = queue.WithNotes(c.ctx, func(text string) { note("%s", text) })
	connection, err := console.Open(c.ctx, address, pool)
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

// withQueue runs do on a pool that exists. Only the user's own default pool counts as
// empty before its first use, since it has no name to mistype.
func withQueue(c *invocation, do func(*console.Console) error) error {
	return withAnyQueue(c, func(q *console.Console) error {
		if c.given("queue") || os.Getenv("TASKQ_QUEUE") != "" || q.Queue.Pool != defaultPool {
			if err := q.Queue.MustExist(c.ctx); err != nil {
				return err
			}
		}
		return do(q)
	})
}

// withAnyQueue runs do on the queue that openQueue gives, whether or not its pool exists.
func withAnyQueue(c *invocation, do func(*console.Console) error) error {
	q, err := openQueue(c)
	if err != nil {
		return err
	}
	defer q.Queue.Close()
	return queueError(do(q))
}

// queueError makes whatever is not the user's mistake a failure of taskq itself.
func queueError(err error) error {
	if errors.Is(err, queue.ErrRefused) {
		return err
	}
	return internalError(err)
}

func jsonFlag() cli.Flag { return general.toggle("json", "print a JSON array") }

func stateChoices() []string { return words(append(queue.States(), console.Lost)...) }

func stateFlag() cli.Flag {
	return general.list("state", "take only the jobs in `STATE`", stateChoices()...)
}

// selection reads the operands and --state, which may also list several with commas.
func (c *invocation) selection() console.Selection {
	selection := console.Selection{Names: c.operands}
	for _, list := range c.list("state") {
		for text := range strings.SplitSeq(list, ",") {
			state := strings.ToLower(strings.TrimSpace(text))
			if !slices.Contains(stateChoices(), state) {
				c.refuse("choose from "+strings.Join(stateChoices(), ", "), "--state %q: no such state", text)
			}
			selection.States = append(selection.States, queue.State(state))
		}
	}
	return selection
}

// onQueue is action for a command that has nothing to check before the queue is opened.
func onQueue(do func(*invocation, *console.Console) error) cli.ActionFunc {
	return action(func(c *invocation) error {
		return withQueue(c, func(q *console.Console) error { return do(c, q) })
	})
}
