package record

import (
	"os"
	"strings"
	"testing"

	"github.com/taskq/taskq/internal/job"
)

type jobs = []job.Job

func named(name string, needs ...string) job.Job {
	return job.Job{Name: name, Cmd: "make " + name, Needs: needs}
}

func with(j job.Job, change func(*job.Job)) job.Job {
	change(&j)
	return j
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantParts(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}
