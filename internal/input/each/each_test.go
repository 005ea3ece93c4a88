package each

import (
	"flag"
	"fmt"
	"iter"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/records"
	"github.com/taskq/taskq/jobfile"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may give another
	m.Run()
}

func jobsOf(options Options, stdin string) (jobs []job.Job, err error) {
	options.IsFlag = func(word string) bool { return word == "-j" || word == "-v" }
	source, err := New(options)
	if err != nil {
		return nil, err
	}
	for j, err := range source.Jobs(strings.NewReader(stdin)) {
		if err != nil {
			return jobs, err
		}
		jobs = append(jobs, j)
	}
	return jobs, nil
}

func with(options Options, operands ...string) Options {
	options.Operands = operands
	return options
}

func operands(words ...string) Options { return Options{Operands: words} }

// expect compares each job's arguments, joined by |.
func expect(t *testing.T, options Options, stdin string, want ...string) {
	t.Helper()
	jobs, err := jobsOf(options, stdin)
	var got []string
	for _, j := range jobs {
		got = append(got, strings.Join(j.Argv, "|"))
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%q on %.200q:\ngot  %.200q, %v\nwant %.200q", options.Operands, stdin, got, err, want)
	}
}

// refuse checks that the error and its hint hold want, after so many jobs.
func refuse(t *testing.T, options Options, stdin string, before int, want string) {
	t.Helper()
	jobs, err := jobsOf(options, stdin)
	got := fmt.Sprintf("%v; %s", err, hint.Of(err))
	if len(jobs) != before || hint.Of(err) == "" || !strings.Contains(got, want) {
		t.Errorf("%q on %.200q: got %d jobs and %q, want %q", options.Operands, stdin, len(jobs), got, want)
	}
}

func TestListsAsTheyAreSaved(t *testing.T) {
	const clean = "a  b\n\n# c\n \n{}"
	windows := strings.ReplaceAll(clean, "\n", "\r\n") + "\r\n"
	for _, text := range []string{
		clean, strings.ReplaceAll(clean, "\n", "\r"), windows,
		"\uFEFF" + windows, strings.Replace(windows, "#", "\uFEFF#", 1),
		"\xff\xfe" + strings.Join(strings.Split(windows, ""), "\x00") + "\x00",
		"\xfe\xff\x00" + strings.Join(strings.Split(clean, ""), "\x00"),
	} {
		expect(t, operands("p", "{}.zip"), text, "p|a  b.zip", "p|# c.zip", "p| .zip", "p|{}.zip")
	}
	expect(t, operands("p"), "\xe9t\xe9\r\n", "p|\xe9t\xe9")
}

func TestItemsAreTakenByteForByte(t *testing.T) {
	expect(t, with(Options{Null: true}, "p"), "\uFEFFa\r\x00\xff\xfe", "p|\uFEFFa\r", "p|\xff\xfe")
	expect(t, with(Options{Null: true}, "p", "{}"), "a\nb\x00\x00c\n", "p|a\nb", "p|c\n")
	refuse(t, operands("p"), "a\nb\rc\n", 1, "stdin:2: this item holds a carriage return")
	refuse(t, operands("p"), "a\nb\x00c\n", 1, "stdin:2: this line holds a NUL byte, and -0")
}

func TestFileNamedLikeAnOptionArrivesAsAPath(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("-rf.c", nil, 0o644); err != nil {
		t.Fatal(err)
	}
	expect(t, line("p {} {.}.o x{} -- {}"), "-rf.c\n-l\n", "p|./-rf.c|./-rf.o|x-rf.c|--|-rf.c", "p|-l|-l.o|x-l|--|-l")
	expect(t, with(Options{MaxItems: 2}, "p"), "-rf.c\n-l\n", "p|./-rf.c|-l")
	for _, options := range []Options{
		operands(`printf '<%s>' "{}" x{} -- {}`), operands("sh", "-c", `printf '<%s>' "{}" x{} -- {}`),
	} {
		if got := output(t, options, "-rf.c"); got != "<./-rf.c><x-rf.c><--><-rf.c>" {
			t.Errorf("%q: got %q", options.Operands, got)
		}
	}
}

func TestItemSizeLimit(t *testing.T) {
	longest := strings.Repeat("x", records.Longest)
	expect(t, operands("p"), longest+"\n", "p|"+longest)
	refuse(t, operands("p"), "a\n"+longest+"x\n", 1, "stdin:2: this line is longer than the limit of 1 MiB")
	refuse(t, with(Options{Null: true}, "p"), longest+"x", 0, "limit of 1 MiB")
}

func TestPathPlaceholders(t *testing.T) {
	for item, want := range map[string]string{
		"dir/sub/a.tar.gz":  "dir/sub/a.tar|a.tar.gz|dir/sub|a.tar",
		"a":                 "a|a|.|a",
		"./a.c":             "./a|a.c|.|a",
		"/a.c":              "/a|a.c|/|a",
		"v1.2/readme":       "v1.2/readme|readme|v1.2|readme",
		"home/.bashrc":      "home/.bashrc|.bashrc|home|.bashrc",
		".env.local":        ".env|.env.local|.|.env",
		"a//b/":             "a//b|b|a|b",
		"../..":             "../..|..|..|..",
		"/":                 "/|/|/|/",
		"http://x.org/f.gz": "http://x.org/f|f.gz|http://x.org|f",
	} {
		expect(t, operands("p", "{.}", "{/}", "{//}", "{/.}"), item, "p|"+want)
	}
}

func TestNumbersAndOtherBraces(t *testing.T) {
	expect(t, operands("p", "{#}-{%}"), "a\n\nb\n", "p|1-\x00", "p|2-\x00")
	expect(t, operands("p", "{a,b}", "{print $1}", "x{2}", "${#}", `{"k":{}}`, "{", "}"), "v",
		`p|{a,b}|{print $1}|x{2}|${#}|{"k":v}|{|}`)
	expect(t, with(Options{Replace: "@@"}, "find", "@@", "-exec", "ls", "{}", "{/}"), "a/b", "find|a/b|-exec|ls|{}|b")
	expect(t, with(Options{Replace: "@@"}, "p", "{}"), "a", "p|{}|a")
}

func TestLists(t *testing.T) {
	expect(t, operands("p", ":::", "a", "", "b c"), "unread", "p|a", "p|", "p|b c")
	expect(t, operands("p", "{2}/{1.}", ":::", "a.c", "b.c", ":::", "x", "y"), "", "p|x/a", "p|y/a", "p|x/b", "p|y/b")
	expect(t, operands("p", ":::", "a", ":::", "x", "y"), "", "p|a|x", "p|a|y")
	expect(t, operands("p", ":::", "a", ":::"), "unread")
	refuse(t, operands("p", "{3}", ":::", "a", ":::", "b"), "", 0, "the last is {2}")
}

func TestBatches(t *testing.T) {
	two := Options{MaxItems: 2}
	expect(t, with(two, "p"), "a\nb\nc\n", "p|a|b", "p|c")
	expect(t, with(two, "p", "-i={/}", "out{#}", ":::", "x/a", "b", "c"), "", "p|-i=a|-i=b|out1", "p|-i=c|out2")
	refuse(t, with(two, "p"), "a\nb\nc\n\x00", 2, "-0")
}

func TestBatchesFitTheSystemLimit(t *testing.T) {
	const count = 3000
	for _, command := range []string{"p", "true {};"} {
		jobs,
			err := jobsOf(with(Options{MaxItems: count}, command), strings.Repeat(strings.Repeat("x", 100)+"\n", count))
		all := ""
		for _, j := range jobs {
			joined := strings.Join(j.Argv, " ")
			all += joined
			if len(joined)+8*len(j.Argv) > mostArgumentBytes {
				t.Errorf("a job has %d bytes of arguments", len(joined))
			}
		}
		if got := strings.Count(all, "x") / 100; err != nil || got != count || len(jobs) != 4 {
			t.Errorf("got %d items in %d jobs, %v", got, len(jobs), err)
		}
	}
}

func TestJobsAreLabelledAndDescribed(t *testing.T) {
	for want, options := range map[string]Options{
		`it's: gzip -9 'it'\''s'`: operands("gzip", "-9", ":::", "it's"),
		"a x: echo a > x":         operands("echo {1} > {2}", ":::", "a", ":::", "x"),
		"a +1: echo a 'b c'":      with(Options{MaxItems: 2}, "echo", ":::", "a", "b c"),
	} {
		options.Defaults.Retries = new(3)
		jobs, err := jobsOf(options, "")
		if err != nil || jobs[0].Title()+": "+jobs[0].Cmd != want || jobs[0].Retries != 3 {
			t.Errorf("got %+v, %v, want %s", jobs, err, want)
		}
	}
}

func TestPlainCommandNeedsNoShell(t *testing.T) {
	expect(t, operands(" gzip  -9\t{.}.log "), "a b.c", "gzip|-9|a b.log")
	for _, options := range []Options{
		operands("echo"), operands("A=1 p"), operands("{} a"), operands("p *"),
		with(Options{Defaults: jobfile.Defaults{Shell: "/bin/sh"}}, "p"),
	} {
		if jobs, err := jobsOf(options, "a"); err != nil || jobs[0].Argv[0] != "/bin/sh" {
			t.Errorf("%q: got %+v, %v", options.Operands, jobs, err)
		}
	}
}

func TestBadOptions(t *testing.T) {
	for want, options := range map[string]Options{
		"needs a command":     operands(":::", "a"),
		"command is empty":    operands(" "),
		"cannot read no-file": operands("p", "::::", "no-file"),
		":::: needs a file":   operands("p", "::::", ":::", "a"),
		"no list before it":   operands("p", ":::+", "a"),
		"only one list":       operands("p", "::::", "-", "-"),
		"the only list":       with(Options{CSV: true, Header: true}, "p", "::::", "-", ":::", "a"),
		"--tsv and --colsep":  with(Options{TSV: true, ColumnSeparator: ";"}, "p"),
		"matches empty text":  with(Options{ColumnSeparator: "||"}, "p"),
		"missing closing":     with(Options{ColumnSeparator: "a("}, "p"),
		"one character":       with(Options{CSV: true, ColumnSeparator: " +"}, "p"),
		"{%(}: error parsing": with(Options{Plus: true}, "p", "{%(}"),
		"exclude each other":  with(Options{CSV: true, Null: true}, "p"),
		"add --csv":           with(Options{Header: true}, "p"),
		"are for stdin":       with(Options{CSV: true}, "p", ":::", "a"),
		"negative":            with(Options{MaxItems: -1}, "p"),
		"remove -n":           with(Options{MaxItems: 2, TSV: true}, "p"),
		`--shell "fish"`:      with(Options{Defaults: jobfile.Defaults{Shell: "fish"}}, "p"),
	} {
		refuse(t, options, "a", 0, want)
	}
}

// lineByLine gives one line a Read, and counts them.
type lineByLine struct{ reads int }

func (l *lineByLine) Read(p []byte) (int, error) {
	l.reads++
	return copy(p, "ab\n"), nil
}

func TestJobIsYieldedBeforeMoreIsRead(t *testing.T) {
	for _, options := range []Options{{}, {CSV: true}, {MaxItems: 2}} {
		source, err := New(with(options, "p"))
		if err != nil {
			t.Fatal(err)
		}
		stdin := &lineByLine{}
		next, stop := iter.Pull2(source.Jobs(stdin))
		for jobs := 1; jobs <= 3; jobs++ {
			if _, err, ok := next(); err != nil || !ok || stdin.reads != jobs*max(options.MaxItems, 1) {
				t.Errorf("%+v: %d jobs took %d reads, %v", options, jobs, stdin.reads, err)
			}
		}
		stop()
	}
}
