package equivalence_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"syscall"
	"testing"
)

// habits are things that commands do to a directory of outputs, which is $d.
var habits = []string{
	`echo again >>$d/log`,
	`rm -rf $d/copy; cp -R $s $d/copy`,
	`for f in $s/*; do cp $f $d/kept-${f##*/}; done`,
	`ln -sfn ../../$s $d/link; ln -sfn nowhere $d/dangling`,
	`mkdir -p $d/empty $d/private; chmod 700 $d/private`,
	`test -e $d/key || cat $s/main >$d/key`,
	`if test -d $d/either; then rm -r $d/either; echo >$d/either; else rm -f $d/either; mkdir $d/either; fi`,
}

func TestATransferLeavesAndPrintsWhatALocalRunDoes(t *testing.T) {
	forEachSeed(t, func(t *testing.T, random *rand.Rand) {
		local, remote, far := newCheckout(t), newCheckout(t), newCheckout(t)
		queue, p := "--queue="+far.path("queue.db"), newProject(random, matrix+1)
		chosen := random.Perm(len(habits))
		// The first job to find the trap has done its work, and waits there until its worker is killed.
		trap := fmt.Sprintf("if mv %s/trap %[1]s/caught 2>&-; then sleep 300; fi", far.dir)
		startWorker := func() *process { return far.start("worker", queue, "-j2", "--lease=2s") }
		worker, kills := startWorker(), 0
		for round := range 3 {
			jobfile := p.jobfile(func(i int, job map[string]any) {
				job["inputs"] = []string{fmt.Sprint("src/", i), fmt.Sprintf("scripts/%d.sh", i)}
				job["env"] = map[string]string{"FLAVOUR": p.flavour}
				cmd := fmt.Sprint(job["cmd"], "; cat ", job["outputs"])
				if p.tasks[i].kind == build {
					job["outputs"] = []string{fmt.Sprint(job["outputs"]), fmt.Sprint("out/more", i)}
					cmd += fmt.Sprintf("; s=src/%d; d=out/more%[1]d; mkdir -p $d", i)
					for _, habit := range chosen[i%2:] {
						cmd += "; " + habits[habit]
					}
				}
				job["cmd"] = cmd + "; " + trap + `; printf 'no newline \377'`
			})
			local.update(p, jobfile)
			remote.update(p, jobfile)
			want := local.run("-k", "--force").stdout.String()

			if round != 1 {
				far.check(os.WriteFile(far.path("trap"), nil, 0o644))
			}
			run := remote.start("run", "jobs.yaml", "-k", "--force", "--remote", "--transfer", queue)
			eventually(func() bool {
				if os.Remove(far.path("caught")) == nil {
					worker.stop(syscall.SIGKILL)
					worker, kills = startWorker(), kills+1
				}
				return run.hasEnded()
			})
			if got := remote.succeeds(run).stdout.String(); got != want || want == "" {
				t.Fatalf("round %d printed:\n%q\nwant:\n%q", round, got, want)
			}
			if got, want := remote.outputs(), local.outputs(); got != want {
				t.Fatalf("round %d left:\n%swant:\n%s%s", round, got, want, jobfile)
			}
			for range 3 {
				p, _ = p.edited(random)
			}
		}
		if kills != 2 {
			t.Errorf("%d workers were killed", kills)
		}
	})
}
