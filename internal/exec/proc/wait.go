package proc

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/taskq/taskq/internal/text/phrase"
)

const wantedTerminal = "it wanted the terminal, which only a job with interactive: true can use; " +
	"set that, or give it its input from a file, a pipe or a flag"

// await waits for a child to end. It releases the one of l.threads that the start took.
func (l *Launcher) await(ctx context.Context, c *child, command *Command, streams *Streams) (outcome Outcome) {
	if c.feed != nil {
		if l.wideFeeds.TryAcquire(1) {
			defer l.wideFeeds.Release(1)
			resizePipe(c.feed.fd, largestPipe)
		}
		c.feed.start()
		defer c.feed.finish(&outcome)
	}
	quick := !streams.Lasting && l.awaitIfBrief(c, command.Timeout)
	l.threads.Release(1)
	if quick {
		l.groups.remove(c.row)
		outcome = c.outcome()
	}
	if quick && !c.pipesHeld() {
		c.drain()
	} else {
		// Output is copied on other goroutines, so that a slow reader cannot delay a stop.
		c.startCopying()
		if !quick {
			outcome = l.supervise(ctx, c, command)
		}
		if streams.Lasting {
			l.lasting.remove(c)
		}
		l.finishCopying(ctx, c, command.GraceOr(l.grace), streams, outcome.Reason != "")
	}
	if c.killed() && l.lease.lapsedSince(c.started) {
		outcome.Ending, outcome.Reason = Stopped, errLeaseLapsed.Error()
	}
	l.outputGuess.learn(c.written)
	outcome.OutputCut = c.outputCut
	return outcome
}

// The sizes of a pipe. One can be full at half of its size, since not all of its
// pages are used whole. The wide one is modest, because the system limits what all
// of a user's pipes hold together.
const usualPipe, widePipe = 64 << 10, 256 << 10

// outputGuess predicts from recent commands how much the next will write. Nothing is
// copied during the brief wait for an exit, so one that filled its pipe would idle.
// Each field counts down the commands that are still expected to fill such a pipe.
type outputGuess struct{ fillsUsual, fillsWide atomic.Int32 }

func (g *outputGuess) learn(written int) {
	const commands = 32
	if written >= usualPipe/2 {
		g.fillsUsual.Store(commands)
	}
	if written >= widePipe/2 {
		g.fillsWide.Store(commands)
	}
}

func countDown(left *atomic.Int32) bool { return left.Load() > 0 && left.Add(-1) >= 0 }

// awaitIfBrief reaps a child that ends within moments, as most do. That is cheapest
// to wait out on the thread that started it.
func (l *Launcher) awaitIfBrief(c *child, timeout time.Duration) (exited bool) {
	const beyondAnyBriefWait = 100 * time.Millisecond // That wait does not watch the timeout.
	if !c.onlyWrites() || 0 < timeout && timeout < beyondAnyBriefWait || countDown(&l.outputGuess.fillsWide) {
		return false
	}
	if !countDown(&l.outputGuess.fillsUsual) {
		return c.awaitBriefly(l.briefWait())
	}
	exited = c.resizePipes(widePipe) && c.awaitBriefly(l.briefWait())
	if !exited {
		c.resizePipes(usualPipe)
	}
	return exited
}

// briefWait is how long a start keeps its thread, waiting for the exit.
func (l *Launcher) briefWait() time.Duration {
	if !l.threads.TryAcquire(1) {
		return 2 * time.Millisecond
	}
	l.threads.Release(1)
	return 20 * time.Millisecond
}

// supervise waits for a child without holding a thread.
func (l *Launcher) supervise(ctx context.Context, c *child, command *Command) Outcome {
	meter := l.meters.start(c, command.ID)
	outcome := l.awaitEnding(ctx, c, command)
	l.meters.finish(meter, c, &outcome)
	l.groups.remove(c.row)
	if c.foreground != nil {
		c.foreground.finish(ctx, c, &outcome)
	}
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
			// If taskq has been suspended, the timer may be ahead of the news of an exit that was in time.
			if !l.reaper.hasExited(c, exited) {
				return stop(TimedOut, errors.New("timed out after "+phrase.Duration(command.Timeout)))
			}
		case <-ctx.Done():
			return stop(Stopped, context.Cause(ctx))
		}
	}
}
