package main

import (
	"fmt"
	"slices"
)

func stream(b *bench) {
	b.write("lines", "", b.size(50_000), numbered("/bin/true #"))
	var resident, private []float64
	c := b.own("run -j 4").reading("lines")
	c.watch = func(pid int) {
		if mb, ok := residentMB(pid); ok {
			resident = append(resident, mb)
		}
		if mb, ok := privateMB(pid); ok && (private == nil || mb > private[0]) {
			private = []float64{mb}
		}
	}
	one := b.measure(c)
	b.figure("peak memory, MB", []float64{one.peakMB}, neverOver(20))
	b.figure("of that, not pages of the binary, MB", private, target{})
	// The first fifth is warming up, and in the last the input has run out.
	var growth []float64
	if fifth := len(resident) / 5; fifth > 0 {
		growth = append(growth, slices.Max(resident[3*fifth:4*fifth])/slices.Max(resident[fifth:2*fifth]))
	}
	b.figure("flat: memory late / early", growth, atMost(1.1))
}

func checkLarge(b *bench) {
	for _, shape := range []struct {
		name, head string
		line       func(int) string
	}{
		{"list", "jobs:\n", numbered("  - name: j#\n    cmd: echo #")},
		{"mapping", "jobs:\n", numbered("  j#:\n    cmd: echo #")},
		{"chain of needs", "jobs:\n  - {name: j0, cmd: echo 0}\n", func(i int) string {
			return fmt.Sprintf("  - name: j%d\n    cmd: echo %[1]d\n    needs: [j%d]", i, i-1)
		}},
	} {
		n := b.size(10_000)
		b.write("few.yaml", shape.head, n, shape.line)
		b.write("many.yaml", shape.head, 10*n, shape.line)
		all := b.compare(b.rounds, b.own("check many.yaml"), b.own("check few.yaml"))
		b.figure(shape.name+": ten times the jobs / the jobs", all[0].over(all[1]), atMost(15))
		b.figure(shape.name+": peak memory, MB", all[0].peakMB(), neverOver(300))
	}
}

func bombs(b *bench) {
	// A few hundred kilobytes that stand for a hundred million variables.
	const side = 10_000
	b.write("aliases.yaml", "x-env: &env\n", 2*side+1, func(i int) string {
		switch {
		case i <= side:
			return fmt.Sprintf("  V%d: x", i)
		case i == side+1:
			return "jobs:"
		}
		return fmt.Sprintf("  - {cmd: echo, env: {<<: *env, N: %d}}", i)
	})
	b.write("matrix.yaml", "- cmd: echo\n  matrix:\n", 12, numbered("    v#: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]"))
	for _, name := range []string{"aliases", "matrix"} {
		c := b.own("check " + name + ".yaml")
		c.status, c.says = 2, "the limit of"
		all := b.compare(b.fewRounds(), c)
		b.figure(name+": refused in, ms", all[0].wallMS(), neverOver(2000))
		b.figure(name+": peak memory, MB", all[0].peakMB(), neverOver(200))
	}
}
