package jobfile

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"

	"github.com/taskq/taskq/internal/dev/testbin"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/phrase"
	"github.com/taskq/taskq/internal/text/shell"
)

func TestMain(m *testing.M) {
	testbin.LeaveCI()
	_ = flag.Set("rapid.seed", "1") // the command line may give another
	m.Run()
}

// checkOutcome holds any input to what a runner and a terminal rely on.
func checkOutcome(t *testing.T, jobs []job.Job, err error) {
	t.Helper()
	if err != nil && (!strings.Contains(err.Error(), "\nhint: ") || strings.ContainsAny(err.Error(), "\x00\x1b\r")) {
		t.Errorf("the error has no hint or is not printable: %q", err)
	}
	named := map[string]bool{}
	for _, j := range jobs {
		texts := append([]string{j.Name, j.Cmd, j.Dir, j.Shell, j.Ready, j.Cleanup}, j.Env...)
		doesNothing := strings.TrimSpace(j.Cmd) == "" && len(j.Needs) == 0 && j.NoMembers == nil
		if doesNothing || strings.Contains(strings.Join(texts, ""), "\x00") || named[j.Name] ||
			min(j.Delay, j.Timeout, j.Backoff, j.Every) < 0 || j.Line < 1 {
			t.Errorf("bad job %+v", j)
		}
		named[j.Name] = j.Name != ""
	}
	for _, j := range jobs {
		if slices.ContainsFunc(j.Needs, func(need string) bool { return !named[need] || need == j.Name }) {
			t.Errorf("bad needs in %+v", j)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		everyKey, pipeline, "jobs: {a: x, all: {needs: a}}",
		"- &a {cmd: x, <<: *a}", "- cmd: ! x\n  - y # 'z", "- >\n  a \\\n  b\n- 'c\n  d'#e",
		`{"jobs": {"a": "x\ud83d", "b": {"cmd": "y", "needs": ["a"]}}}`, "\xff\xfe-\x00 \x00a\x00",
		"? [a]\n: b\u2028- *x", "- a: \"b\" c\n\t- *d",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := read(text)
		if err != nil {
			file = &File{}
		}
		checkOutcome(t, file.Jobs, err)
	})
}

func FuzzStreams(f *testing.F) {
	for _, seed := range []string{"a\r\n# b\n\nc", "\uFEFFjobs:", "a\x00",
		`{"name":"a","cmd":"x","matrix":{"n":[1]}}` + "\n" + `{"cmd":"y","needs":"a:1"}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		jobs, err := lines(text)
		checkOutcome(t, jobs, err)
		jobs, err = jsonLines(text)
		checkOutcome(t, jobs, err)
	})
}

func FuzzParseDuration(f *testing.F) {
	for _, seed := range []string{"1.5", "2m30s", "5 minutes", "106751d 23h"} {
		if _, err := phrase.ParseDuration(seed); err != nil {
			f.Errorf("a seed that is refused checks nothing: %v", err)
		}
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := phrase.ParseDuration(text); err == nil {
			if again, err := phrase.ParseDuration(d.String()); d < 0 || again != d {
				t.Errorf("%q is %v, which reads back as %v, %v", text, d, again, err)
			}
		}
	})
}

func awkwardCommands() *rapid.Generator[string] {
	words := rapid.SampledFrom([]string{"a", "b", " ", " ", "!", "&", "*", ":", "#", "-", "?", "[", "]", "{", "}", ",",
		"|", ">", "%", `\`, "$", "é", "`"})
	return rapid.Map(rapid.SliceOfN(words, 1, 8),
		func(parts []string) string { return "x" + strings.Join(parts, "") + "x" })
}

func TestUnquotedCommandIsWholeOrRefused(t *testing.T) {
	accepted := 0
	rapid.Check(t, func(t *rapid.T) {
		cmd := strings.TrimSpace(awkwardCommands().Draw(t, "cmd")[1:])
		file, err := read("- cmd: " + cmd)
		if err != nil {
			return
		}
		accepted++
		rest, whole := strings.CutPrefix(cmd, file.Jobs[0].Cmd)
		if !whole || rest != "" && shell.Parse(cmd).ContextAt(len(cmd)) != shell.Comment {
			t.Fatalf("%q became %q", cmd, file.Jobs[0].Cmd)
		}
	})
	if accepted == 0 {
		t.Error("every command was refused")
	}
}

func TestGeneratedYAMLIsAccepted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cmd := awkwardCommands().Draw(t, "cmd")
		text, err := yaml.Marshal([]map[string]string{{"cmd": cmd}})
		if err != nil {
			t.Fatal(err)
		}
		if file, err := read(string(text)); err != nil || file.Jobs[0].Cmd != cmd {
			t.Fatalf("%s: got %+v, %v", text, file, err)
		}
	})
}
