// Package fleet_test tries the queue as users run it: real taskq processes and
// real servers, on loopback, with faults. It knows nothing of the code inside.
package fleet_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/dev/redistest"
	"github.com/taskq/taskq/internal/dev/testbin"
)

var (
	long = flag.Bool("long", false, "run the drills at full size, with the default lease")
	seed = flag.Uint64("seed", 1, "seed of the drills' faults")
)

func TestMain(m *testing.M) {
	testbin.RunParallel(m, 12)
}

func size[T any](short, full T) T {
	if *long {
		return full
	}
	return short
}

func lease() string { return size("--lease=5s", "--lease=12s") }

// fleet is a queue, and a directory in which its commands and workers run.
type fleet struct {
	*testing.T
	address, pool, dir, taskq string
	random                    *rand.Rand
	// through, if set, is a command that each taskq is given to.
	through []string
}

func newFleet(t *testing.T, address string) *fleet {
	return &fleet{t, address, "default", t.TempDir(), testbin.Path(t), rand.New(rand.NewPCG(*seed, 0)), nil}
}

func onRedis(t *testing.T) *fleet {
	t.Parallel()
	return newFleet(t, redistest.URL(t))
}

func onFile(t *testing.T) *fleet {
	t.Parallel()
	return newFleet(t, filepath.Join(t.TempDir(), "queue.db"))
}

func onBothStores(t *testing.T, test func(*fleet)) {
	t.Parallel()
	t.Run("file", func(t *testing.T) { test(onFile(t)) })
	t.Run("redis", func(t *testing.T) { test(onRedis(t)) })
}

func (f *fleet) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// process is a taskq whose output goes to files.
type process struct {
	*exec.Cmd
	fleet          *fleet
	stdout, stderr string
	ended          chan struct{}
}

// start starts taskq, and kills it when the test ends.
func (f *fleet) start(args ...string) *process { return f.startWith(func(*exec.Cmd) {}, args...) }

func (f *fleet) startWith(adjust func(*exec.Cmd), args ...string) *process {
	f.Helper()
	stdout, err := os.CreateTemp(f.dir, "stdout")
	f.check(err)
	defer stdout.Close()
	stderr, err := os.CreateTemp(f.dir, "stderr")
	f.check(err)
	defer stderr.Close()
	argv := slices.Concat(f.through, []string{f.taskq}, args)
	p := &process{exec.Command(argv[0], argv[1:]...), f, stdout.Name(), stderr.Name(), make(chan struct{})}
	p.Dir, p.Stdout, p.Stderr = f.dir, stdout, stderr
	p.Env = []string{
		"TASKQ_QUEUE=" + f.address, "TASKQ_POOL=" + f.pool, "PATH=" + os.Getenv("PATH"), testbin.FailOnRace(f),
		// On a busy machine, reading the system's certificates takes longer than a connection may.
		"SSL_CERT_FILE=" + os.DevNull, "SSL_CERT_DIR=" + os.DevNull,
	}
	adjust(p.Cmd)
	f.check(p.Start())
	go func() {
		_ = p.Wait() // status reads the result
		close(p.ended)
	}()
	f.Cleanup(func() {
		p.kill()
		if said := p.said(); strings.Contains(said, "DATA RACE") || f.Failed() && args[0] == "worker" {
			f.Errorf("taskq %s said:\n%s", args[0], said)
		}
	})
	return p
}

func (p *process) signal(sig syscall.Signal) { p.fleet.check(p.Process.Signal(sig)) }

func (p *process) kill() {
	_ = p.Process.Kill() // it may have ended
	<-p.ended
}

func patience() time.Duration { return size(90*time.Second, 5*time.Minute) }

// status waits for the end, and returns what a shell would see.
func (p *process) status() int {
	p.fleet.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience()):
		p.fleet.Fatalf("%q did not end; it said:\n%s", p.Args, p.said())
	}
	if status := p.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return p.ProcessState.ExitCode()
}

func (p *process) want(status int, says string) *process {
	p.fleet.Helper()
	if got := p.status(); got != status || !strings.Contains(p.said(), says) {
		p.fleet.Fatalf("%q: status %d, want %d and %q; it said:\n%s", p.Args[1:], got, status, says, p.said())
	}
	return p
}

func (p *process) printed() string { return p.fleet.read(p.stdout) }
func (p *process) said() string    { return p.fleet.read(p.stderr) }

func (p *process) awaitSaying(text string) {
	p.fleet.Helper()
	p.fleet.await("taskq to say "+text, func() bool { return strings.Contains(p.said(), text) })
}

// run runs a command that must succeed, and returns its stdout.
func (f *fleet) run(args ...string) string {
	f.Helper()
	return f.start(args...).want(0, "").printed()
}

// worker starts one, and returns when it is alive.
func (f *fleet) worker(flags ...string) *process {
	f.Helper()
	p := f.start(append([]string{"worker"}, flags...)...)
	p.awaitSaying("takes jobs")
	f.await("a worker", func() bool { return strings.Contains(f.run("workers"), p.name()) })
	return p
}

// name is a worker's, from its first line.
func (p *process) name() string { return strings.Fields(p.said())[3] }

// read returns "" for a file that is not there.
func (f *fleet) read(name string) string {
	if !filepath.IsAbs(name) {
		name = filepath.Join(f.dir, name)
	}
	data, _ := os.ReadFile(name)
	return string(data)
}

func (f *fleet) write(name, text string) {
	f.check(os.WriteFile(filepath.Join(f.dir, name), []byte(text), 0o600))
}

func (f *fleet) await(what string, happened func() bool) {
	f.Helper()
	f.poll(what, 20*time.Millisecond, happened)
}

// poll is await with a longer pause, for a wait of seconds on a condition that starts a process.
func (f *fleet) poll(what string, pause time.Duration, happened func() bool) {
	f.Helper()
	for deadline := time.Now().Add(patience()); !happened(); time.Sleep(pause) {
		if time.Now().After(deadline) {
			f.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (f *fleet) awaitFile(name string) string {
	f.Helper()
	f.await(name, func() bool { return strings.HasSuffix(f.read(name), "\n") })
	return strings.TrimSpace(f.read(name))
}

// sleeper is a job whose grandchild writes its pid to the file "pid".
const sleeper = `sh -c 'echo $$ >pid; exec sleep 300'; :`

// lives does not count a zombie: not every PID 1 reaps.
func (f *fleet) lives(pid string) bool {
	n, err := strconv.Atoi(pid)
	f.check(err)
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	return syscall.Kill(n, 0) == nil && !bytes.Contains(stat, []byte(") Z "))
}

func (f *fleet) awaitEnd(pid string) {
	f.Helper()
	f.await("the job's end", func() bool { return !f.lives(pid) })
}

type listedJob struct {
	Name, State, Worker, Reason string
	Added, Next                 time.Time
	Runs, Skipped               int
}

func (f *fleet) jobs() map[string]listedJob {
	f.Helper()
	var list []listedJob
	f.check(json.Unmarshal([]byte(f.listing("--json")), &list))
	jobs := map[string]listedJob{}
	for _, job := range list {
		jobs[job.Name] = job
	}
	return jobs
}

func (f *fleet) wantState(name, want string) listedJob {
	f.Helper()
	job := f.jobs()[name]
	if job.State != want {
		f.Fatalf("%s is %+v, want it %s", name, job, want)
	}
	return job
}

// listing is what ls prints, for a pool that may not exist yet.
func (f *fleet) listing(args ...string) string {
	f.Helper()
	ls := f.start(append([]string{"ls"}, args...)...)
	if ls.status() == 2 && strings.Contains(ls.said(), "does not exist") {
		return "[]"
	}
	return ls.want(0, "").printed()
}
