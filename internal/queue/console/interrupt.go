package console

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/text/phrase"
)

// silentAfter is more than two heartbeats of a queue file's worker.
const silentAfter = time.Second

// ensureStopped stops the attempts of workers that exist and do not act, as after a STOP.
// With a server, their watchdogs do that.
func (c *Console) ensureStopped(ctx context.Context, applied queue.Applied) error {
	if c.Queue.local == nil || len(applied.Stopping) == 0 {
		return nil
	}
	byWorker := map[string][]*queue.Record{}
	for _, name := range slices.Sorted(maps.Keys(applied.Stopping)) {
		r := applied.Stopping[name]
		byWorker[r.Attempt.Worker] = append(byWorker[r.Attempt.Worker], r)
	}
	silent, err := c.silentWorkers(ctx, byWorker)
	if err != nil {
		return err
	}
	var stopping sync.WaitGroup
	defer stopping.Wait()
	for _, worker := range silent {
		var running []*queue.Record
		var found []*proc.Found
		for _, r := range byWorker[worker.Name] {
			if command := proc.Find(worker.PID, r.Ticket()); command != nil {
				running, found = append(running, r), append(found, command)
			} else {
				c.note("worker %s does not respond, and %q ends only when it does", worker.Name, r.Name)
			}
		}
		if len(running) == 0 {
			continue
		}
		if err := c.Queue.MarkInterrupted(ctx, running); err != nil {
			return err
		}
		c.note("worker %s does not respond; stopping %s in its place, which it records when it goes on",
			worker.Name, phrase.Some(queue.NamesOf(running)))
		for i, r := range running {
			stopping.Go(func() { found[i].Stop(&proc.Command{Spec: r.Spec.Command}, worker.Grace) })
		}
	}
	return nil
}

// silentWorkers waits until each of the named workers has had a heartbeat, is gone or is silent.
func (c *Console) silentWorkers(ctx context.Context, named map[string][]*queue.Record) ([]queue.Worker, error) {
	for asked := c.Queue.Now(); ; time.Sleep(rosterPoll) {
		workers, err := c.Queue.Workers(ctx)
		workers = slices.DeleteFunc(workers, func(w queue.Worker) bool {
			return named[w.Name] == nil || w.Seen.After(asked)
		})
		mayAnswer := func(w queue.Worker) bool { return c.Queue.Now().Sub(w.Seen) < silentAfter }
		if err != nil || !slices.ContainsFunc(workers, mayAnswer) {
			return workers, err
		}
	}
}
