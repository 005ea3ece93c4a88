package cli

import (
	"cmp"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/connect"
)

func logsCommand() *cli.Command {
	return &cli.Command{
		Name:      "logs",
		Usage:     "print a queued job's output",
		UsageText: "taskq logs [flags] NAME",
		Description: `Prints the last 1 MiB that the job's attempts and ticks wrote, each stream to its own.

Example:
  taskq logs report -f`,
		Flags:  queueFlags(&cli.BoolFlag{Name: "follow", Aliases: []string{"f"}, Usage: "go on until the job has finished"}),
		Action: logs,
	}
}

func logs(c *cli.Context) error {
	if err := wantOperands(c, 1, 1); err != nil {
		return err
	}
	name := c.Args().First()
	reader := &queue.Reader{Stdout: os.Stdout, Stderr: os.Stderr, Dropped: func(bytes int64) {
		note("%d bytes were dropped here: only the last 1 MiB is kept", bytes)
	}}
	return withQueue(c, func(q connect.Connection) (err error) {
		look := func() (done bool, err error) {
			found, err := q.Get(c.Context, name)
			if err != nil {
				return false, err
			}
			if found[0] == nil {
				return false, queue.NoSuchJob(name)
			}
			err = q.Copy(c.Context, found[0], reader)
			return found[0].Finished() || reader.Err != nil, err
		}
		if c.Bool("follow") {
			err = q.Follow(c.Context, []queue.Topic{queue.JobTopic(name)}, look)
		} else {
			_, err = look()
		}
		return cmp.Or(reader.Err, err)
	})
}
