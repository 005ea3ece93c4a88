package main

func fullPipeScenarios() []scenario {
	return []scenario{{"full-pipe", "50 jobs that each write more than a pipe holds, at -j 1", fullPipe}}
}

func fullPipe(b *bench) error {
	const jobs = 50
	b.write("lines", "", jobs, numbered("head -c 70000 /dev/zero"))
	b.write("items", "", jobs, numbered("/dev/zero"))
	all, err := b.compare(b.size(5*b.rounds),
		b.own("run -j 1").reading("lines"), tool("xargs -n1 head -c 70000").reading("items"))
	if err != nil {
		return err
	}
	b.figure("lines / xargs -n1", all[0].over(all[1]), atMost(1.5))
	return nil
}
