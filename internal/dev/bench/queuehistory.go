package main

import (
	"fmt"
	"os"
	"strings"
	"time"
)

func queueHistoryScenarios() []scenario {
	return []scenario{
		{"queue-history", "history, logs --run and status with 100,000 jobs over 100", onStores(queueHistory)},
		{"queue-writes", "what a worker writes to the file store, idle and with a tick every second", onStores(queueWrites)},
	}
}

// fewAndMany returns the addresses of a queue with 100 jobs and of one with 100,000,
// each with a worker. They are not only pools, so that they share no index.
func (s *store) fewAndMany() [2]string {
	addresses := [2]string{s.address + "-few", s.address + "-many"}
	if s.kind == "Redis" {
		addresses = [2]string{s.address + "?db=0", s.address + "?db=1"}
	}
	for i, jobs := range []int{100, s.size(100_000)} {
		s.address = addresses[i]
		s.write("jobs.yaml", "", jobs, numbered("- {cmd: 'true', delay: 1d#s}"))
		s.do("add -f jobs.yaml")
		s.startWorker()
	}
	return addresses
}

// reportGrowth gives the times with many jobs over the usual time with few.
func (s *store) reportGrowth(name string, few, many []float64) {
	usual := quantile(few, 0.5)
	for i := range many {
		many[i] /= usual
	}
	s.report(name, many, atMost(2))
}

func queueHistory(s *store) {
	addresses := s.fewAndMany()
	for _, address := range addresses {
		s.address = address
		s.do("add --name job --every 100ms --times 10 date")
		s.do("wait job")
	}
	for _, words := range []string{"history job", "logs job --run 5", "status"} {
		var times [2][]float64
		for range s.size(10 * s.rounds) {
			for i := range addresses {
				s.address = addresses[i]
				one, _ := s.do(words)
				times[i] = append(times[i], milliseconds(one.wall))
			}
		}
		s.reportGrowth(words, times[0], times[1])
	}
}

func queueWrites(s *store) {
	if s.kind != "file" {
		return
	}
	pid := s.startWorker()
	gigabytesADay := func() []float64 {
		time.Sleep(s.span(time.Second)) // The worker's first steps are not its habit.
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

// bytesWritten is what a process has caused to be written to disk, as Linux counts it.
func bytesWritten(pid int) (bytes int64, measurable bool) {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/io", pid))
	_, rest, _ := strings.Cut(string(data), "write_bytes:")
	_, err := fmt.Sscan(rest, &bytes)
	return bytes, err == nil
}
