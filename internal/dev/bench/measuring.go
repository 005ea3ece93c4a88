package main

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// grower takes so many MiB in ten steps, with a pause after each, and notes in a file when it begins and ends.
const grower = `my ($mib, $pause) = @ARGV; my @held;
sub note { open my $f, ">>", "notes"; print $f @_ }
note "+";
for my $i (0..9) { $held[$i] = "x"; $held[$i] x= $mib / 10 * 2**20; select undef, undef, undef, $pause }
note "-";
`

func memoryLimit(b *bench) {
	const mib, limit = 300, 1024
	if !installed("perl") {
		b.figure("the second run's jobs at once, MiB", nil, neverOver(limit))
		return
	}
	b.write("grow.pl", grower, 0, nil)
	pause := b.span(200 * time.Millisecond).Seconds()
	b.write("jobs.yaml", "jobs:\n", 8, numbered(fmt.Sprintf("  j#: perl grow.pl %d %f", mib, pause)))
	limited := b.own("run jobs.yaml -j 8 --memory-limit 1G")
	limited.fresh = "notes"
	b.measure(limited)
	second := runs{b.measure(limited)}
	notes, err := os.ReadFile(b.path("notes"))
	check(err)
	most := 0
	for i := range notes {
		most = max(most, 2*strings.Count(string(notes[:i]), "+")-i)
	}
	b.figure("the second run's jobs at once, MiB", []float64{float64(most * mib)}, neverOver(limit))
	b.figure("the second run / -j 2", second.over(runs{b.measure(b.own("run jobs.yaml -j 2"))}), atMost(0.95))

	// Each of the three holds its memory for a second, in which they all do.
	const hold = `perl -e '$s = "x"; $s x= 200e6; sleep 1' & `
	b.measure(b.logged("run -q").with("-c", strings.Repeat(hold, 3)+"wait"))
	peak := float64(b.readLog(1)[0].Memory) / 600e6
	b.figure("the peak of three children of 200 MB / 600 MB", []float64{peak},
		target{"0.9 to 1.1", func([]float64) bool { return 0.9 <= peak && peak <= 1.1 }})
}

func (c command) with(arguments ...string) command {
	c.argv = append(c.argv, arguments...)
	return c
}

func sampling(b *bench) {
	const jobs = 64
	span := b.span(10 * time.Second)
	b.write("lines", "", jobs, numbered(fmt.Sprintf("touch up#; sleep %f; :", 1+span.Seconds()*1.2)))
	var percent []float64
	run := b.logged(fmt.Sprint("run -j ", jobs)).reading("lines")
	measured := false
	run.watch = func(pid int) {
		if _, err := os.Stat(b.path(fmt.Sprint("up", jobs))); err == nil && !measured {
			percent, measured = cpuPercent(pid, span), true
		}
	}
	b.measure(run)
	b.figure("CPU while watching, %", percent, atMost(1))
}
