package main

import "fmt"

const trivialJobs = 5000

// writeTrueJobs writes the same n jobs for every tool.
func (b *bench) writeTrueJobs(n int) {
	b.write("items", "", n, numbered("#"))
	b.write("lines", "", n, numbered("/bin/true #"))
	b.write("jobs.yaml", "jobs:\n", n, numbered("  - /bin/true #"))
	b.write("Makefile", "", n, numbered(".PHONY: all j#\nall: j#\nj#:\n\t/bin/true #"))
	b.write("build.ninja", "rule true\n  command = /bin/true $out\n", n, numbered("build #: true"))
}

func ninja(flags string) command {
	c := tool("ninja " + flags)
	c.fresh = ".ninja_log"
	return c
}

func trueJobs(slots int, limit float64) scenario {
	run := func(b *bench) {
		n, j := b.size(trivialJobs), fmt.Sprint(" -j ", slots)
		b.writeTrueJobs(n)
		all := b.compare(b.rounds,
			tool(fmt.Sprintf("xargs -P%d -n1 /bin/true", slots)).reading("items"),
			b.own("run"+j).reading("lines"),
			b.logged("run"+j).reading("lines"),
			b.own("each"+j+" /bin/true").reading("items"),
			b.own("run jobs.yaml"+j))
		b.readLog(n)
		xargs, lines, logged, each, jobfile := all[0], all[1], all[2], all[3], all[4]
		b.figure("lines, ms", lines.wallMS(), target{})
		b.figure("lines / xargs -n1", lines.over(xargs), atMost(limit))
		b.figure("each / xargs -n1", each.over(xargs), atMost(limit))
		b.figure("jobfile / xargs -n1", jobfile.over(xargs), atMost(limit))
		b.figure("lines with --log / without", logged.over(lines), atMost(1.05))
	}
	return scenario{fmt.Sprint("true-j", slots), fmt.Sprint("5,000 /bin/true jobs at -j ", slots), run}
}

func rivals(b *bench) {
	b.writeTrueJobs(b.size(2000))
	all := b.compare(b.fewRounds(),
		b.own("run -j 4").reading("lines"),
		tool("make -s -r -j4"),
		ninja("-j4"),
		tool("parallel -j4 /bin/true").reading("items"))
	b.figure("make / taskq", all[1].over(all[0]), target{})
	b.figure("ninja / taskq", all[2].over(all[0]), target{})
	b.figure("GNU parallel / taskq", all[3].over(all[0]), target{})
}

func shellLines(b *bench) {
	line := numbered("n=#; : $n")
	n := b.size(trivialJobs)
	b.write("lines", "", n, line)
	// Quoted, each line is one item for any xargs.
	b.write("items", "", n, func(i int) string { return "'" + line(i) + "'" })
	all := b.compare(b.rounds, b.own("run -j 4").reading("lines"), tool("xargs -P4 -n1 /bin/sh -c").reading("items"))
	b.figure("lines / xargs sh -c", all[0].over(all[1]), atMost(0.85))
}

func startup(b *bench) {
	b.writeTrueJobs(1)
	all := b.compare(b.size(40*b.rounds),
		b.own("run").reading("lines"), b.own("run jobs.yaml"), ninja(""), tool("xargs /bin/true").reading("items"),
		b.own("--version"))
	b.figure("line, ms", all[0].wallMS(), target{})
	b.figure("line / ninja", all[0].over(all[2]), atMost(1.3))
	b.figure("jobfile / ninja", all[1].over(all[2]), atMost(1.3))
	b.figure("--version / ninja", all[4].over(all[2]), target{})
	b.figure("line / xargs", all[0].over(all[3]), target{})
}

func wide(b *bench) {
	n := b.size(2000)
	b.write("lines", "", n, numbered("sleep 2"))
	b.write("items", "", n, numbered("2"))
	all := b.compare(b.fewRounds(),
		b.own("run -j 2000").reading("lines"), tool("xargs -P2000 -n1 sleep").reading("items"))
	b.figure("lines / xargs", all[0].over(all[1]), atMost(1.2))
	b.figure("peak memory, MB", all[0].peakMB(), neverOver(100))
}

func scaling(b *bench) {
	n := b.size(2000)
	b.write("few", "", n, numbered("/bin/true #"))
	b.write("many", "", 10*n, numbered("/bin/true #"))
	all := b.compare(b.fewRounds(), b.own("run -j 4").reading("many"), b.own("run -j 4").reading("few"))
	b.figure("ten times the jobs / the jobs", all[0].over(all[1]), atMost(11))
}
