package resume

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/record/runlog"
	"github.com/taskq/taskq/internal/text/hint"
)

func TestLogIsPrivateAndHoldsNoEnvironment(t *testing.T) {
	path := tempLog(t)
	check(t, os.WriteFile(path, nil, 0o644))
	j := with(named("a"), func(j *job.Job) { j.Env, j.Retries = []string{"TOKEN=hunter2"}, 1 })
	trial{jobs: jobs{j, named("b", "a")}, fail: "a"}.run(t, path)

	text := readFile(t, path)
	wantParts(t, text, `{"taskq_log":1,`,
		`{"name":"a","cmd":"make a","status":"failed","exit":1,"reason":"exit 1","attempt":1,"due":"`,
		`"attempt":2,`, `"status":"skipped","exit":-1,"reason":"a failed","attempt":0,"due":null,"start":null`)
	if strings.Contains(text, "hunter2") {
		t.Error("the log holds an environment value")
	}
	info, err := os.Stat(path)
	check(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("mode %v", info.Mode())
	}
}

func TestRefusedFileIsUntouched(t *testing.T) {
	const head = `{"taskq_log":1,"start":"2030-01-01T00:00:00Z","salt":"s"}` + "\n"
	for _, tt := range []struct{ text, want string }{
		{"jobs:\n  - make\n", "not a taskq run log"},
		{"x", "not a taskq run log"},
		{"\n", "not a taskq run log"},
		{`{"name":"a","cmd":"true"}` + "\n", "not a taskq run log"},
		{`{"taskq_log":2}` + "\n", "format 2"},
		{head + `{"taskq_log":7,"start":[]}` + "\n", "format 7"},
		{`{"taskq_log":"yes"}` + "\n", "run.log:1: the run log is damaged"},
		{head + "{}\ntorn", "run.log:2: the run log is damaged"},
	} {
		path := tempLog(t)
		check(t, os.WriteFile(path, []byte(tt.text), 0o644))
		before, err := os.Stat(path)
		check(t, err)
		_, _, err = open(path, true)
		if err == nil || !strings.Contains(err.Error(), tt.want) || hint.Of(err) == "" {
			t.Errorf("%q: got %v, want %q and a hint", tt.text, err, tt.want)
		}
		after, err := os.Stat(path)
		check(t, err)
		if readFile(t, path) != tt.text || after.Mode() != before.Mode() {
			t.Errorf("%q was changed", tt.text)
		}
	}
}

func TestLogIsLockedWhileOpen(t *testing.T) {
	path := tempLog(t)
	first, err := runlog.Open(path)
	check(t, err)
	if _, err := runlog.Open(path); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("second open: %v", err)
	}
	check(t, first.Close())
	trial{}.run(t, path)
}

func TestLogTornAtAnyByteLosesOnlyThatLine(t *testing.T) {
	path, list := tempLog(t), jobs{named("a"), named("b", "a")}
	trial{jobs: list}.run(t, path)
	whole := readFile(t, path)
	for size := range len(whole) {
		check(t, os.WriteFile(path, []byte(whole[:size]), 0o600))
		// A line is whole even without its newline.
		want := []string{"a b", "a b", "b", ""}[strings.Count(whole[:size+1], "\n")]
		if got := (trial{jobs: list, resume: true}).run(t, path); got != want {
			t.Fatalf("torn at %d: ran %q, want %q", size, got, want)
		}
		for line := range strings.Lines(readFile(t, path)) {
			if !json.Valid([]byte(line)) {
				t.Fatalf("torn at %d: left %q", size, line)
			}
		}
	}
}

func TestLongTornLineIsCutOff(t *testing.T) {
	path := tempLog(t)
	trial{jobs: jobs{named("a"), {Cmd: strings.Repeat("x", 100_000), Needs: []string{"a"}}}}.run(t, path)
	check(t, os.Truncate(path, 90_000))
	trial{}.run(t, path)
	if text := readFile(t, path); strings.Count(text, "\n") != 3 || strings.Contains(text, "xxxxxxxx") {
		t.Errorf("left %.1000s", text)
	}
}
