package job

import (
	"strings"
	"testing"

	"github.com/taskq/taskq/internal/job/command"
)

type block struct {
	Stdin
	digest string
}

func (b block) Digest() string { return b.digest }

// A run log of format 1 holds these values. With any other, its jobs would run again.
func TestTheLoggedDigestNeverChanges(t *testing.T) {
	options := command.Options{Args: []string{"-v", ""}, TTY: true, Interactive: true, StopSignal: "INT"}
	for want, j := range map[string]Job{
		"a9fecc9f4978036714293cc692fdd200": {Cmd: "make"},
		"fb9574528fe00edc0ae39e22f9f253b4": {Name: "a", Cmd: "b\xff", Dir: "c", Shell: "bash -e"},
		"c0eb68585a72bf5cc7ac9201e4879818": {Cmd: "a description", Argv: []string{"ls", ""}},
		"916d210154b922c1434415406e9888ca": {Cmd: "x", Env: []string{"B=2", "A1=", "A=3", "A=1"}},
		"132f47ada811f28c5f19d69db87f27d6": {Cmd: "x", Options: options},
		"003e80504c551b776c511b81712bad0e": {Cmd: "x", Stdin: block{digest: "d"}},
		"1c1fcc56a9734215f9839fd77ad7d09a": {Cmd: strings.Repeat("x", 300), Inputs: []string{"$PATH"}, Retries: 2},
	} {
		if got := j.Digest("salt", Logged).String(); got != want {
			t.Errorf("%+v has the digest %s, want %s", j, got, want)
		}
	}
}

func TestAnEditChangesOnlyItsOwnPart(t *testing.T) {
	for edited, edit := range map[Parts]func(*Job){
		Name:      func(j *Job) { j.Name = "x" },
		Command:   func(j *Job) { j.Argv = []string{j.Cmd} },
		Directory: func(j *Job) { j.Dir = "x" },
		Shell:     func(j *Job) { j.Shell = "x" },
		Variables: func(j *Job) { j.Env = []string{"A="} },
		Options:   func(j *Job) { j.Args = []string{""} },
		Input:     func(j *Job) { j.Stdin = block{} },
		Inherited: func(*Job) { t.Setenv("STAGE", "prod") },
		Patterns:  func(j *Job) { j.Outputs = []string{"x"} },
	} {
		for part, name := range partNames {
			t.Setenv("STAGE", "dev")
			j := Job{Cmd: "make", Inputs: []string{"$STAGE"}}
			past, want := j.Key(part), ""
			if part == edited {
				want = "its " + name + " changed"
			}
			edit(&j)
			if got := j.Key(part).Change(past); got != want {
				t.Errorf("after an edit of its %s: %q, want %q", partNames[edited], got, want)
			}
		}
	}
}

func TestACallersOwnPartCounts(t *testing.T) {
	key := new(Job).Key(Command)
	for _, pair := range [][2]Key{
		{key.With("system", "a", "b"), key.With("system", "ab", "")},
		{key.With("system"), key},
		{key, key.With("system")},
	} {
		if got := pair[0].Change(pair[1]); got != "its system changed" {
			t.Errorf("from %v to %v: %q", pair[1], pair[0], got)
		}
	}
}
