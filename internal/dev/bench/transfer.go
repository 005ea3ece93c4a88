package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// transferInputs counts both directions. A file that both workers need goes into
// Redis once and comes out twice, so 3 is the least that is possible for it.
func transferInputs(b *bench) {
	size, jobs := int64(b.size(256<<20)), b.size(100)
	b.writeNoise("shared", size/2)
	for i := range jobs {
		b.writeNoise(fmt.Sprint("own", i+1), size/2/int64(jobs))
	}
	b.write("half.yaml", "", jobs, numbered("- {inputs: [shared, own#], cmd: test -s shared -a -s own#}"))
	b.write("all.yaml", "", jobs, numbered("- {inputs: [shared, own*], cmd: test -s shared -a -s own#}"))

	onStores(func(s *store) { s.measureTransfer("half", size, atMost(3)) })(b)
	onRedis(func(s *store) { s.measureTransfer("all", size, target{}) })(b)
}

func (s *store) measureTransfer(shared string, size int64, traffic target) {
	for range 2 {
		s.startWorker("-j2", "--cache-dir", s.path(s.kind+"-"+shared))
	}
	var peakMB float64
	run := s.command("run -q --force --remote --transfer", shared+".yaml")
	run.watch = func(int) {
		for _, background := range s.started {
			resident, _ := residentMB(background.Process.Pid)
			peakMB = max(peakMB, resident)
		}
	}
	before := s.redisTraffic()
	one := s.measure(run)
	if s.kind == "Redis" {
		moved := s.redisTraffic() - before
		s.report(shared+" shared: bytes in and out, over size", []float64{moved / float64(size)}, traffic)
	}
	s.report(shared+" shared: largest process, MB", []float64{max(peakMB, one.peakMB)}, atMost(100))
	s.report(shared+" shared: time, s", []float64{one.wall.Seconds()}, target{})
}

func (b *bench) writeNoise(name string, size int64) {
	file, err := os.Create(b.path(name))
	check(err)
	_, err = io.CopyN(file, rand.Reader, size)
	check(errors.Join(err, file.Close()))
}

func (s *store) redisTraffic() float64 {
	if s.kind != "Redis" {
		return 0
	}
	stats, err := s.process("redis-cli", "-s", s.path("socket"), "info", "stats").Output()
	_, counts, _ := strings.Cut(string(stats), "total_net_input_bytes:")
	var in, out float64
	_, scanErr := fmt.Sscanf(counts, "%f\ntotal_net_output_bytes:%f", &in, &out)
	check(cmp.Or(err, scanErr))
	return in + out
}
