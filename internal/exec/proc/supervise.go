package proc

import (
	"context"
	"errors"
	"time"

	"github.com/taskq/taskq/internal/text/phrase"
)

const wantedTerminal = "it wanted the terminal, which only a job with interactive: true can use; set that, or give it its input from a file, a pipe or a flag"

// await sees a child to its end. It takes over the thread token of the start.
func (l *Launcher) await(ctx context.Context, c *child, command *Command) (outcome Outcome) {
	if c.feed != nil {
		c.feed.start(l.feeds.Add(1) <= mostWideFeeds)
		defer l.feeds.Add(-1)
		defer c.feed.finish(&outcome)
	}
	quick := l.awaitIfBrief(c)
	<-l.threads
	if quick {
		l.groups.remove(c.row)
		outcome = c.outcome()
		c.drain(outcome)
	} else {
		outcome = l.supervise(ctx, c, command)
	}
	if c.killed() && l.lease.lapsedSince(c.started) {
		outcome.Ending, outcome.Reason = Stopped, leaseLapsed
	}
	l.forecast.learn(c.written)
	outcome.OutputCut = c.outputCut
	return outcome
}

// supervise sees a child to its end without holding a thread. Output is copied
// on other goroutines, so that a slow reader cannot delay a stop.
func (l *Launcher) supervise(ctx context.Context, c *child, command *Command) Outcome {
	copies := c.startCopying()
	outcome := l.awaitEnding(ctx, c, command)
	l.groups.remove(c.row)
	if c.foreground != nil {
		c.foreground.finish(ctx, c, &outcome)
	}
	copies.finish(c, outcome)
	return outcome
}

// awaitEnding returns once the child is reaped, whatever has ended it.
func (l *Launcher) awaitEnding(ctx context.Context, c *child, command *Command) Outcome {
	exited := l.reaper.watch(c)
	stop := func(ending Ending, reason error) Outcome {
		status := l.stop(c, exited, stopSignal(command, reason), command.GraceOr(l.grace))
		return Outcome{Ending: ending, Exit: status, Reason: reason.Error()}
	}
	var timedOut <-chan time.Time
	if command.Timeout > 0 {
		timedOut = time.After(time.Until(c.started.Add(command.Timeout)))
	}
	for {
		select {
		case sig := <-exited.stops:
			c.foreground.answerStop(sig)
		case <-exited.done:
			outcome := c.outcome()
			if exited.wantedTerminal {
				outcome.Reason = wantedTerminal
			}
			return outcome
		case <-timedOut:
			return stop(TimedOut, errors.New("timed out after "+phrase.Duration(command.Timeout)))
		case <-ctx.Done():
			return stop(Stopped, context.Cause(ctx))
		}
	}
}
