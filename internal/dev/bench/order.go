package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// sleeps returns mostly short durations and a few long ones: the shortest times
// a Pareto variable of shape 1, cut at 30 times the shortest.
func sleeps(random *rand.Rand, n int, shortest time.Duration) []time.Duration {
	durations := make([]time.Duration, n)
	for i := range durations {
		durations[i] = time.Duration(float64(shortest) * min(1/(1-random.Float64()), 30)).Round(time.Millisecond)
	}
	return durations
}

// writeGraph writes one graph for taskq, ninja and make, and returns its lower bound.
// No job makes a file, so every run has them all to do.
func (b *bench) writeGraph(seed, slots int) time.Duration {
	random := rand.New(rand.NewPCG(uint64(seed), 1))
	durations := sleeps(random, max(b.size(60), 4), 40*time.Millisecond)
	names, needs := make([]string, len(durations)), make([][]string, len(durations))
	ends, work := make([]time.Duration, len(durations)), time.Duration(0)
	for i, duration := range durations {
		names[i] = fmt.Sprintf("g%d-%d", seed, i)
		for _, need := range random.Perm(i)[:min(random.IntN(3), i)] {
			needs[i], ends[i] = append(needs[i], names[need]), max(ends[i], ends[need])
		}
		ends[i], work = ends[i]+duration, work+duration
	}
	write := func(file, head, format, between string) {
		b.write(file, head, len(names), func(n int) string {
			return fmt.Sprintf(format, names[n-1], strings.Join(needs[n-1], between), durations[n-1].Seconds())
		})
	}
	write("graph.yaml", "jobs:\n", "  %s: {needs: [%s], cmd: sleep %.3f}", ", ")
	write("build.ninja", "rule sleep\n  command = sleep $time\n", "build %s: sleep %s\n  time = %.3f", " ")
	write("Makefile", "all: "+strings.Join(names, " ")+"\n", "%s: %s\n\tsleep %.3f", " ")
	return max(slices.Max(ends), work/time.Duration(slots))
}

func order(b *bench) {
	graphs := 5
	if b.quick {
		graphs = 1
	}
	longest, ninja := b.own("run graph.yaml -j 4 --order longest"), tool("ninja -j 4")
	names := []string{"--order longest, second run", "first in, first out", "ninja, second run", "make"}
	ratios := make([][]float64, len(names))
	for seed := range graphs {
		bound := b.writeGraph(seed, 4)
		b.compare(1, longest, ninja) // Both learn from a first run.
		all := b.compare(1, longest, b.own("run graph.yaml -j 4"), ninja, tool("make -j 4"))
		for i := range all {
			ratios[i] = append(ratios[i], all[i].over(runs{{wall: bound}})...)
		}
	}
	b.figure(names[0]+" / bound", meanOf(ratios[0]), atMost(1.015))
	for i := 1; i < len(names); i++ {
		b.figure(names[i]+" / bound", meanOf(ratios[i]), target{})
	}
	for i := 2; i < len(names); i++ {
		for _, peer := range meanOf(ratios[i]) { // None, if the tool is missing.
			b.figure("--order longest / "+names[i], []float64{meanOf(ratios[0])[0] / peer}, atMost(1))
		}
	}
}

// meanOf makes one sample of many, and none of none.
func meanOf(samples []float64) []float64 {
	if len(samples) == 0 {
		return nil
	}
	var sum float64
	for _, sample := range samples {
		sum += sample
	}
	return []float64{sum / float64(len(samples))}
}

func shards(b *bench) {
	durations := sleeps(rand.New(rand.NewPCG(1, 1)), b.size(400), 10*time.Millisecond)
	b.write("tests.yaml", "jobs:\n", len(durations), func(n int) string {
		return fmt.Sprintf("  test-%d: sleep %.3f", n, durations[n-1].Seconds())
	})
	b.measure(b.logged("run tests.yaml -j 16"))
	for _, split := range []struct {
		name, flags string
		want        target
	}{
		{"with --timings and --order longest", "--order longest --timings " + logName, atMost(1.05)},
		{"by count", "", target{}},
	} {
		var walls []float64
		for part := range 4 {
			one := b.measure(b.own(fmt.Sprintf("run tests.yaml -j 4 --shard %d/4 %s", part+1, split.flags)))
			walls = append(walls, milliseconds(one.wall))
		}
		b.figure("longest / mean, "+split.name, []float64{slices.Max(walls) / meanOf(walls)[0]}, split.want)
	}
}
