package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/creack/pty"
)

func fullScreenScenarios() []scenario {
	return []scenario{
		{"ui-idle", "--ui on five quiet services", uiIdle},
		{"ui-flood", "--ui while the chosen job prints 1 GiB", uiFlood},
	}
}

// onScreen runs a jobfile under --ui on a large terminal. Once its jobs have made
// the file named done, it calls then, and presses q.
func (b *bench) onScreen(jobfile string, then func(pid int)) (*exec.Cmd, error) {
	b.write("jobs.yaml", jobfile, 0, nil)
	if b.broken != nil {
		return nil, b.broken
	}
	cmd := b.process(b.taskq, "run", "--ui", "jobs.yaml")
	cmd.Env = append(cmd.Env, "TERM=xterm-256color")
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 200, Rows: 50})
	if err != nil {
		return nil, err
	}
	defer terminal.Close()
	showing, ended := context.WithTimeout(b.ctx, 10*time.Minute)
	go func() {
		defer ended()
		_, _ = io.Copy(io.Discard, terminal) // It ends with an error when taskq does.
	}()
	_, missing := os.Stat(b.path("done"))
	for ; missing != nil && showing.Err() == nil; _, missing = os.Stat(b.path("done")) {
		time.Sleep(10 * time.Millisecond)
	}
	if missing == nil {
		then(cmd.Process.Pid)
	}
	_, _ = terminal.WriteString("q") // If taskq has gone, Wait says why.
	if err := cmd.Wait(); err != nil {
		return nil, err
	}
	return cmd, missing
}

func uiIdle(b *bench) error {
	const services = `- name: quiet
  service: true
  matrix: {n: [1, 2, 3, 4, 5]}
  cmd: seq 1000; touch done; exec sleep 600`
	var share []float64
	_, err := b.onScreen(services, func(pid int) {
		time.Sleep(time.Second)
		began := time.Now()
		before, known := cpuTime(pid)
		time.Sleep(time.Duration(b.size(10_000)) * time.Millisecond)
		if after, _ := cpuTime(pid); known {
			share = append(share, 100*float64(after-before)/float64(time.Since(began)))
		}
	})
	if err == nil {
		b.figure("CPU, % of a core", share, atMost(1))
	}
	return err
}

func uiFlood(b *bench) error {
	const line = "a line of a build's log, of about the length that such lines usually have: 0123456789"
	size, began := b.size(1<<30), time.Now()
	var rate []float64
	jobs := fmt.Sprintf("- service: true\n  cmd: |\n    yes %q | head -c %d; touch done; exec sleep 600\n", line, size)
	cmd, err := b.onScreen(jobs, func(int) {
		rate = append(rate, float64(size)/1e6/time.Since(began).Seconds())
	})
	if err == nil {
		b.figure("peak memory, MB", []float64{peakMB(cmd.ProcessState)}, neverOver(100))
		b.figure("the job prints, MB/s", rate, target{})
	}
	return err
}
