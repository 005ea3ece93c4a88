package main

import (
	"encoding/json"
	"fmt"
	"strconv"
	"time"
)

func queueScenarios() []scenario {
	return []scenario{
		{"queue-start", "an idle worker, and how soon it starts a job", onStores(queueStart)},
		{"queue-rate", "/bin/true jobs through one worker at -j 4, beside a local run", onStores(queueRate)},
		{"queue-size", "commands with 100,000 jobs scheduled, over the same with 100", onStores(queueSize)},
		{"queue-link", "one trivial local job, with and without the stores' libraries", linkCost},
	}
}

// startOf returns the time that a clockJob read.
func (s *store) startOf(name string) time.Time {
	s.do("wait", name)
	_, printed := s.do("logs", name)
	nanoseconds, err := strconv.ParseInt(printed, 10, 64)
	s.fail(err)
	return time.Unix(0, nanoseconds)
}

// addToStart counts from before the add process starts to the job's own clock.
func (s *store) addToStart(turn int) float64 {
	one, name := s.do("add", clockJob)
	// Nothing else runs meanwhile, and no two turns meet a poll in the same phase.
	time.Sleep(time.Duration(50+turn*7%40) * time.Millisecond)
	return milliseconds(s.startOf(name).Sub(one.began))
}

func queueStart(s *store) {
	pid, samples := s.startWorker(), s.size(10*s.rounds)
	began := time.Now()
	before, measurable := cpuTime(pid)
	time.Sleep(s.span(5 * time.Second))
	var percent []float64
	if after, _ := cpuTime(pid); measurable {
		percent = append(percent, 100*float64(after-before)/float64(time.Since(began)))
	}
	s.report("idle worker, % of a core", percent, atMost(1))

	var waits []float64
	for turn := range samples {
		waits = append(waits, s.addToStart(turn))
	}
	s.report("from add to start, ms", waits, s.either(atMost(10), atMost(100)))

	const apart = 73 * time.Millisecond
	s.write("jobs.yaml", "", samples, func(i int) string {
		return fmt.Sprintf("- {cmd: '%s', delay: %s}", clockJob, time.Second+time.Duration(i)*apart)
	})
	s.do("add -f jobs.yaml")
	_, listing := s.do("ls --json")
	var jobs []struct {
		Name string
		Next time.Time
	}
	s.fail(json.Unmarshal([]byte(listing), &jobs))
	time.Sleep(time.Second + time.Duration(samples+1)*apart)
	var late []float64
	for _, job := range jobs {
		if !job.Next.IsZero() {
			late = append(late, milliseconds(s.startOf(job.Name).Sub(job.Next)))
		}
	}
	s.report("none early: lateness, ms", late, neverUnder(0))
	s.report("median lateness, ms", late, s.either(atMost(10), atMost(100)))
}

func queueRate(s *store) {
	jobs := s.size(5000)
	if s.kind == "file" { // every change waits for the disk
		jobs = s.size(1000)
	}
	s.write("lines", "", jobs, numbered("/bin/true #"))
	var rates, ratios []float64
	for round := range s.rounds {
		s.pool = fmt.Sprint("round", round)
		s.do("add -f lines --format lines")
		queued, _ := s.do("worker -j 4 --drain")
		s.do("wait")
		local, err := s.measure(s.own("run -j 4").reading("lines"))
		s.fail(err)
		rates = append(rates, float64(jobs)/queued.wall.Seconds())
		ratios = append(ratios, local.wall.Seconds()/queued.wall.Seconds())
	}
	s.report("jobs a second", rates, target{})
	s.report("that rate over a local run's", ratios, s.either(atLeast(0.65), target{}))
}

func queueSize(s *store) {
	steps := []string{"add", "edit", "rm", "start"}
	addresses := s.fewAndMany()
	var times [2][4][]float64
	for turn := range s.size(10 * s.rounds) {
		for i := range addresses {
			s.address = addresses[i]
			for step, words := range []string{"add --name job --delay 25h true", "edit job --delay 26h", "rm job"} {
				one, _ := s.do(words)
				times[i][step] = append(times[i][step], milliseconds(one.wall))
			}
			times[i][3] = append(times[i][3], s.addToStart(turn))
		}
	}
	for step, name := range steps {
		s.reportGrowth(name, times[0][step], times[1][step])
	}
}
