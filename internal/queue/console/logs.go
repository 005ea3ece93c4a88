package console

import (
	"cmp"
	"context"
	"slices"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/runner"
)

// Logs prints a job's output, each stream to its own. With follow, it goes on until the job has finished.
func (c *Console) Logs(ctx context.Context, name string, follow bool) error {
	reader := c.reader(name)
	look := func() (done bool, err error) {
		record, err := c.find(ctx, name)
		if err != nil {
			return false, err
		}
		if !follow && record.Output.End == record.Output.Base && record.State != queue.State(runner.OK) {
			c.note("%q has no output, and its state is %s", name, record.State)
		}
		err = c.Queue.Copy(ctx, record, reader)
		if follow && err == nil && record.Finished() {
			c.noteBadEnd(name, record.Last)
		}
		return record.Finished() || reader.Err != nil, err
	}
	return c.copy(ctx, name, follow, reader, look)
}

// LogsOfRun is Logs for one run in the job's history.
func (c *Console) LogsOfRun(ctx context.Context, name string, number int, follow bool) error {
	reader := c.reader(name)
	look := func() (done bool, err error) {
		record, err := c.find(ctx, name)
		if err != nil {
			return false, err
		}
		run, err := c.runOf(ctx, record, number)
		if err == nil {
			err = c.Queue.CopyRun(ctx, record, run, reader)
		}
		if follow && err == nil && !run.Ended.IsZero() {
			c.noteBadEnd(name, &run.Result)
		}
		return !run.Ended.IsZero() || reader.Err != nil, err
	}
	return c.copy(ctx, name, follow, reader, look)
}

// noteBadEnd keeps the end of a log that was followed from looking like a success.
func (c *Console) noteBadEnd(name string, result *queue.Result) {
	if result.Status != runner.OK {
		c.note("%q did not succeed: %s", name, cell(string(result.Reason)))
	}
}

// runOf finds a run by its number. One that waits for its first attempt has no output yet.
func (c *Console) runOf(ctx context.Context, record *queue.Record, number int) (queue.Entry, error) {
	name := string(record.Name)
	if record.Run != nil && record.Run.Number == number {
		run, _ := record.CurrentRun()
		return run, nil
	}
	entries, err := c.Queue.Entries(ctx, record)
	i := slices.IndexFunc(entries, func(e queue.Entry) bool { return e.Attempt.Run == number })
	switch {
	case err != nil:
		return queue.Entry{}, err
	case i >= 0 && entries[i].OutputUnmarked:
		return queue.Entry{}, queue.Refuse(hint.Errorf(c.suggest("logs", name)+" prints it with that of the other runs",
			"run %d of %q is from an older taskq, which did not keep the output of runs apart", number, name))
	case i >= 0:
		return entries[i], nil
	case number <= record.History.Runs:
		return queue.Entry{}, queue.Refuse(hint.Errorf(c.suggest("history", name)+" lists those that are",
			"run %d of %q is no longer kept", number, name))
	}
	return queue.Entry{}, queue.Refuse(hint.Errorf(c.suggest("history", name)+" lists its runs",
		"%q has no run %d", name, number))
}

func (c *Console) reader(name string) *queue.Reader {
	reader := &queue.Reader{Stdout: c.Stdout, Stderr: c.Stderr, Dropped: func(bytes int64) {
		c.note("%d bytes are missing here; a worker's --max-output sets how much of a run is kept", bytes)
	}}
	if local, ok := c.Queue.store.(localStore); ok {
		reader.Recover = func(missing queue.Span, take func(queue.Chunk)) {
			local.OutputFiles().Read(name, missing, take)
		}
	}
	return reader
}

// copy calls look once or, with follow, until it is done.
func (c *Console) copy(
	ctx context.Context, name string, follow bool, reader *queue.Reader, look func() (bool, error),
) (err error) {
	if follow {
		err = c.Queue.Follow(ctx, []queue.Topic{queue.JobTopic(name)}, look)
	} else {
		_, err = look()
	}
	return cmp.Or(reader.Err, err)
}
