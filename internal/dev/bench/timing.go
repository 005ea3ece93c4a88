package main

import (
	"bufio"
	"fmt"
	"io"
	"sync"
	"time"
)

// clockJob prints the time as a started process sees it.
const clockJob = "date +%s%N"

func slots(b *bench) {
	const jobs = 5
	step := b.span(time.Second)
	b.write("jobs.yaml", "", jobs, func(i int) string {
		return fmt.Sprintf("- {name: j%d, cmd: sleep %g}", i, float64(min(i, 2))*step.Seconds())
	})
	var late []float64
	for range b.fewRounds() {
		one := b.measure(b.logged("run jobs.yaml -j 2"))
		records := b.readLog(jobs)
		for i, rec := range records {
			if !b.quick && rec.Name != fmt.Sprint("j", i+1) {
				failf("job %s ended in place %d", rec.Name, i+1)
			}
		}
		late = append(late, milliseconds(one.wall-jobs*step))
	}
	b.figure("whole command beyond 5 s, ms", late, atMost(30))
}

func fewDelays(b *bench) {
	seconds := []time.Duration{1, 1, 3, 5, 7, 9}
	late := b.lateness(len(seconds), func(i int) time.Duration { return b.span(seconds[i-1] * time.Second) })
	b.figure("none early: lateness, ms", late, neverUnder(0))
	b.figure("median lateness, ms", late, atMost(4))
}

func manyDelays(b *bench) {
	late := b.lateness(b.size(10_000), func(i int) time.Duration {
		return b.span(time.Second) + time.Duration(i)*2*time.Millisecond
	})
	b.figure("none early: lateness, ms", late, neverUnder(0))
	b.figure("99th percentile of lateness, ms", []float64{quantile(late, 0.99)}, atMost(5))
}

// lateness runs n delayed jobs, and returns for each the milliseconds from its
// due time to the time that the job itself read from the clock.
func (b *bench) lateness(n int, delay func(i int) time.Duration) []float64 {
	b.write("jobs.yaml", "", n, func(i int) string {
		return fmt.Sprintf("- {name: '%d', cmd: '%s', delay: %s}", i, clockJob, delay(i))
	})
	one, clocks := b.runClockJobs(b.logged("run jobs.yaml -j 8"))
	records := b.readLog(n)
	var late []float64
	for _, rec := range records {
		var i int
		if _, err := fmt.Sscan(rec.Name, &i); err != nil || len(clocks[rec.Name]) != 1 {
			failf("job %s did not print the time once", rec.Name)
		}
		// The due time is taskq's word, so hold it against our own clock.
		if rec.Due.Before(one.began.Add(delay(i))) {
			failf("job %s was due before its delay could have passed", rec.Name)
		}
		late = append(late, milliseconds(clocks[rec.Name][0].Sub(rec.Due)))
	}
	return late
}

// runClockJobs returns the times that the jobs printed, by name.
func (b *bench) runClockJobs(c command) (result, map[string][]time.Time) {
	clocks := map[string][]time.Time{}
	c.stdout = func(r io.Reader) error {
		lines := bufio.NewScanner(r)
		for lines.Scan() {
			name, nanoseconds := "", int64(0)
			if _, err := fmt.Sscanf(lines.Text(), "%s | %d\n", &name, &nanoseconds); err != nil {
				return fmt.Errorf("%q is not a job's name and the output of %s", lines.Text(), clockJob)
			}
			clocks[name] = append(clocks[name], time.Unix(0, nanoseconds))
		}
		return lines.Err()
	}
	one := b.measure(c)
	return one, clocks
}

func idle(b *bench) {
	// The one job that comes due fails, which ends the run.
	const failing = "- {cmd: exit 7, delay: 3500ms}\n"
	b.write("jobs.yaml", failing, b.size(10_000), numbered("- {cmd: /bin/true #, delay: 1h}"))
	var percent []float64
	var once sync.Once
	c := b.own("run jobs.yaml --fail-fast -q")
	c.status, c.says = 1, "exit 7"
	c.watch = func(pid int) {
		once.Do(func() {
			time.Sleep(time.Second)
			percent = cpuPercent(pid, 2*time.Second)
		})
	}
	b.measure(c)
	b.figure("CPU while waiting, % of a core", percent, atMost(0.05))
}

func ticks(b *bench) {
	const times, every = 10, 200 * time.Millisecond
	job := fmt.Sprintf("- {name: tick, cmd: '%s', every: %s, times: %d}\n", clockJob, every, times)
	b.write("jobs.yaml", job, 0, nil)
	var off []float64
	for range b.fewRounds() {
		_, clocks := b.runClockJobs(b.own("run jobs.yaml"))
		seen := clocks["tick"]
		if len(seen) != times {
			failf("%d ticks ran, want %d", len(seen), times)
		}
		off = append(off, milliseconds((seen[times-1].Sub(seen[0]) - (times-1)*every).Abs()))
	}
	b.figure("tenth tick off 1.8 s after the first, ms", off, atMost(5))
}
