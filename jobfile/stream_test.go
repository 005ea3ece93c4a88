package jobfile

import (
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/records"
)

func collect(stream iter.Seq2[job.Job, error]) (jobs []job.Job, err error) {
	for j, err := range stream {
		if err != nil {
			return jobs, err
		}
		jobs = append(jobs, j)
	}
	return jobs, nil
}

func lines(text string) ([]job.Job, error) {
	return collect(Lines("stdin", strings.NewReader(text), Defaults{}))
}

func jsonLines(text string) ([]job.Job, error) {
	return collect(JSONLines("stdin", strings.NewReader(text), Defaults{}))
}

func TestLines(t *testing.T) {
	const clean = "true\n\n  # note\n \t\n touch é # x\nname: later\n"
	want := []job.Job{{Cmd: "true", Line: 1}, {Cmd: " touch é # x", Line: 5}, {Cmd: "name: later", Line: 6}}
	for i := range want {
		want[i].Backoff = time.Second
	}
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	for _, text := range []string{clean, crlf,
		"\uFEFF" + crlf, inUTF16(crlf, binary.LittleEndian), strings.TrimSpace(clean)} {
		jobs, err := lines(text)
		equal(t, err, nil)
		equal(t, jobs, want)
	}
}

func TestACommandGoesOnWhereAShellWouldHaveIt(t *testing.T) {
	for text, want := range map[string][]string{
		"rm -r \\\r\n  a\\\nb\nls":        {"rm -r   ab", "ls"},
		"a &&\n\n# why\nb |\nc\nls":       {"a && b | c", "ls"},
		"echo 'a\\\nb'":                   {"echo 'a\\\nb'"},
		"echo a\\\\\nls # c \\\necho \\|": {`echo a\\`, `ls # c \`, `echo \|`},
		"echo do\necho $((1<<2)) '<<'":    {"echo do", "echo $((1<<2)) '<<'"},
	} {
		jobs, err := lines(text)
		var got []string
		for _, j := range jobs {
			got = append(got, j.Cmd)
		}
		equal(t, err, nil)
		equal(t, got, want)
	}
}

func TestLinesThatOnlyLookOdd(t *testing.T) {
	for _, cmd := range []string{"echo caf\xe9", "echo a: b", ": nothing", "[ -f x ] && y", "{ a; b; }", "jobs",
		"a:b c", "printf 'a\rb'", strings.Repeat("x", records.Longest)} {
		if jobs, err := lines(cmd + "\r\n"); err != nil || len(jobs) != 1 || jobs[0].Cmd != cmd {
			t.Errorf("%.40q: got %d jobs, %v", cmd, len(jobs), err)
		}
	}
}

func TestBadLines(t *testing.T) {
	for _, r := range []refusal{
		{"# mine\njobs:\n  - a\n", "2: this is a jobfile", "--format yaml"},
		{"rm -r a \\\n", "1: the input ends in the middle of a command", "finish"},
		{"if a; then\n  rm b\nfi\n", "1: this command goes on past its line", "one line"},
		{"rm -r \\ \n a\n", `1: blanks after the \`, "remove"},
		{"cat <<E\nrm b\nE\n", "1: this command goes on past its line", "one line"},
		{"---\n", "1: this is a jobfile", "--format yaml"},
		{"- echo a\n", "1: this is a jobfile", "--format yaml"},
		{"concurrency: 4\n", "1: this is a jobfile", "--format yaml"},
		{"{\n  \"jobs\": []\n}", "1: this is a jobfile", "--format yaml"},
		{`{"jobs": ["a"]}`, "1: this is a jobfile", "--format yaml"},
		{`{"cmd": "a"}`, "1: this is JSON", "--format jsonl"},
		{"a\x00b\x00", "1: this line holds a NUL", "each -0"},
		{"a\rb\r", "1: the lines end in a bare carriage return", "tr"},
		{"\n" + strings.Repeat("x", records.Longest+1) + "\n", "2: this line is longer than the limit of 1 MiB",
			"script"},
	} {
		jobs, err := lines(r.text)
		r.check(t, err)
		equal(t, len(jobs), 0)
	}
}

func TestHalfALineNeverRuns(t *testing.T) {
	broken := errors.New("broken")
	jobs, err := collect(Lines("stdin",
		io.MultiReader(strings.NewReader("whole\nrm -r /tmp/"), iotest.ErrReader(broken)), Defaults{}))
	equal(t, names(jobs), "whole")
	equal(t, errors.Is(err, broken), true)
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestJobIsYieldedBeforeMoreIsRead(t *testing.T) {
	for line, stream := range map[string]func(string, io.Reader, Defaults) iter.Seq2[job.Job, error]{"ls\n": Lines,
		`{"cmd":"ls"}` + "\n": JSONLines} {
		reads, yields := 0, 0
		endless := readerFunc(func(p []byte) (int, error) { reads++; return copy(p, line), nil })
		for j, err := range stream("stdin", endless, Defaults{}) {
			yields++
			if err != nil || j.Cmd != "ls" || reads != yields {
				t.Fatalf("job %d is %q after %d reads: %v", yields, j.Cmd, reads, err)
			}
			if yields == 3 {
				break
			}
		}
		equal(t, yields, 3)
	}
}

func TestJSONLines(t *testing.T) {
	jobs, err := jsonLines("\uFEFF" + `{"name": "a", "Command": "x\/y", "matrix": {"n": [1, 2]}}` + "\r\n\n" +
		`{"cmd": "! y # z", "needs": ["a"], "delay": 5e-05, "timeout": null}` + "\n" + `"bare"`)
	equal(t, err, nil)
	equal(t, names(jobs), "a:1 a:2 ! y # z bare")
	equal(t, jobs[0].Cmd, "x/y")
	equal(t, jobs[2], job.Job{Cmd: "! y # z", Needs: []string{"a:1", "a:2"}, Delay: 50 * time.Microsecond,
		Backoff: time.Second, Line: 3})
}

func TestBadJSONLineEndsTheStream(t *testing.T) {
	for _, r := range []refusal{
		{`{"cmd": "x", "dealy": 1}`, `2:14: unknown key "dealy"`, `"delay"`},
		{`{"cmd": "x", "needs": "later"}`, `2:23: no job is named "later"`, "before it"},
		{`{"cmd": "x", "name": "b", "needs": "b"}`, `2:36: job "b" needs itself`, "remove"},
		{`{"cmd": "x", "name": "first"}`, `2:22: the name "first" is taken by the job on line 1`, "of its own"},
		{`{"cmd": "x", "env": {"F": "$F -g"}}`, "2:27: JSON Lines are not expanded", "export F="},
		{`{"cmd": null}`, "2:2: cmd is empty", "write a command"},
		{`{"cmd": "a\u0000"}`, "2:9: cmd holds a NUL byte", `remove the \u0000`},
		{`{"cmd": ["ls", "-l"]}`, "2:9: this command is a list", "one string"},
		{`{"colour": "x"}`, `2:2: unknown key "colour"`, "a job takes"},
		{`{"jobs": ["x"]}`, `2:2: unknown key "jobs"`, "--format yaml"},
		{`["x"]`, "2:1: a line must be one JSON object", "--format yaml"},
		{`42`, "2:1: a line must be one JSON object", "--format yaml"},
		{`{"cmd": "x"},`, "2:13: bad JSON", "one object on each line"},
		{`echo a`, "2:1: bad JSON", "one object on each line"},
		{"{\"cmd\": \"caf\xe9\"}", "2:13: bad JSON: it is not UTF-8", "UTF-8"},
	} {
		jobs, err := jsonLines(`{"name": "first", "cmd": "x"}` + "\n" + r.text + "\n" + `{"name": "later", "cmd": "x"}`)
		r.check(t, err)
		equal(t, names(jobs), "first")
	}
}

func TestCommand(t *testing.T) {
	j, err := Command("make", Defaults{Backoff: new(time.Duration(0)), Retries: new(2)})
	equal(t, err, nil)
	equal(t, j, job.Job{Cmd: "make", Retries: 2})
	for _, cmd := range []string{"", " \n", "a\x00"} {
		if _, err := Command(cmd, Defaults{}); err == nil {
			t.Errorf("%q was accepted", cmd)
		}
	}
}

func BenchmarkLines(b *testing.B) {
	text := strings.Repeat("/bin/true 1234\n", 5000)
	for b.Loop() {
		for _, err := range Lines("stdin", strings.NewReader(text), Defaults{}) {
			if err != nil {
				b.Fatal(err)
			}
		}
	}
}
