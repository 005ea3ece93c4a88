package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"
)

func upToDateScenarios() []scenario {
	return []scenario{{"up-to-date", "nothing to do: 200 jobs over 10,000 files, and ten times that", nothingToDo}}
}

func nothingToDo(b *bench) error {
	jobs := b.size(200)
	own, ninja, err := b.timeNothingToDo("small", jobs, 10_000)
	if err != nil {
		return err
	}
	// The files are smaller only to spare the disk: a run with nothing to do reads none.
	ownLarge, ninjaLarge, err := b.timeNothingToDo("large", 10*jobs, 100)
	if err != nil {
		return err
	}
	b.figure("nothing to do, ms", own.wallMS(), target{})
	b.figure("taskq / ninja", own.over(ninja), atMost(1.5))
	b.figure("taskq / ninja, at ten times the size", ownLarge.over(ninjaLarge), atMost(1.5))
	b.figure("ten times the size / the size", ownLarge.over(own), atMost(12))
	return nil
}

// timeNothingToDo builds a project with each tool, and times the runs after that.
func (b *bench) timeNothingToDo(project string, jobs, fileSize int) (own, ninja runs, err error) {
	b.writeProject(project, jobs, fileSize)
	taskq, peer := b.own("run -j 2 "+project+"/jobs.yaml"), tool("ninja -j 2 -f "+project+"/build.ninja")
	// The second run finds the outputs old enough to trust their times.
	for range 2 {
		if _, err := b.compare(1, taskq, peer); err != nil {
			return nil, nil, err
		}
		time.Sleep(100 * time.Millisecond)
	}
	taskq.says = fmt.Sprintf(": %d up to date\n", jobs)
	all, err := b.compare(5*b.rounds, taskq, peer)
	if err != nil {
		return nil, nil, err
	}
	return all[0], all[1], nil
}

// writeProject gives each job a directory of files. ninja is told their names, and taskq finds them.
func (b *bench) writeProject(project string, jobs, fileSize int) {
	const filesPerJob = 50
	sources := make([][]string, jobs+1)
	for job := 1; job <= jobs; job++ {
		dir := fmt.Sprintf("%s/src/%d", project, job)
		b.broken = cmp.Or(b.broken, os.MkdirAll(b.path(dir), 0o777))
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
