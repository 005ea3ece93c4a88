package run

import (
	"context"
	"slices"

	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/runner"
)

type attempt = runner.Attempt[*job.Job]

func (s *session) execute(ctx context.Context, a attempt) runner.Result {
	j := a.Value
	command := proc.Command{Spec: j.Process(), Name: j.Title(), Slot: a.Slot, Attempt: a.Number}
	command.Env = append(slices.Clip(command.Env), s.config.Resources.Variables(a.Units)...)
	if j.If != "" {
		if result, holds := s.checkCondition(ctx, a, command); !holds {
			return s.unlaunched(a, result)
		}
	}
	if j.OnlyGathers() {
		return runner.Result{Status: runner.OK}
	}
	streams := s.streamsOf(a)
	streams.Started, streams.Lingering = a.Begin, a.Vacate
	s.tokenPool.share(j, &command, &streams)
	if j.Service {
		return s.serve(ctx, a, command, streams)
	}
	return s.unlessUpToDate(ctx, a, func() runner.Result { return s.launchSaving(ctx, j, command, streams) })
}

// launch runs the job's own command.
func (s *session) launch(ctx context.Context, j *job.Job, command proc.Command, streams proc.Streams) runner.Result {
	if j.Stdin != nil {
		streams.Stdin = j.Stdin.Open()
	}
	release := s.connectTerminal(j, &streams)
	outcome := s.launcher.Run(ctx, j, command, streams)
	release()
	s.tokenPool.noteEnd(outcome.Exit)
	if outcome.OutputCut {
		s.output.WarnOnce(proc.OutputCutWarning, s.output.Title(j)+": "+proc.OutputCutWarning)
	}
	return resultOf(outcome)
}

func resultOf(outcome proc.Outcome) runner.Result {
	result := runner.Result{Exit: outcome.Exit, Reason: outcome.Reason, Worker: outcome.Worker, Waited: outcome.Waited}
	switch {
	case outcome.Ending == proc.TimedOut:
		result.Status = runner.TimedOut
	case outcome.Ending == proc.Stopped:
		result.Status = runner.Cancelled
	case outcome.Exit != 0:
		result.Status = runner.Failed
	default:
		result.Status = runner.OK
	}
	return result
}

// streamsOf returns where a started attempt writes.
func (s *session) streamsOf(a attempt) proc.Streams {
	streams := proc.Streams{AwaitRoom: a.AwaitRoom}
	streams.Stdout, streams.Stderr = s.output.Writers(a.ID)
	if s.view != nil {
		streams.Terminal = s.view.Terminal(a.ID)
	}
	return streams
}
