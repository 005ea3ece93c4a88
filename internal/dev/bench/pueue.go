package main

import (
	"os"
	"strconv"
	"strings"
	"time"
)

// queuePueue compares a queue file with pueue.
func queuePueue(s *store) {
	const startName, rateName = "from add to start, over pueue's", "1,000 jobs added and run: rate over pueue's"
	if !installed("pueue") || !installed("pueued") {
		s.report(startName, nil, atMost(1))
		s.report(rateName, nil, atLeast(1))
		return
	}
	s.background("pueued")
	s.await("pueue", func() bool { return s.process("pueue", "parallel", "4").Run() == nil })
	s.startWorker("-j4")

	var starts []float64
	for turn := range s.size(10) {
		added := s.measure(tool("pueue add --", clockJob+" >started"))
		s.measure(tool("pueue wait --quiet"))
		clock, err := os.ReadFile(s.path("started"))
		check(err)
		nanoseconds, err := strconv.ParseInt(strings.TrimSpace(string(clock)), 10, 64)
		check(err)
		starts = append(starts, s.addToStart(turn)/milliseconds(time.Unix(0, nanoseconds).Sub(added.began)))
	}
	s.report(startName, starts, atMost(1))

	seconds := func(add, wait command) float64 {
		began := time.Now()
		for range s.size(1000) {
			s.measure(add)
		}
		s.measure(wait)
		return time.Since(began).Seconds()
	}
	own := seconds(s.command("add /bin/true"), s.command("wait"))
	theirs := seconds(tool("pueue add /bin/true"), tool("pueue wait --quiet"))
	s.report(rateName, []float64{theirs / own}, atLeast(1))
}
