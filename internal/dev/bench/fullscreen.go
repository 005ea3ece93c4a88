package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/creack/pty"
)

// onScreen runs a jobfile under --ui on a large terminal. Once its jobs have made
// the file named done, it calls then, and presses q.
func (b *bench) onScreen(jobfile string, then func(pid int)) *os.ProcessState {
	b.write("jobs.yaml", jobfile, 0, nil)
	cmd := b.process(b.taskq, "run", "--ui", "jobs.yaml")
	cmd.Env = append(cmd.Env, "TERM=xterm-256color")
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 200, Rows: 50})
	check(err)
	defer terminal.Close()
	showing, ended := context.WithTimeout(b.ctx, 10*time.Minute)
	go func() {
		defer ended()
		_, _ = io.Copy(io.Discard, terminal) // It ends with an error when taskq does.
	}()
	await(showing, "the jobs", func() bool {
		_, err := os.Stat(b.path("done"))
		return err == nil
	})
	then(cmd.Process.Pid)
	_, _ = terminal.WriteString("q") // If taskq has gone, Wait says why.
	check(cmd.Wait())
	return cmd.ProcessState
}

func uiIdle(b *bench) {
	const services = `- name: quiet
  service: true
  matrix: {n: [1, 2, 3, 4, 5]}
  cmd: seq 1000; touch done; exec sleep 600`
	b.onScreen(services, func(pid int) {
		time.Sleep(time.Second)
		b.figure("CPU, % of a core", cpuPercent(pid, b.span(10*time.Second)), atMost(1))
	})
}

func uiFlood(b *bench) {
	const line = "a line of a build's log, of about the length that such lines usually have: 0123456789"
	size, began := b.size(1<<30), time.Now()
	jobs := fmt.Sprintf("- service: true\n  cmd: |\n    yes %q | head -c %d; touch done; exec sleep 600\n", line, size)
	ended := b.onScreen(jobs, func(int) {
		b.figure("the job prints, MB/s", []float64{float64(size) / 1e6 / time.Since(began).Seconds()}, target{})
	})
	b.figure("peak memory, MB", []float64{peakMB(ended)}, neverOver(100))
}
