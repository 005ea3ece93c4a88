package uptodate

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/dev/testbin"
)

// randomJobs makes jobs that each copy out all that they declare. One fails, with
// its output half written, while a file named broken exists.
func randomJobs(random *rand.Rand) string {
	text := "defaults: {env_file: vars}\njobs:\n"
	for i := range 5 {
		source, needs, made := fmt.Sprint("src", random.IntN(3)), []string{}, ""
		for need := range i {
			if random.IntN(3) == 0 {
				needs, made = append(needs, fmt.Sprint("j", need)), fmt.Sprint(made, " out/", need)
			}
		}
		text += fmt.Sprintf("  j%d:\n    needs: [%s]\n    inputs: [%s/*, $INHERITED]\n    outputs: out/%[1]d\n",
			i, strings.Join(needs, ", "), source)
		text += fmt.Sprintf("    cmd: echo EDITION $OWN $INHERITED > out/%d; "+
			"test ! -e broken%[1]d && grep '' /dev/null %s/*%s >> out/%[1]d\n", i, source, made)
	}
	return text
}

// checkout is one copy of a project.
type checkout struct {
	*testing.T
	dir string
}

func (c checkout) write(name, text string) {
	path := filepath.Join(c.dir, name)
	must(c.T, os.MkdirAll(filepath.Dir(path), 0o777))
	must(c.T, os.WriteFile(path, []byte(text), 0o666))
	// With one mtime and mostly one size for all versions, only ctime and contents can tell.
	must(c.T, os.Chtimes(path, time.Time{}, time.Unix(1e9, 0)))
}

func (c checkout) remove(name string) { must(c.T, os.RemoveAll(filepath.Join(c.dir, name))) }

func (c checkout) run(inherited string, flags ...string) (said string, err error) {
	cmd := exec.Command(testbin.Path(c), append([]string{"run", "jobs.yaml"}, flags...)...)
	cmd.Dir = c.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "INHERITED=" + inherited, "GORACE=atexit_sleep_ms=0"}
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (c checkout) outputs() map[int]string {
	outputs := map[int]string{}
	for i := range 5 {
		data, err := os.ReadFile(fmt.Sprint(c.dir, "/out/", i))
		must(c.T, err)
		outputs[i] = string(data)
	}
	return outputs
}

func TestAfterAnyEditsARunLeavesWhatForceWould(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 1))
			jobs, inherited := randomJobs(random), "0"
			lazy, forced := checkout{t, t.TempDir()}, checkout{t, t.TempDir()}
			for _, c := range []checkout{lazy, forced} {
				for name, text := range map[string]string{
					"jobs.yaml": jobs, "vars": "", "out/0": "", "src0/x": "x", "src1/x": "x", "src2/x": "x",
				} {
					c.write(name, text)
				}
			}
			for step := range 15 {
				value, job := fmt.Sprint(random.IntN(3)), fmt.Sprint(random.IntN(5))
				source := fmt.Sprintf("src%d/%d", random.IntN(3), random.IntN(2))
				edits := []func(checkout){
					func(c checkout) { c.write(source, value) },
					func(c checkout) { c.write(source[:len("src0/")]+"x", value) },
					func(c checkout) { c.remove(source) },
					func(c checkout) { c.write("out/"+job, value) },
					func(c checkout) { c.remove("out/" + job) },
					func(c checkout) { c.write("vars", "OWN="+value) },
					func(c checkout) {
						c.write("jobs.yaml", strings.Replace(jobs, "EDITION", value, 1+int(job[0]-'0')))
					},
					func(checkout) { inherited = value },
					func(c checkout) {
						c.write("broken"+job, "")
						if said, err := c.run(inherited, "--force"); err == nil {
							t.Fatalf("a broken job succeeded:\n%s", said)
						}
						c.remove("broken" + job)
					},
				}
				edit := random.IntN(len(edits))
				edits[edit](lazy)
				edits[edit](forced)
				said, err := lazy.run(inherited)
				must(t, err)
				_, err = forced.run(inherited, "--force")
				must(t, err)
				if got, want := lazy.outputs(), forced.outputs(); !maps.Equal(got, want) {
					t.Fatalf("step %d, edit %d: got %v, want %v, after:\n%s", step, edit, got, want, said)
				}
			}
			if said, _ := lazy.run(inherited); !strings.Contains(said, ": 5 up to date") {
				t.Errorf("with no edit:\n%s", said)
			}
		})
	}
}
