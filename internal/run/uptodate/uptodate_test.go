package uptodate

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/files/state"
	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// project returns a job that has succeeded, and a way to check it as a new run would.
func project(t *testing.T) (*job.Job, func() *Check) {
	t.Helper()
	j := &job.Job{Name: "job", Cmd: "x", Dir: t.TempDir(), Inputs: []string{"**"}, Outputs: []string{"out"}}
	check := func() *Check { return New(state.In(j.Dir), "", Ours).Check(t.Context(), &job.Node{Job: j}) }
	must(t, os.WriteFile(filepath.Join(j.Dir, "in"), nil, 0o666))
	first := check()
	must(t, first.Begin())
	must(t, os.WriteFile(filepath.Join(j.Dir, "out"), nil, 0o666))
	first.Succeed(t.Context(), Stdout{})
	if reason := check().Reason; reason != "" {
		t.Fatalf("after a success: %s", reason)
	}
	return j, check
}

func TestARunThatNeverEndedIsNoSuccess(t *testing.T) {
	_, check := project(t)
	must(t, check().Begin())
	if got := check().Reason; got != "its last run did not succeed" {
		t.Errorf("the reason is %q", got)
	}
}

func TestOfTwoRunsAtOnceNeitherIsTrusted(t *testing.T) {
	_, check := project(t)
	first, second := check(), check()
	must(t, first.Begin())
	must(t, second.Begin())
	for _, run := range []*Check{first, second} {
		run.Succeed(t.Context(), Stdout{})
		if check().Reason == "" {
			t.Error("the job is up to date")
		}
	}
}

func TestEachPartOfTheKeyCounts(t *testing.T) {
	for want, edit := range map[string]func(*job.Job){
		"its command changed":              func(j *job.Job) { j.Cmd = "y" },
		"its shell changed":                func(j *job.Job) { j.Shell = "bash" },
		"its directory changed":            func(j *job.Job) { j.Dir += "/." },
		"its variables changed":            func(j *job.Job) { j.Env = []string{"A="} },
		"its arguments or options changed": func(j *job.Job) { j.Args = []string{""} },
		"": func(j *job.Job) {
			j.Timeout, j.Retries, j.StopSignal = time.Hour, 3, "INT"
		},
	} {
		j, check := project(t)
		edit(j)
		if got := check().Reason; got != want {
			t.Errorf("the reason is %q, want %q", got, want)
		}
	}
}

func TestARecordIsReadWholeOrNotAtAll(t *testing.T) {
	file := tree.File{Path: "a", Mode: 0o755, Stamp: tree.Stamp{Size: 1, Modified: -2, Changed: 3e18, Inode: 1 << 63}}
	files := []tree.Entry{{File: file, Digest: tree.Digest{31: 5}, Settled: true}, {File: tree.File{Path: "b"}}}
	whole := record{
		succeeded, "note", new(job.Job).Key(job.Name, job.Shell),
		storedList{tree.Digest{1}, files}, storedList{tree.Digest{2}, nil}, storedList{tree.Digest{3}, files[1:]},
		storedList{tree.Digest{6}, files[:1]},
		tree.Digest{4}, tree.Digest{5}, Stdout{Text: "text", HasStderr: true}, true,
	}
	data := whole.encode()
	if got := decode(data); !reflect.DeepEqual(got, whole) {
		t.Errorf("got %+v", got)
	}
	for length := range data {
		if decode(data[:length]).outcome != unknown {
			t.Errorf("%d of %d bytes were taken for a record", length, len(data))
		}
	}
}

func TestADepfileIsReadAsMakeWould(t *testing.T) {
	got := prerequisites("# no: one\na.o b.o : a.c ./inc/../x.h \\\r\n my\\ file.h a$$b\\#.h\n\n" +
		"x.h:\nc:d.o: e:f\no:s\n")
	if want := []string{"a.c", "./inc/../x.h", "my file.h", "a$b#.h", "e:f", "s"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
