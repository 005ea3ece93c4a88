package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

func outputScenarios() []scenario {
	return []scenario{
		{"output", "four jobs that print 256 MiB each, into a pipe", heavyOutput},
		{"ordered", "--output ordered, with 50,000 quick jobs behind a slow one", orderedBacklog},
	}
}

// printing makes a command fail if it prints fewer bytes than these.
func (c command) printing(bytes int) command {
	c.stdout = func(r io.Reader) error {
		buffer, total := make([]byte, 256<<10), 0
		for {
			n, err := r.Read(buffer)
			switch total += n; {
			case err == nil:
			case !errors.Is(err, io.EOF):
				return err
			case total < bytes:
				return fmt.Errorf("it printed %d bytes, want %d", total, bytes)
			default:
				return nil
			}
		}
	}
	return c
}

func heavyOutput(b *bench) error {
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
	all, err := b.compare(b.fewRounds(), commands...)
	if err != nil {
		return err
	}
	tagged, grouped, own := all[0], all[1], all[2:]
	b.figure("prefix, ms", own[0].wallMS(), target{})
	b.figure("parallel --line-buffer --tag / prefix", tagged.over(own[0]), atLeast(7))
	b.figure("group / parallel", own[1].over(grouped), atMost(1.2))
	for i, mode := range modes {
		b.figure(mode+": peak memory, MB", own[i].peakMB(), neverOver(40))
	}
	return nil
}

func orderedBacklog(b *bench) error {
	const text = "a line of output"
	n := b.size(50_000)
	// The first job ends only when the last one runs, however fast the machine.
	b.write("lines", "mkfifo gate; read word <gate\n", n+1, func(i int) string {
		if i > n {
			return "until test -p gate; do sleep 0.1; done; echo go >gate"
		}
		return "/bin/echo " + text
	})
	var open []float64
	c := b.own("run -j 4 --output ordered").reading("lines").printing(n * len(text+"\n"))
	c.watch = func(pid int, _ time.Duration) {
		if count, ok := descriptors(pid); ok {
			open = append(open, float64(count))
		}
	}
	one, err := b.measure(c)
	if err != nil {
		return err
	}
	if len(open) > 0 {
		open = []float64{slices.Max(open)}
	}
	b.figure("most descriptors seen open", open, neverOver(1024))
	b.figure("peak memory, MB", []float64{one.peakMB}, neverOver(60))
	return nil
}
