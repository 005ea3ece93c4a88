package main

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"strings"
)

// printing makes a command fail if it prints fewer bytes than these.
func (c command) printing(bytes int) command {
	c.stdout = func(r io.Reader) error {
		// The large buffer keeps the reader from being what is measured.
		if total, _ := bufio.NewReaderSize(r, 256<<10).Discard(math.MaxInt); total < bytes {
			return fmt.Errorf("it printed %d bytes, want %d", total, bytes)
		}
		return nil
	}
	return c
}

func heavyOutput(b *bench) {
	const jobs, lineLength = 4, 64
	lines := b.size(256 << 20 / lineLength)
	total := jobs * lines * lineLength
	text := strings.Repeat("x", lineLength-1)
	b.write("text", "", lines, func(int) string { return text })
	b.write("jobs.yaml", "", jobs, numbered("- {name: '#', cmd: cat text}"))
	parallel := func(flags string) command {
		return tool("parallel -j4 "+flags, "cat text #{}", ":::", "1", "2", "3", "4").printing(total)
	}
	commands := []command{parallel("--line-buffer --tag"), parallel("")}
	modes := []string{"prefix", "group", "lines", "ordered", "raw", "failed"}
	for _, mode := range modes {
		c := b.own("run jobs.yaml -j 4 --output " + mode)
		if mode != "failed" {
			c = c.printing(total)
		}
		commands = append(commands, c)
	}
	all := b.compare(b.fewRounds(), commands...)
	tagged, grouped, own := all[0], all[1], all[2:]
	b.figure("prefix, ms", own[0].wallMS(), target{})
	b.figure("parallel --line-buffer --tag / prefix", tagged.over(own[0]), atLeast(7))
	b.figure("group / parallel", own[1].over(grouped), atMost(1.2))
	for i, mode := range modes {
		b.figure(mode+": peak memory, MB", own[i].peakMB(), neverOver(40))
	}
}

func orderedBacklog(b *bench) {
	const text = "a line of output"
	n := b.size(50_000)
	// The first job ends only when the last one runs, however fast the machine.
	b.write("lines", "mkfifo gate; read word <gate\n", n+1, func(i int) string {
		if i > n {
			return "until test -p gate; do sleep 0.1; done; echo go >gate"
		}
		return "/bin/echo " + text
	})
	c := b.own("run -j 4 --output ordered").reading("lines").printing(n * len(text+"\n"))
	one := b.measure(c)
	b.figure("peak memory, MB", []float64{one.peakMB}, neverOver(60))
}

func fullPipe(b *bench) {
	const jobs = 50
	b.write("lines", "", jobs, numbered("head -c 70000 /dev/zero"))
	b.write("items", "", jobs, numbered("/dev/zero"))
	all := b.compare(b.size(5*b.rounds),
		b.own("run -j 1").reading("lines"), tool("xargs -n1 head -c 70000").reading("items"))
	b.figure("lines / xargs -n1", all[0].over(all[1]), atMost(1.5))
}
