package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"go.etcd.io/bbolt"
)

// startOf returns the time that a clockJob read.
func (s *store) startOf(name string) time.Time {
	s.do("wait", name)
	_, printed := s.do("logs", name)
	nanoseconds, err := strconv.ParseInt(printed, 10, 64)
	check(err)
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
	pid, samples := s.startWorker("-j4"), s.size(10*s.rounds)
	s.report("idle worker, % of a core", cpuPercent(pid, s.span(5*time.Second)), atMost(1))

	var waits []float64
	for turn := range samples {
		waits = append(waits, s.addToStart(turn))
	}
	s.report("from add to start, ms", waits, either(s, atMost(10), atMost(100)))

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
	check(json.Unmarshal([]byte(listing), &jobs))
	time.Sleep(time.Second + time.Duration(samples+1)*apart)
	var late []float64
	for _, job := range jobs {
		if !job.Next.IsZero() {
			late = append(late, milliseconds(s.startOf(job.Name).Sub(job.Next)))
		}
	}
	s.report("none early: lateness, ms", late, neverUnder(0))
	s.report("median lateness, ms", late, either(s, atMost(10), atMost(100)))
}

func queueRate(s *store) {
	jobs := s.size(either(s, 5000, 1000)) // In a file, every change waits for the disk.
	s.write("lines", "", jobs, numbered("/bin/true #"))
	var rates, ratios []float64
	for round := range s.rounds {
		s.pool = fmt.Sprint("round", round)
		s.do("add -f lines --format lines")
		queued, _ := s.do("worker -j 4 --drain")
		s.do("wait")
		local := s.measure(s.own("run -j 4").reading("lines"))
		rates = append(rates, float64(jobs)/queued.wall.Seconds())
		ratios = append(ratios, local.wall.Seconds()/queued.wall.Seconds())
	}
	s.report("jobs a second", rates, target{})
	s.report("that rate over a local run's", ratios, either(s, atLeast(0.65), target{}))
}

// queueSize uses two queues, each with a worker. Two pools of one queue would share its indexes.
func queueSize(s *store) {
	addresses := either(s,
		[]string{s.address + "?db=0", s.address + "?db=1"}, []string{s.address + "-few", s.address + "-many"})
	for i, jobs := range []int{100, s.size(100_000)} {
		s.address = addresses[i]
		s.write("jobs.yaml", "", jobs, numbered("- {cmd: 'true', delay: 1d#s}"))
		s.do("add -f jobs.yaml")
		s.startWorker("-j4")
		s.do("add --name ticks --every 100ms --times 10 date")
		s.do("wait ticks")
	}
	steps := []string{
		"add --name job --delay 25h true", "edit job --delay 26h", "rm job",
		"history ticks", "logs ticks --run 5", "status",
	}
	times := [2]map[string][]float64{{}, {}}
	for turn := range s.size(10 * s.rounds) {
		for i, taken := range times {
			s.address = addresses[i]
			for _, words := range steps {
				one, _ := s.do(words)
				taken[words] = append(taken[words], milliseconds(one.wall))
			}
			taken["start"] = append(taken["start"], s.addToStart(turn))
		}
	}
	for _, step := range append(steps, "start") {
		usual, many := quantile(times[0][step], 0.5), times[1][step]
		for i := range many {
			many[i] /= usual
		}
		s.report(strings.Fields(step)[0], many, atMost(2))
	}
}

func queueWrites(s *store) {
	pid := s.startWorker("-j4")
	gigabytesADay := func() []float64 {
		time.Sleep(s.span(time.Second)) // A worker writes more as it starts.
		began := time.Now()
		before, measurable := bytesWritten(pid)
		time.Sleep(s.span(10 * time.Second))
		after, _ := bytesWritten(pid)
		if !measurable {
			return nil
		}
		return []float64{float64(after-before) / 1e9 * float64(24*time.Hour) / float64(time.Since(began))}
	}
	s.report("idle, GB a day", gigabytesADay(), atMost(0.01))
	s.do("add --every 1s date")
	s.report("with --every 1s, GB a day", gigabytesADay(), atMost(4))
}

// queueEnvironment looks for the benchmark's own HOME in every value of the file.
func queueEnvironment(s *store) {
	for range s.size(1000) {
		s.do("add /bin/true")
	}
	db, err := bbolt.Open(s.address, 0, &bbolt.Options{ReadOnly: true})
	check(err)
	defer db.Close()
	copies := 0
	check(db.View(func(tx *bbolt.Tx) error {
		return tx.ForEach(func(_ []byte, table *bbolt.Bucket) error {
			return table.ForEach(func(_, value []byte) error {
				copies += bytes.Count(value, []byte("HOME="+s.dir))
				return nil
			})
		})
	}))
	once := target{"1", func(samples []float64) bool { return samples[0] == 1 }}
	s.report("copies of the environment", []float64{float64(copies)}, once)
}
