package main

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
)

const (
	pipeLine  = "a line of sixty-four bytes, as a log or a table might have them"
	pipeLines = (1 << 30) / (len(pipeLine) + 1)
)

func (b *bench) writePipeLines() (lines int) {
	lines = b.size(pipeLines)
	b.write("lines", "", lines, func(int) string { return pipeLine })
	return lines
}

// fromPipe feeds a command the file "lines", so many times over.
func (c command) fromPipe(times int) command {
	c.piped = strings.Repeat("lines ", times)
	return c
}

// counting makes a command fail unless the numbers that it prints add up to want.
func (c command) counting(want int) command {
	c.stdout = func(r io.Reader) error {
		total, lines := 0, bufio.NewScanner(r)
		for lines.Scan() {
			count, err := strconv.Atoi(strings.TrimSpace(lines.Text()))
			if err != nil {
				return err
			}
			total += count
		}
		if total != want {
			return fmt.Errorf("it counted %d lines, want %d", total, want)
		}
		return lines.Err()
	}
	return c
}

func blocksFromPipe(b *bench) {
	lines := b.writePipeLines()
	all := b.compare(b.fewRounds(),
		b.own("each --pipe -j 2 wc -l").fromPipe(1).counting(lines),
		tool("parallel --pipe --block 1M -j 2 wc -l").fromPipe(1).counting(lines),
		tool("wc -l").fromPipe(1).counting(lines))
	b.figure("parallel --pipe / ours", all[1].over(all[0]), atLeast(6))
	b.figure("ours / cat | wc -l", all[0].over(all[2]), target{})
}

func blocksFromFile(b *bench) {
	lines := b.writePipeLines()
	all := b.compare(b.rounds,
		b.own("each --pipe --block 10M -j 2 wc -l").reading("lines").counting(lines),
		tool("parallel --pipepart -a lines --block 10M -j 2 wc -l").counting(lines))
	b.figure("ours / parallel --pipepart", all[0].over(all[1]), atMost(0.8))
	b.figure("peak memory, MB", all[0].peakMB(), neverOver(50))
}

func blocksMemory(b *bench) {
	lines, ours := b.writePipeLines(), b.own("each --pipe -j 2 wc -l")
	all := b.compare(1, ours.fromPipe(1).counting(lines), ours.fromPipe(10).counting(10*lines))
	once, tenTimes := all[0].peakMB(), all[1].peakMB()
	b.figure("peak memory, MB", once, neverOver(50))
	b.figure("at ten times the input, MB", tenTimes, neverOver(50))
	b.figure("flat: ten times / once", []float64{tenTimes[0] / once[0]}, atMost(1.25))
}
