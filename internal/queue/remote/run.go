package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/transfer"
	"github.com/taskq/taskq/runner"
)

// reportTime is allowed, beyond the grace, for a stopped command's result to arrive.
const reportTime = 2 * time.Second

// submission is a submitted command.
type submission struct {
	changed queue.Bell
	// record is the latest that was seen.
	record atomic.Pointer[queue.Record]
	// renewed is used only by Launcher.renew.
	renewed time.Time
	// started is called once a worker is seen to have started the command, and is then nil.
	started func()
	bundle  *transfer.Bundle
	stdout  *stdout
	// restart is the latest Output.Restart that stdout was told of.
	restart int64
}

// RunWith has a worker run the command, and copies its output as it comes. When ctx ends, the
// worker stops it first. Unless files is nil, it runs in a fresh directory that holds them.
func (l *Launcher) RunWith(
	ctx context.Context, of *job.Job, command proc.Command, streams proc.Streams, files *transfer.Order,
) proc.Outcome {
	name, spec := l.newName(of), l.specOf(of, command, streams)
	bundle, err := l.submitter.Bundle(ctx, &spec, streams.Stdin, files)
	if ctx.Err() != nil && errors.Is(err, context.Cause(ctx)) {
		return stopped(ctx, -1)
	} else if err != nil {
		return failed(err.Error())
	}
	defer bundle.Close()
	j := &submission{changed: queue.NewBell(), renewed: time.Now(), started: streams.Started, bundle: bundle}
	j.stdout = newStdout(streams.Stdout, streams.Stdin != nil)
	submitted := ctx.Err() == nil && l.persist(func(ctx context.Context) error {
		record, err := l.queue.Submit(ctx, name, spec)
		j.record.Store(record)
		return err
	})
	if !submitted {
		return stopped(ctx, -1)
	}
	l.mu.Lock()
	l.jobs[name] = j
	l.mu.Unlock()
	j.changed.Ring() // A notification may have come already.

	// This is separate from follow, so that a slow reader cannot delay a stop.
	waiting, stopWaiting := context.WithCancel(l.waiting)
	interrupted := make(chan struct{})
	cancelInterrupt := context.AfterFunc(ctx, func() {
		defer close(interrupted)
		l.interrupt(waiting, j, context.Cause(ctx))
		stopWaiting()
	})
	outcome := l.follow(ctx, waiting, j, streams.Stderr)
	if err := j.stdout.close(); err != nil {
		outcome = failed("cannot read back its output: " + err.Error())
	}
	stopWaiting()
	if !cancelInterrupt() {
		<-interrupted
	}

	l.mu.Lock()
	delete(l.jobs, name)
	l.mu.Unlock()
	l.persist(func(ctx context.Context) error { return l.queue.Withdraw(ctx, j.record.Load()) })
	return outcome
}

func (l *Launcher) specOf(of *job.Job, c proc.Command, streams proc.Streams) queue.Spec {
	spec := queue.Spec{
		Command: c.Spec, NoRerun: of.NoRerun, Priority: of.Priority,
		Remote: &queue.Remote{
			Submitter: l.id, Name: queue.Text(c.Name), Attempt: c.Attempt, OnePipe: streams.Stderr == nil,
		},
	}
	l.options.Prepare(&spec)
	return spec
}

// interrupt asks for the job to stop, and returns when it has had the time to.
func (l *Launcher) interrupt(waiting context.Context, j *submission, cause error) {
	signal := proc.SignalError{Signal: syscall.SIGTERM}
	errors.As(cause, &signal)
	l.signal(j, signal.Signal)
	select {
	case <-waiting.Done():
	case <-time.After(j.record.Load().Spec.GraceOr(l.options.Grace) + reportTime):
	}
}

func (l *Launcher) signal(j *submission, signal syscall.Signal) {
	l.persist(func(ctx context.Context) error { return l.queue.Interrupt(ctx, j.record.Load(), int(signal)) })
}

func (l *Launcher) follow(ctx, waiting context.Context, j *submission, stderr io.Writer) proc.Outcome {
	reader := &queue.Reader{Stdout: j.stdout, Stderr: stderr}
	for last := false; !last; {
		select {
		case <-j.changed:
		case <-waiting.Done():
			last = true
		}
		before := j.record.Load()
		var record *queue.Record
		if !l.persist(func(ctx context.Context) (err error) {
			record, err = l.read(ctx, j, reader)
			return err
		}) {
			break
		}
		switch {
		case record == nil:
			return failed("it was removed from the queue, by `taskq rm` or because this taskq was silent too long")
		case record.State == queue.Damaged:
			return failed("its record in the queue is damaged")
		case record.Finished():
			return j.finish(ctx, record)
		case before.State == queue.Running && record.Ticket() != before.Ticket():
			name := record.Spec.Remote.Name
			l.options.Note(fmt.Sprintf("%q starts again: worker %s went away", name, before.Attempt.Worker))
		}
	}
	return stopped(ctx, -1)
}

// read copies new output, and frees it in the store before the worker runs out of room.
func (l *Launcher) read(ctx context.Context, j *submission, reader *queue.Reader) (*queue.Record, error) {
	found, err := l.queue.Get(ctx, string(j.record.Load().Name))
	if err != nil || found[0] == nil {
		return nil, err
	}
	record := found[0]
	j.record.Store(record)
	j.bundle.Serve(l.waiting, record, func() { l.signal(j, syscall.SIGTERM) })
	if j.started != nil && !record.LatestAttempt().Started.IsZero() {
		j.started()
		j.started = nil
	}
	// After a failover, the store may have gone back to before what was read.
	reader.Offset = min(reader.Offset, record.Output.End)
	if record.Output.Restart != j.restart {
		if err := l.skipEarlierStarts(ctx, j, *record, reader); err != nil {
			return nil, err
		}
	}
	err = l.queue.Copy(ctx, record, reader)
	if err == nil && !record.Finished() && reader.Offset-record.Output.Start >= queue.OutputCap/4 {
		err = l.queue.Renew(ctx, record, reader.Offset)
	}
	return record, err
}

// skipEarlierStarts copies only the stderr of what is unread before the latest start.
func (l *Launcher) skipEarlierStarts(ctx context.Context, j *submission, r queue.Record, reader *queue.Reader) error {
	r.Output.End, reader.Stdout = r.Output.Restart, io.Discard
	defer func() { reader.Stdout = j.stdout }()
	if err := l.queue.Copy(ctx, &r, reader); err != nil {
		return err
	}
	j.restart = r.Output.Restart
	j.stdout.restart()
	return nil
}

// finish returns the outcome of a job that has ended, and of its transfers.
func (j *submission) finish(ctx context.Context, r *queue.Record) proc.Outcome {
	outcome := proc.Outcome{Exit: r.Last.Exit, Reason: string(r.Last.Reason)}
	switch {
	case r.Last.Status == runner.TimedOut:
		outcome.Ending = proc.TimedOut
	case r.Last.Status == runner.Cancelled && ctx.Err() != nil:
		outcome = stopped(ctx, r.Last.Exit)
	case r.Last.Status == runner.Cancelled: // This run did not ask for that, so the job has failed.
		outcome.Exit, outcome.Reason = -1, "it was cancelled in the queue"
	}
	outcome.Worker, outcome.CPU, outcome.Memory = r.Last.Attempt.Worker, r.Last.CPU, r.Last.Memory
	if !r.Last.Attempt.Started.IsZero() {
		outcome.Waited = max(0, r.Last.Attempt.Started.Sub(r.Added))
	}
	err := j.bundle.Finish(r, outcome.Ending == proc.Exited && outcome.Reason == "")
	if err != nil && outcome.Ending != proc.Stopped {
		outcome.Exit, outcome.Reason = -1, err.Error()
	}
	return outcome
}

func failed(reason string) proc.Outcome { return proc.Outcome{Exit: -1, Reason: reason} }

func stopped(ctx context.Context, exit int) proc.Outcome {
	reason := "the queue is out of reach"
	if cause := context.Cause(ctx); cause != nil {
		reason = cause.Error()
	}
	return proc.Outcome{Ending: proc.Stopped, Exit: exit, Reason: reason}
}
