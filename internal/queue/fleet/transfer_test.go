package fleet_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/taskq/taskq/internal/dev/redistest"
)

// farWorker starts a worker whose directory is not the submitter's, and returns its cache too.
func (f *fleet) farWorker(flags ...string) (worker *process, cache string) {
	f.Helper()
	far := *f
	far.dir = f.TempDir()
	return far.worker(append(flags, "--cache-dir", far.dir)...), filepath.Join(far.dir, "worker-1")
}

// noise writes a file that nothing can compress, and returns its SHA-256.
func (f *fleet) noise(name string, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8(sha256.Sum256([]byte(name))).Read(data)
	f.check(os.MkdirAll(filepath.Dir(filepath.Join(f.dir, name)), 0o700))
	f.write(name, string(data))
	return fmt.Sprintf("%x", sha256.Sum256(data))
}

func (f *fleet) exists(name string) bool {
	_, err := os.Lstat(filepath.Join(f.dir, name))
	return err == nil
}

func (f *fleet) transfer(jobs string, flags ...string) *process {
	f.write("jobs.yaml", jobs)
	return f.start(append([]string{"run", "--remote", "--transfer", "jobs.yaml"}, flags...)...)
}

func (f *fleet) blobKeys() []string {
	if !strings.HasPrefix(f.address, "redis") {
		return nil
	}
	keys, err := redistest.Client(f, f.address).Keys(f.Context(), "*:blobs:*").Result()
	f.check(err)
	return keys
}

func TestAJobGetsItsFilesAndItsOutputsComeBack(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		_, cache := f.farWorker("-j2")
		f.noise("lib/src/big", 5<<20)
		for i := range 200 {
			f.noise(fmt.Sprint("lib/src/small/", i), i)
		}
		f.noise("lib/src/left.out", 1)
		f.noise("app/undeclared", 1)
		f.write("app/.env", "WHO=world\n")
		f.write("app/odd \xff*", "")
		const jobs = `
jobs:
  lib:
    dir: lib
    inputs: [src, "!**/*.out"]
    outputs: [dist, empty]
    cmd: mkdir empty; cp -R src dist; printf '#!/bin/sh\necho hello $WHO\n' >dist/tool; chmod 751 dist/tool
  app:
    dir: app
    needs: lib
    if: test -e .env
    env_file: .env
    inputs: [odd*]
    outputs: said
    cmd: ../lib/dist/tool >said; ls -A | wc -l >>said; ls ../lib >>said; touch stray
`
		f.transfer(jobs).want(0, "")
		if got := strings.Fields(f.read("app/said")); strings.Join(got, " ") != "hello world 3 dist empty" {
			f.Errorf("app saw %q", got)
		}
		if f.read("lib/dist/big") != f.read("lib/src/big") ||
			f.read("lib/dist/small/199") != f.read("lib/src/small/199") {
			f.Error("the files came back changed")
		}
		if info, err := os.Stat(filepath.Join(f.dir, "lib/dist/tool")); err != nil || info.Mode() != 0o751 {
			f.Errorf("the tool came back as %v, %v", info, err)
		}
		if f.exists("app/stray") || f.exists("lib/dist/left.out") || !f.exists("lib/empty") {
			f.Error("what came back is not what was declared")
		}
		left, _ := filepath.Glob(cache + "/jobs/*")
		staged, _ := filepath.Glob(f.dir + "/.taskq/incoming/*")
		if keys := f.blobKeys(); len(left)+len(staged)+len(keys) > 0 {
			f.Errorf("left behind: %q %q %q", left, staged, keys)
		}

		f.pool = "without-workers"
		f.transfer(jobs, "--only", "lib").want(0, "up to date")
	})
}

func TestASuccessOnTheWorkersOwnFilesVouchesForNoOthers(t *testing.T) {
	f := onRedis(t)
	f.farWorker("-j1")
	f.write("bad", "")
	const jobs = "[{name: lint, cmd: test ! -e bad, inputs: bad}]"
	f.write("jobs.yaml", jobs)
	succeedRemotely := func() {
		f.start("run", "--remote", "jobs.yaml").want(0, "1 ok")
		f.start("run", "--remote", "jobs.yaml").want(0, "1 up to date")
	}
	succeedRemotely()
	f.start("run", "jobs.yaml", "-v").want(1, "its use of --remote or --transfer changed")
	succeedRemotely()
	f.transfer(jobs).want(1, "1 failed")
}

func TestOutputsComeBackWholeOrNotAtAll(t *testing.T) {
	f := onRedis(t)
	f.farWorker("-j4")
	for _, name := range []string{"a", "b", "c", "d"} {
		f.write(name, "old")
	}
	run := f.transfer(`
- {name: fails, outputs: a, cmd: echo new >a; exit 3}
- {name: forgets, outputs: [b, c], cmd: echo new >b; rm c}
- {name: leaves, outputs: [d, made], cmd: mkdir made; echo new | tee d >made/file; ln -s / made/far}
`).want(1, "exit 3").want(1, "did not make its output c").want(1, "send its outputs: made/far leaves")
	if got := f.read("a") + f.read("b") + f.read("c") + f.read("d"); got != "oldoldoldold" || f.exists("made") {
		f.Errorf("the files hold %q; taskq said:\n%s", got, run.said())
	}
}

func TestPathsAndLinksThatLeaveTheDirectoryAreRefused(t *testing.T) {
	f := onRedis(t)
	f.farWorker("-j4")
	outside := f.TempDir()
	f.check(os.WriteFile(filepath.Join(outside, "file"), []byte("outside"), 0o600))
	f.check(os.Symlink(outside, filepath.Join(f.dir, "link")))
	f.transfer("- {cmd: 'true', inputs: ../x}").want(2, "../x is outside")
	f.transfer("- {cmd: 'true', outputs: "+outside+"/x}", "--dry-run").want(2, "is an absolute path")
	f.start("each", "--remote", "--transfer", "--inputs={}", "true", ":::", "../x").want(2, "../x is outside")
	f.start("run", "--transfer", "-c", "true").want(2, "add --remote")
	f.transfer(`
- {name: reads, inputs: link/file, cmd: 'true'}
- {name: writes, outputs: link/new, cmd: mkdir link; touch link/new}
- {name: globs, outputs: '*/other', cmd: mkdir link; touch link/other}
- {name: links, outputs: out, cmd: ln -s `+outside+`/file out}
`).want(1, "4 failed").want(1, "reads: cannot send its files: link leaves").want(1, "out leaves the job's")
	if made, _ := os.ReadDir(outside); len(made) != 1 || f.exists("out") {
		f.Errorf("outside are %v", made)
	}

	f.write("huge", "")
	f.check(os.Truncate(filepath.Join(f.dir, "huge"), 1<<40))
	f.transfer("- {inputs: huge, cmd: 'true'}").want(1, "limit of 10 GiB")
	f.transfer("- {outputs: x, cmd: truncate -s 11G x}").want(1, "limit of 10 GiB")
}

func TestAWorkerFetchesAFileOnceAndBoundsItsCache(t *testing.T) {
	t.Parallel()
	f := newFleet(t, redistest.Start(t).URL())
	_, cache := f.farWorker("-j4", "--cache-size=3M")
	sum := f.noise("shared", 2<<20)
	each := []string{"each", "--remote", "--transfer", "--force", "--inputs=shared", "--inputs={}",
		"sha256sum shared; cp shared .kept; echo spoilt >shared; mv .kept shared # {}", ":::"}
	for i := range 8 {
		f.noise(fmt.Sprint(i), 256<<10)
		each = append(each, fmt.Sprint(i))
	}
	if got := f.run(each...); strings.Count(got, sum) != 8 {
		f.Errorf("the jobs saw:\n%s", got)
	}
	var sent int
	stats := redistest.Client(f, f.address).InfoMap(f.Context(), "stats")
	_, err := fmt.Sscan(stats.Item("Stats", "total_net_output_bytes"), &sent)
	f.check(err)
	var kept int64
	f.check(filepath.Walk(cache+"/../files", func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			kept += info.Size()
		}
		return err
	}))
	if sent > 5<<20 || kept > 3<<20 || kept == 0 {
		f.Errorf("for 4 MiB of files, Redis sent %d bytes and the worker keeps %d", sent, kept)
	}
}

func TestARemoteJobGetsItsStdin(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		f.farWorker("-j2")
		input := strings.Repeat("a line of some length\n", 100_000)
		got := f.startWith(func(cmd *exec.Cmd) { cmd.Stdin = strings.NewReader(input) },
			"each", "--remote", "--pipe", "-k", "cat").want(0, "")
		if got.printed() != input || len(f.blobKeys()) > 0 {
			f.Errorf("%d bytes of %d came back, and %q are left", len(got.printed()), len(input), f.blobKeys())
		}
	})
}

func TestJobsThatWaitForOnePoolLeaveTheLimitToAnother(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		f.worker("-j1")
		f.write("jobs.yaml", `
jobs:
  train: {pool: gpu, matrix: {n: [1, 2, 3]}, cmd: echo $TASKQ_POOL}
  lint: echo $TASKQ_POOL >linted
`)
		run := f.start("run", "--remote", "-j2", "-o", "lines", "jobs.yaml")
		run.awaitSaying("--pool gpu")
		if got := f.awaitFile("linted"); got != "default" {
			f.Errorf("lint ran in the pool %s", got)
		}
		gpu := *f
		gpu.pool = "gpu"
		gpu.worker("-j2")
		if got := run.want(0, "").printed(); got != "gpu\ngpu\ngpu\n" {
			f.Errorf("train printed %q", got)
		}
		f.start("add", "-f", "jobs.yaml").want(2, "--pool gpu")
	})
}
