package main

import (
	"io"
	"slices"
)

// repeatsWithBaseline reports whether a scenario is first run with the baseline
// binary. In the scenarios of starting jobs, the baseline takes turns instead,
// and "priorities" and "queue-link" do not run the binary under test.
func repeatsWithBaseline(name string) bool {
	return !slices.Contains([]string{"true-j2", "true-j4", "true-j64", "startup", "priorities", "queue-link"}, name)
}

// measureBaseline runs a scenario with the baseline binary, and returns the
// median of each figure by its name.
func (b *bench) measureBaseline(root string, s scenario) (map[string]float64, error) {
	earlier := *b
	earlier.taskq, earlier.out, earlier.medians = b.baseline, io.Discard, map[string]float64{}
	return earlier.medians, earlier.runIn(root, s)
}

// ofBaseline is the command as the baseline binary runs it. With no baseline,
// compare skips it as it does a tool that is not installed.
func (b *bench) ofBaseline(c command) command {
	c.argv = slices.Concat([]string{b.baseline}, c.argv[1:])
	return c
}

// baselineFigure prints a figure that compares with the baseline, if there is one.
func (b *bench) baselineFigure(name string, samples []float64, want target) {
	if b.baseline != "" {
		b.figure(name, samples, want)
	}
}

// overBaseline formats a figure's median over the baseline's. It is empty where there is no ratio.
func (b *bench) overBaseline(name string, median float64) string {
	if earlier := b.baselineMedians[name]; earlier > 0 {
		return number(median / earlier)
	}
	return ""
}
