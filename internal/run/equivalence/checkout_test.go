// Package equivalence_test runs random projects in ways that must give the same result, with the real binary.
package equivalence_test

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/dev/testbin"
)

var seeds = flag.Uint64("seeds", 3, "how many random projects each test tries")

const patience = 60 * time.Second

func TestMain(m *testing.M) { testbin.RunParallel(m, 4) }

func forEachSeed(t *testing.T, test func(*testing.T, *rand.Rand)) {
	t.Parallel()
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			test(t, rand.New(rand.NewPCG(seed, 0)))
		})
	}
}

// checkout is a directory that holds a project.
type checkout struct {
	*testing.T
	dir, flavour string
	written      map[string]source
}

func newCheckout(t *testing.T) *checkout { return &checkout{T: t, dir: t.TempDir()} }

func (c *checkout) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *checkout) path(name string) string { return filepath.Join(c.dir, name) }

// update saves the files that differ, as an editor does, and leaves the others alone.
func (c *checkout) update(p project, jobfile string) {
	files := maps.Clone(p.sources)
	files["jobs.yaml"] = source{jobfile, 0o644}
	for name := range c.written {
		if _, kept := files[name]; !kept {
			c.check(os.Remove(c.path(name)))
		}
	}
	for name, file := range files {
		if c.written[name] != file {
			c.check(os.MkdirAll(filepath.Dir(c.path(name)), 0o755))
			c.check(os.WriteFile(c.path("draft"), []byte(file.text+"\n"), file.mode))
			c.check(os.Rename(c.path("draft"), c.path(name)))
		}
	}
	c.written, c.flavour = files, p.flavour
}

// outputs describes all that is under out, a line for each path.
func (c *checkout) outputs() string {
	var lines strings.Builder
	// A run in the background may change the files meanwhile. Whatever is missed shows as a difference.
	_ = filepath.Walk(c.path("out"), func(name string, info fs.FileInfo, err error) error {
		if err == nil {
			data, _ := os.ReadFile(name)
			target, _ := os.Readlink(name)
			fmt.Fprintf(&lines, "%s %v %q %s\n", name[len(c.dir):], info.Mode(), data, target)
		}
		return err
	})
	return lines.String()
}

// process is a taskq that runs in a checkout.
type process struct {
	*exec.Cmd
	stdout bytes.Buffer
	// stderr is a file, so that it can be read while the process runs.
	stderr string
	ended  chan struct{}
}

func (c *checkout) start(args ...string) *process { return c.startWith(nil, args...) }

// startWith gives taskq further descriptors, which its jobs inherit.
func (c *checkout) startWith(inherited []*os.File, args ...string) *process {
	stderr, err := os.CreateTemp(c.TempDir(), "")
	c.check(err)
	defer stderr.Close()
	p := &process{Cmd: exec.Command(testbin.Path(c), args...), stderr: stderr.Name(), ended: make(chan struct{})}
	p.Dir, p.Stdout, p.Stderr, p.ExtraFiles = c.dir, &p.stdout, stderr, inherited
	p.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.TempDir(), "FLAVOUR=" + c.flavour, testbin.FailOnRace(c)}
	c.check(p.Start())
	go func() {
		_ = p.Wait() // ProcessState says the same.
		close(p.ended)
	}()
	c.Cleanup(func() { p.stop(syscall.SIGTERM) })
	return p
}

func (p *process) stop(signal syscall.Signal) {
	_ = p.Process.Signal(signal) // It may have ended.
	<-p.ended
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

func (p *process) said() string {
	text, _ := os.ReadFile(p.stderr) // It only explains a failure.
	return string(text)
}

func eventually(happened func() bool) bool {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if happened() {
			return true
		}
	}
	return false
}

// succeeds waits for the process, and returns it.
func (c *checkout) succeeds(p *process) *process {
	c.Helper()
	if !eventually(p.hasEnded) || !p.ProcessState.Success() {
		c.Fatalf("%q did not succeed:\n%s", p.Args[1:], p.said())
	}
	return p
}

func (c *checkout) run(flags ...string) *process {
	c.Helper()
	return c.succeeds(c.start(append([]string{"run", "jobs.yaml", "-v", "-j3"}, flags...)...))
}
