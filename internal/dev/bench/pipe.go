package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
)

const (
	pipeLine  = "a line of sixty-four bytes, as a log or a table might have them"
	pipeLines = (1 << 30) / (len(pipeLine) + 1)
)

func pipeScenarios() []scenario {
	return []scenario{
		{"pipe", "1 GiB of lines from a pipe into wc -l, at -j 2 in blocks of 1M", blocksFromPipe},
		{"pipe-file", "the same from a file, in blocks of 10M", blocksFromFile},
		{"pipe-memory", "the same from a pipe, and ten times as much", blocksMemory},
	}
}

func (b *bench) writePipeLines() (lines int) {
	lines = b.size(pipeLines)
	b.write("lines", "", lines, func(int) string { return pipeLine })
	return lines
}

// fromPipe feeds a command the file "lines", so many times over.
func (c command) fromPipe(times int) command {
	c.piped = strings.Fields(strings.Repeat("lines ", times))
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

// startCat returns a pipe that carries files. Stop closes it and waits for cat.
func (b *bench) startCat(files []string) (pipe *os.File, stop func(), err error) {
	cat := b.process(append([]string{"cat"}, files...)...)
	pipe, itsEnd, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer itsEnd.Close()
	cat.Stdout = itsEnd
	if err := cat.Start(); err != nil {
		return nil, nil, errors.Join(err, pipe.Close())
	}
	return pipe, func() {
		pipe.Close()
		_ = cat.Wait() // The command's own result tells whether it got everything.
	}, nil
}

func blocksFromPipe(b *bench) error {
	lines := b.writePipeLines()
	all, err := b.compare(b.fewRounds(),
		b.own("each --pipe -j 2 wc -l").fromPipe(1).counting(lines),
		tool("parallel --pipe --block 1M -j 2 wc -l").fromPipe(1).counting(lines),
		tool("wc -l").fromPipe(1).counting(lines))
	if err != nil {
		return err
	}
	b.figure("parallel --pipe / ours", all[1].over(all[0]), atLeast(6))
	b.figure("ours / cat | wc -l", all[0].over(all[2]), target{})
	return nil
}

func blocksFromFile(b *bench) error {
	lines := b.writePipeLines()
	all, err := b.compare(b.rounds,
		b.own("each --pipe --block 10M -j 2 wc -l").reading("lines").counting(lines),
		tool("parallel --pipepart -a lines --block 10M -j 2 wc -l").counting(lines))
	if err != nil {
		return err
	}
	b.figure("ours / parallel --pipepart", all[0].over(all[1]), atMost(0.8))
	b.figure("peak memory, MB", all[0].peakMB(), neverOver(50))
	return nil
}

func blocksMemory(b *bench) error {
	lines, ours := b.writePipeLines(), b.own("each --pipe -j 2 wc -l")
	all, err := b.compare(1, ours.fromPipe(1).counting(lines), ours.fromPipe(10).counting(10*lines))
	if err != nil {
		return err
	}
	once, tenTimes := all[0].peakMB(), all[1].peakMB()
	b.figure("peak memory, MB", once, neverOver(50))
	b.figure("at ten times the input, MB", tenTimes, neverOver(50))
	b.figure("flat: ten times / once", []float64{tenTimes[0] / once[0]}, atMost(1.25))
	return nil
}
