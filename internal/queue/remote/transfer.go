package remote

import (
	"context"
	"errors"
	"io"
	"syscall"

	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/transfer"
)

// pack returns nil for a job that has nothing to transfer.
func (l *Launcher) pack(ctx context.Context, spec *queue.Spec, stdin io.Reader, files *transfer.Order) (*transfer.Shipment, error) {
	if stdin == nil && files == nil {
		return nil, nil
	}
	return l.shelf.Pack(ctx, spec, stdin, files)
}

// heed lets the job's shipment answer what the worker asks in the record.
func (l *Launcher) heed(j *submission, record *queue.Record) {
	if j.shipment == nil {
		return
	}
	j.shipment.Heed(l.waiting, record, func() {
		l.persist(func(ctx context.Context) error { return l.queue.Interrupt(ctx, j.record.Load(), int(syscall.SIGTERM)) })
	})
}

// settle completes a finished job's outcome with that of its transfers.
func (j *submission) settle(finished *queue.Record, outcome proc.Outcome) proc.Outcome {
	if j.shipment == nil {
		return outcome
	}
	err := j.shipment.Settle(finished, outcome.Ending == proc.Exited && outcome.Reason == "")
	if err != nil && outcome.Ending != proc.Stopped {
		outcome.Exit, outcome.Reason = -1, err.Error()
	}
	return outcome
}

func unsent(ctx context.Context, err error) proc.Outcome {
	if ctx.Err() != nil && errors.Is(err, context.Cause(ctx)) {
		return stopped(ctx, -1)
	}
	return proc.Outcome{Exit: -1, Reason: err.Error()}
}
