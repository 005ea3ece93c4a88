package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
)

func transferScenarios() []scenario {
	return []scenario{
		{"transfer", "256 MiB of inputs, half or all shared, for 100 jobs on two workers", onStores(transferInputs)},
	}
}

// transferInputs counts both directions. A file that both workers need goes into
// Redis once and comes out twice, so 3 is the least that is possible for it.
func transferInputs(s *store) {
	size, jobs := int64(s.size(256<<20)), s.size(100)
	s.writeNoise("shared", size/2)
	for i := range jobs {
		s.writeNoise(fmt.Sprint("own", i+1), size/2/int64(jobs))
	}
	s.write("half.yaml", "", jobs, numbered("- {inputs: [shared, own#], cmd: test -s shared -a -s own#}"))
	s.write("all.yaml", "", jobs, numbered("- {inputs: [shared, own*], cmd: test -s shared -a -s own#}"))

	s.measureTransfer("half", size, atMost(3))
	if s.kind == "Redis" {
		s.measureTransfer("all", size, target{})
	}
}

func (s *store) measureTransfer(shared string, size int64, traffic target) {
	s.pool = shared
	var workers []int
	for range 2 {
		workers = append(workers, s.background(s.command("worker -j 2 --cache-dir", s.path(s.kind+"-"+shared)).argv...))
	}
	s.await(func() bool {
		_, listed := s.do("workers --json")
		return strings.Count(listed, `"name"`) == len(workers)
	})
	var peakMB float64
	run := s.command("run -q --force --remote --transfer", shared+".yaml")
	run.watch = func(pid int, _ time.Duration) {
		for _, pid := range append([]int{pid, s.serverPid()}, workers...) {
			resident, _ := residentMB(pid)
			peakMB = max(peakMB, resident)
		}
	}
	before := s.redisTraffic()
	one, err := s.measure(run)
	s.fail(err)
	if s.kind == "Redis" {
		moved := s.redisTraffic() - before
		s.report(shared+" shared: bytes in and out, over size", []float64{moved / float64(size)}, traffic)
	}
	s.report(shared+" shared: largest process, MB", []float64{max(peakMB, one.peakMB)}, atMost(100))
	s.report(shared+" shared: time, s", []float64{one.wall.Seconds()}, target{})
}

func (s *store) writeNoise(name string, size int64) {
	file, err := os.Create(s.path(name))
	if err == nil {
		_, err = io.CopyN(file, rand.Reader, size)
		err = errors.Join(err, file.Close())
	}
	s.fail(err)
}

// serverPid is 0, which is no process, for a file.
func (s *store) serverPid() int {
	if s.kind != "Redis" {
		return 0
	}
	return s.started[0].Process.Pid
}

func (s *store) redisTraffic() float64 {
	if s.kind != "Redis" {
		return 0
	}
	stats, err := s.process("redis-cli", "-s", s.path("socket"), "info", "stats").Output()
	_, counts, _ := strings.Cut(string(stats), "total_net_input_bytes:")
	var in, out float64
	_, scanErr := fmt.Sscanf(counts, "%f\ntotal_net_output_bytes:%f", &in, &out)
	s.fail(cmp.Or(err, scanErr))
	return in + out
}
