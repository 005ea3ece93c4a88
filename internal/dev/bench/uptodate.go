package main

import (
	"fmt"
	"os"
	"strings"
	"time"
)

func nothingToDo(b *bench) {
	jobs := b.size(200)
	own, ninja := b.timeNothingToDo("small", jobs, 10_000)
	// The files are smaller only to spare the disk: a run with nothing to do reads none.
	ownLarge, ninjaLarge := b.timeNothingToDo("large", 10*jobs, 100)
	b.figure("nothing to do, ms", own.wallMS(), target{})
	b.figure("taskq / ninja", own.over(ninja), atMost(0.9))
	b.figure("taskq / ninja, at ten times the size", ownLarge.over(ninjaLarge), atMost(1.5))
	b.figure("ten times the size / the size", ownLarge.over(own), atMost(12))
}

// timeNothingToDo builds a project with each tool, and times the runs after that.
func (b *bench) timeNothingToDo(project string, jobs, fileSize int) (own, ninja runs) {
	b.writeProject(project, jobs, fileSize)
	taskq, peer := b.own("run -j 2 "+project+"/jobs.yaml"), tool("ninja -j 2 -f "+project+"/build.ninja")
	// The second run finds the outputs old enough to trust their times.
	for range 2 {
		b.compare(1, taskq, peer)
		time.Sleep(100 * time.Millisecond)
	}
	taskq.says = fmt.Sprintf(": %d up to date\n", jobs)
	all := b.compare(5*b.rounds, taskq, peer)
	return all[0], all[1]
}

// writeProject gives each job a directory of files. ninja is told their names, and taskq finds them.
func (b *bench) writeProject(project string, jobs, fileSize int) {
	const filesPerJob = 50
	sources := make([][]string, jobs+1)
	for job := 1; job <= jobs; job++ {
		dir := fmt.Sprintf("%s/src/%d", project, job)
		for i := range filesPerJob {
			name := fmt.Sprintf("%s/%d.c", dir, i)
			b.write(name, name+strings.Repeat("x", fileSize), 0, nil)
			sources[job] = append(sources[job], name)
		}
	}
	b.write(project+"/jobs.yaml", "jobs:\n", jobs, numbered(strings.ReplaceAll(
		"  j#: {cmd: cksum @/src/#/*.c > @/#.sum, inputs: @/src/#/*.c, outputs: @/#.sum}", "@", project)))
	rule := "builddir = " + project + "\nrule sum\n  command = cksum $in > $out\n"
	b.write(project+"/build.ninja", rule, jobs, func(job int) string {
		return fmt.Sprintf("build %s/%d.ninja-sum: sum %s", project, job, strings.Join(sources[job], " "))
	})
}

func saveToRerun(b *bench) {
	jobs := b.size(200)
	b.writeProject("project", jobs, 100)
	first := "jobs:\n  saved: {cmd: '" + clockJob + "', inputs: project/src/1/*.c}\n"
	b.write("jobs.yaml", first, jobs-1, func(i int) string {
		return fmt.Sprintf("  j%d: {cmd: 'true', inputs: project/src/%[1]d/*.c}", i+1)
	})
	cmd := b.process(b.taskq, "run", "jobs.yaml", "--watch", "-q", "-o", "lines")
	stdout, err := cmd.StdoutPipe()
	check(err)
	check(cmd.Start())
	defer terminate(cmd)
	defer time.AfterFunc(time.Minute, func() { stdout.Close() }).Stop() // A missed save must not hang the benchmark.
	nextStart := func() time.Time {
		var nanoseconds int64
		if _, err := fmt.Fscanln(stdout, &nanoseconds); err != nil {
			failf("the job did not run: %w", err)
		}
		return time.Unix(0, nanoseconds)
	}

	nextStart()
	time.Sleep(b.span(2 * time.Second))
	var delays []float64
	for i := range 5 * b.rounds {
		time.Sleep(100 * time.Millisecond)
		saved, path := time.Now(), b.path("project/src/1/0.c")
		check(os.WriteFile(path+"~", fmt.Append(nil, i), 0o666)) // as editors save
		check(os.Rename(path+"~", path))
		delays = append(delays, milliseconds(nextStart().Sub(saved)))
	}
	b.figure("from a save to the rerun's start, ms", delays, atMost(100))
}
