package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
)

func rerunScenarios() []scenario {
	return []scenario{{"watch", "from a save to the rerun's start, among 200 jobs over 10,000 files", saveToRerun}}
}

func saveToRerun(b *bench) error {
	jobs := b.size(200)
	b.writeProject("project", jobs, 100)
	b.write("jobs.yaml", "jobs:\n  saved: {cmd: '"+clockJob+"', inputs: project/src/1/*.c}\n", jobs-1, func(i int) string {
		return fmt.Sprintf("  j%d: {cmd: 'true', inputs: project/src/%[1]d/*.c}", i+1)
	})
	if b.broken != nil {
		return b.broken
	}
	cmd := b.process(b.taskq, "run", "jobs.yaml", "--watch", "-q", "-o", "lines")
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	stop := func() { _ = cmd.Process.Signal(syscall.SIGTERM) }
	defer time.AfterFunc(time.Minute, stop).Stop() // A save that is missed must not hang the benchmark.
	delays, err := b.timeSaves(bufio.NewReader(stdout), b.path("project/src/1/0.c"))
	stop()
	_ = cmd.Wait() // It ends by our signal.
	b.figure("from a save to the rerun's start, ms", delays, atMost(100))
	return err
}

// timeSaves saves a file as editors do, and reads when the job that follows has started.
func (b *bench) timeSaves(clocks *bufio.Reader, path string) (delays []float64, err error) {
	var started int64
	if _, err := fmt.Fscanln(clocks, &started); err != nil {
		return nil, fmt.Errorf("the first run: %w", err)
	}
	time.Sleep(b.span(2 * time.Second))
	for i := range 5 * b.rounds {
		time.Sleep(100 * time.Millisecond)
		saved := time.Now()
		if err := errors.Join(os.WriteFile(path+"~", fmt.Append(nil, i), 0o666), os.Rename(path+"~", path)); err != nil {
			return nil, err
		}
		if _, err := fmt.Fscanln(clocks, &started); err != nil {
			return nil, fmt.Errorf("no rerun followed a save: %w", err)
		}
		delays = append(delays, milliseconds(time.Unix(0, started).Sub(saved)))
	}
	return delays, nil
}
