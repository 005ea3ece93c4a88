package main

import (
	"io"
	"slices"

	"github.com/taskq/taskq/internal/dev/release/compile"
)

// repeatsWithRelease reports whether a scenario is first run with the released
// binary. The scenarios of starting jobs are not: the release takes turns in them.
func repeatsWithRelease(name string) bool {
	return slices.Contains([]string{"slots", "delays", "many-delays", "idle", "ticks", "stream", "check", "output", "queue-start", "queue-rate"}, name)
}

// measureRelease runs a scenario with the released binary, and returns the
// median of each figure by its name.
func (b *bench) measureRelease(root string, s scenario) (map[string]float64, error) {
	earlier := *b
	earlier.taskq, earlier.out, earlier.medians = b.released, io.Discard, map[string]float64{}
	return earlier.medians, earlier.runIn(root, s)
}

// ofRelease is the command as the released binary runs it.
func (b *bench) ofRelease(c command) command {
	c.argv = slices.Concat([]string{b.released}, c.argv[1:])
	return c
}

// overRelease prints one command's time over that of the release, in the same rounds.
func (b *bench) overRelease(name string, now, released runs) {
	// Five per cent is what a median moves by from run to run.
	b.figure(name+" / "+compile.ReleasedCommit, now.over(released), atMost(1.05))
}
