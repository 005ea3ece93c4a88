package main

import (
	"context"
	"math/rand/v2"
	"runtime"
	"strconv"
	"time"

	"github.com/taskq/taskq/runner"
)

// priorities calls the runner package with tasks that do nothing, since starting
// processes would hide the time that scheduling takes.
func priorities(b *bench) {
	n := b.size(20_000)
	var ratios, each []float64
	for range b.rounds {
		// The small run is repeated, so that both sides take about as long.
		var few time.Duration
		for range 10 {
			few += schedule(b.ctx, n) / 10
		}
		many := schedule(b.ctx, 10*n)
		ratios = append(ratios, float64(many)/float64(few))
		each = append(each, 1000*milliseconds(many)/float64(10*n))
	}
	b.figure("scheduling a job, µs", each, target{})
	b.figure("ten times the jobs / the jobs", ratios, atMost(15))
}

// schedule times a run of n tasks with any priority. Each uses up to two of
// eight resources, and a quarter need an earlier one.
func schedule(ctx context.Context, n int) time.Duration {
	const resources = 8
	random, sizes := rand.New(rand.NewPCG(1, 1)), map[string]int{}
	for i := range resources {
		sizes[strconv.Itoa(i)] = 1 + i%3
	}
	tasks := make([]runner.Task[int], n)
	for i := range tasks {
		task := &tasks[i]
		task.Name, task.Priority = strconv.Itoa(i), random.IntN(201)-100
		for _, resource := range random.Perm(resources)[:random.IntN(3)] {
			task.Uses = append(task.Uses, runner.Use{Resource: strconv.Itoa(resource), Units: 1})
		}
		if i > 0 && random.IntN(4) == 0 {
			task.Needs = []string{tasks[random.IntN(i)].Name}
		}
	}
	succeed := func(context.Context, runner.Attempt[int]) runner.Result { return runner.Result{Status: runner.OK} }
	runtime.GC()

	began := time.Now()
	run := runner.New(succeed, runner.Options[int]{Limit: 8, Resources: sizes})
	check(run.Add(tasks...))
	run.Close()
	if counts := run.Run(ctx); counts.OK != n {
		failf("%d of %d tasks succeeded", counts.OK, n)
	}
	return time.Since(began)
}
