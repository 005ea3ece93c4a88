package resume

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/job"
)

func TestResume(t *testing.T) {
	a, b, c := named("a"), named("b", "a"), named("c", "b")
	same := job.Job{Cmd: "x"}
	setup := with(named("setup"), func(j *job.Job) { j.Cleanup = "undo" })
	lint := with(named("lint"), func(j *job.Job) { j.AllowFailure = true })
	editedA := with(a, func(j *job.Job) { j.Cmd = "make -B a" })
	withEnv := func(env ...string) jobs { return jobs{with(a, func(j *job.Job) { j.Env = env })} }
	ticker := with(a, func(j *job.Job) { j.Every = time.Second })
	retried := with(same, func(j *job.Job) { j.Retries = 2 })
	layered := jobs{service("db"), named("migrate", "db"), named("t", "migrate")}
	editedDB := with(service("db"), func(j *job.Job) { j.Cmd = "db --new" })
	served := jobs{a, service("db", "a"), named("t1", "db"), named("t2", "db")}

	// Each case runs its earlier trials, then resumes with the last one's jobs
	// unless it names others.
	for _, tt := range []struct {
		name    string
		earlier []trial
		now     jobs
		want    string
	}{
		{
			name: "an edit that is undone", earlier: []trial{{jobs: jobs{a, b}}, {jobs: jobs{editedA}}},
			now: jobs{a, b}, want: "a b",
		},
		{name: "an indirect service", earlier: []trial{{jobs: layered, fail: "t"}}, want: "db t"},
		{
			name: "an edited service", earlier: []trial{{jobs: layered}},
			now: append(jobs{editedDB}, layered[1:]...), want: "db migrate t",
		},
		{name: "all done", earlier: []trial{{jobs: jobs{a, b, c}}}},
		{name: "a failure and what it blocked", earlier: []trial{{jobs: jobs{a, b, c}, fail: "b"}}, want: "b c"},
		{name: "the latest record counts", earlier: []trial{{jobs: jobs{a}}, {jobs: jobs{a}, fail: "a"}}, want: "a"},
		{
			name: "position does not count", earlier: []trial{{jobs: jobs{a, same}}}, now: jobs{named("new"), same, a},
			want: "new",
		},
		{
			name: "an edited need", earlier: []trial{{jobs: jobs{a, b, c, same}}}, now: jobs{editedA, b, c, same},
			want: "a b c",
		},
		{
			name: "a need succeeded later", earlier: []trial{{jobs: jobs{a, b, c}}, {jobs: jobs{a}}},
			now:  jobs{a, b, c},
			want: "b c",
		},
		{name: "one more copy", earlier: []trial{{jobs: jobs{same, same}}}, now: jobs{same, same, same}, want: "x"},
		{
			name:    "retries are not copies",
			earlier: []trial{{jobs: jobs{same, same}}, {jobs: jobs{retried}, fail: "x"}}, now: jobs{same, same},
			want: "x",
		},
		{name: "order of env", earlier: []trial{{jobs: withEnv("A=1", "B=2")}}, now: withEnv("B=2", "A=1")},
		{
			name: "last value of env", earlier: []trial{{jobs: withEnv("A=1", "A=2")}}, now: withEnv("A=2", "A=1"),
			want: "a",
		},
		{name: "a repeat", earlier: []trial{{jobs: jobs{ticker}}}, want: "a"},
		{name: "a service for its dependant", earlier: []trial{{jobs: served, fail: "t2"}}, want: "db t2"},
		{
			name: "a service for nobody", earlier: []trial{{jobs: served}}, now: append(slices.Clone(served), same),
			want: "x",
		},
		{
			name: "a change behind a service", earlier: []trial{{jobs: served}},
			now:  append(jobs{editedA}, served[1:]...),
			want: "a db t1 t2",
		},
		{name: "a free service with jobs", earlier: []trial{{jobs: jobs{service("db"), a}, fail: "a"}}, want: "a db"},
		{name: "a free service without", earlier: []trial{{jobs: jobs{service("db"), a}}}},
		{
			name:    "a cleanup for its dependant",
			earlier: []trial{{jobs: jobs{setup, named("t1", "setup"), named("t2", "setup")}, fail: "t1"}},
			want:    "setup t1",
		},
		{name: "a cleanup forces nothing", earlier: []trial{{jobs: jobs{setup, named("t1", "setup")}},
			{jobs: jobs{setup}}}, now: jobs{setup, named("t1", "setup")}},
		{
			name:    "temporary jobs in layers",
			earlier: []trial{{jobs: jobs{setup, service("db", "setup"), named("t", "db")}, fail: "t"}},
			want:    "db setup t",
		},
		{
			name: "an allowed failure", earlier: []trial{{jobs: jobs{lint, named("ship", "lint")}, fail: "lint"}},
			want: "lint",
		},
	} {
		for _, stream := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/stream=%t", tt.name, stream), func(t *testing.T) {
				path, now := tempLog(t), tt.now
				for _, earlier := range tt.earlier {
					earlier.stream = stream
					earlier.run(t, path)
				}
				if now == nil {
					now = tt.earlier[len(tt.earlier)-1].jobs
				}
				if got := (trial{jobs: now, resume: true, stream: stream}).run(t, path); got != tt.want {
					t.Errorf("ran %q, want %q", got, tt.want)
				}
			})
		}
	}
}

func TestResumeFollowsNeedsThatComeLater(t *testing.T) {
	path, list := tempLog(t), jobs{named("c", "b"), named("b", "a"), named("a")}
	trial{jobs: list, fail: "b"}.run(t, path)
	if got := (trial{jobs: list, resume: true}).run(t, path); got != "b c" {
		t.Errorf("ran %q", got)
	}
	if !slices.Equal(list[1].Needs, []string{"a"}) {
		t.Errorf("a shared slice of needs became %q", list[1].Needs)
	}
}

func TestResumeRunsAFileOfOnlyServices(t *testing.T) {
	for _, list := range []jobs{{service("db")}, {service("db"), service("web", "db")}} {
		resumer, err := Open(tempLog(t), "salt", Options{})
		check(t, err)
		if got, err := resumer.Choose(job.NewGraph(list).All()); len(got) != len(list) {
			t.Errorf("%d of %d services run: %v", len(got), len(list), err)
		}
	}
}
