package main

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"time"
)

// clockJob prints the time as a started process sees it.
const clockJob = "date +%s%N"

func timingScenarios() []scenario {
	return []scenario{
		{"slots", "jobs of 1, 2, 2, 2 and 2 s at -j 2", slots},
		{"delays", "delays of 1, 1, 3, 5, 7 and 9 s", fewDelays},
		{"many-delays", "10,000 delayed jobs over 20 s", manyDelays},
		{"idle", "10,000 jobs that wait", idle},
		{"ticks", "ten ticks of every: 200ms", ticks},
	}
}

// span is a length of time, made shorter by -quick.
func (b *bench) span(d time.Duration) time.Duration { return time.Duration(b.size(int(d))) }

func slots(b *bench) error {
	const jobs = 5
	step := b.span(time.Second)
	b.write("jobs.yaml", "", jobs, func(i int) string {
		return fmt.Sprintf("- {name: j%d, cmd: sleep %g}", i, float64(min(i, 2))*step.Seconds())
	})
	var late []float64
	for range b.fewRounds() {
		one, err := b.measure(b.logged("run jobs.yaml -j 2"))
		if err != nil {
			return err
		}
		records, err := b.readLog(jobs)
		if err != nil {
			return err
		}
		for i, rec := range records {
			if !b.quick && rec.Name != fmt.Sprint("j", i+1) {
				return fmt.Errorf("job %s ended in place %d", rec.Name, i+1)
			}
		}
		late = append(late, milliseconds(one.wall-jobs*step))
	}
	b.figure("whole command beyond 5 s, ms", late, atMost(30))
	return nil
}

func fewDelays(b *bench) error {
	seconds := []time.Duration{1, 1, 3, 5, 7, 9}
	late, err := b.lateness(len(seconds), func(i int) time.Duration { return b.span(seconds[i-1] * time.Second) })
	if err != nil {
		return err
	}
	b.figure("none early: lateness, ms", late, neverUnder(0))
	b.figure("median lateness, ms", late, atMost(4))
	return nil
}

func manyDelays(b *bench) error {
	late, err := b.lateness(b.size(10_000), func(i int) time.Duration {
		return b.span(time.Second) + time.Duration(i)*2*time.Millisecond
	})
	if err != nil {
		return err
	}
	b.figure("none early: lateness, ms", late, neverUnder(0))
	b.figure("99th percentile of lateness, ms", []float64{quantile(late, 0.99)}, atMost(5))
	return nil
}

// lateness runs n delayed jobs, and returns for each the milliseconds from its
// due time to the time that the job itself read from the clock.
func (b *bench) lateness(n int, delay func(i int) time.Duration) ([]float64, error) {
	b.write("jobs.yaml", "", n, func(i int) string {
		return fmt.Sprintf("- {name: '%d', cmd: '%s', delay: %s}", i, clockJob, delay(i))
	})
	one, clocks, err := b.runClockJobs(b.logged("run jobs.yaml -j 8"))
	if err != nil {
		return nil, err
	}
	records, err := b.readLog(n)
	if err != nil {
		return nil, err
	}
	var late []float64
	for _, rec := range records {
		var i int
		if _, err := fmt.Sscan(rec.Name, &i); err != nil || len(clocks[rec.Name]) != 1 {
			return nil, fmt.Errorf("job %s did not print the time once", rec.Name)
		}
		// The due time is taskq's word, so hold it against our own clock.
		if rec.Due.Before(one.began.Add(delay(i))) {
			return nil, fmt.Errorf("job %s was due before its delay could have passed", rec.Name)
		}
		late = append(late, milliseconds(clocks[rec.Name][0].Sub(rec.Due)))
	}
	return late, nil
}

// runClockJobs returns the times that the jobs printed, by name.
func (b *bench) runClockJobs(c command) (result, map[string][]time.Time, error) {
	clocks := map[string][]time.Time{}
	c.stdout = func(r io.Reader) error {
		lines := bufio.NewScanner(r)
		for lines.Scan() {
			var (
				name        string
				nanoseconds int64
			)
			if _, err := fmt.Sscanf(lines.Text(), "%s | %d\n", &name, &nanoseconds); err != nil {
				return fmt.Errorf("%q is not a job's name and the output of %s", strings.TrimSpace(lines.Text()), clockJob)
			}
			clocks[name] = append(clocks[name], time.Unix(0, nanoseconds))
		}
		return lines.Err()
	}
	one, err := b.measure(c)
	return one, clocks, err
}

func idle(b *bench) error {
	const from, to = time.Second, 3 * time.Second
	// The one job that comes due fails, which ends the run.
	failing := fmt.Sprintf("- {cmd: exit 7, delay: %s}\n", to+from/2)
	b.write("jobs.yaml", failing, b.size(10_000), numbered("- {cmd: /bin/true #, delay: 1h}"))
	var used, at []time.Duration
	c := b.own("run jobs.yaml --fail-fast -q")
	c.status, c.says = 1, "exit 7"
	c.watch = func(pid int, elapsed time.Duration) {
		if cpu, ok := cpuTime(pid); ok && from < elapsed && elapsed < to {
			used, at = append(used, cpu), append(at, elapsed)
		}
	}
	if _, err := b.measure(c); err != nil {
		return err
	}
	var percent []float64
	if last := len(used) - 1; last > 0 {
		percent = append(percent, 100*float64(used[last]-used[0])/float64(at[last]-at[0]))
	}
	b.figure("CPU while waiting, % of a core", percent, atMost(0.05))
	return nil
}

func ticks(b *bench) error {
	const times, every = 10, 200 * time.Millisecond
	b.write("jobs.yaml", fmt.Sprintf("- {name: tick, cmd: '%s', every: %s, times: %d}\n", clockJob, every, times), 0, nil)
	var off []float64
	for range b.fewRounds() {
		_, clocks, err := b.runClockJobs(b.own("run jobs.yaml"))
		if err != nil {
			return err
		}
		seen := clocks["tick"]
		if len(seen) != times {
			return fmt.Errorf("%d ticks ran, want %d", len(seen), times)
		}
		off = append(off, milliseconds((seen[times-1].Sub(seen[0]) - (times-1)*every).Abs()))
	}
	b.figure("tenth tick off 1.8 s after the first, ms", off, atMost(5))
	return nil
}
