package each

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func fileOf(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "list")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestListsInFiles(t *testing.T) {
	letters, digits := fileOf(t, "\uFEFFa\r\n\r\nb c\r\n"), fileOf(t, "1\n2")
	expect(t, operands("p", "{1}", "::::", letters), "unread", "p|a", "p|b c")
	expect(t, with(Options{Files: []string{digits}}, "p", "::::+", letters, "-"), "x\ny\n", "p|1|a|x", "p|2|b c|y")
	expect(t, with(Options{Null: true}, "p", "::::", fileOf(t, "a\n\x00"), ":::", "x"), "", "p|a\n|x")
	expect(t, sheet("p", "{b}", "::::", fileOf(t, "a,b\n1,2\n")), "", "p|2")
	expect(t, with(Options{CSV: true}, "p", "{3}{2}", "::::", fileOf(t, "a,b\n"), ":::", "x,y"), "", "p|x,yb")
	expect(t, operands("p", "::::", fileOf(t, ""), digits), "")
	refuse(t, operands("p", "::::", fileOf(t, "a\n\x00")), "", 1, "list:2: this line holds a NUL")
	refuse(t, with(Options{CSV: true}, "p", "::::", "-", digits), "a,b\nc\n", 0,
		"stdin: item 2 has 1 cells, but the first has 2")
	refuse(t, with(Options{CSV: true}, "p", "{4}", "::::", "-", digits), "a,b\n", 0, "the last is {3}")
}

func TestPairedListsMustMatch(t *testing.T) {
	refuse(t, line("p ::: a b :::+ 1"), "", 0, "has 2 items, and the list after :::+ has 1")
	refuse(t, line("p ::: a ::::+ -"), "1\n2\n", 0, "has 1 item, and stdin has 2")
	refuse(t, operands("p", "::::", fileOf(t, "a\n\nc\nd\n"), "::::+", "-"), "1\n2\n\n4\n", 0,
		"line 2 is empty in only one")
	gap := fileOf(t, "x\n\ny\n")
	for _, options := range []Options{{}, {CSV: true}, {ColumnSeparator: ","}} {
		refuse(t, with(options, "p", "::::", gap, "::::+", "-"), "1\n2\n\n", 0, "line 2 is empty in only one")
		refuse(t, with(options, "p", "::::", "-", "::::+", gap), "1\r\n2\r\n\r\n\r\n", 0, "line 2 is empty in only one")
		expect(t, with(options, "p", "::::", gap, "::::+", "-"), "1\n2", "p|x|1", "p|y|2")
		expect(t, with(options, "p", "::::", gap, "::::+", "-"), "1\n\n2\n\n", "p|x|1", "p|y|2")
	}
}

func TestColumnSeparator(t *testing.T) {
	by := func(pattern string, words ...string) Options {
		return with(Options{ColumnSeparator: pattern}, words...)
	}
	expect(t, by(`\t`, "p"), "\uFEFFa\t\"Heroes\r\n\t\r\nb\tmix 12\"\r\n", `p|a|"Heroes`, `p|b|mix 12"`)
	expect(t, by("|", "p", "{2}"), "a|b.c\n", "p|b.c")
	expect(t, with(Options{ColumnSeparator: " +", Header: true}, "p", "{b}"), "a  b\n1   2\n", "p|2")
	refuse(t, by(":", "p", "{2}"), "a:b\nc\n", 1, "stdin:2: column 2 is missing")
	for pattern, text := range map[string]string{
		";": "sep=;\r\ns1;1,5;\"a;b\"\r\n", `\t`: "s1\t1,5\ta;b", "|": "s1|1,5|a;b", ",": `s1,"1,5",a;b`,
	} {
		expect(t, with(Options{CSV: true, ColumnSeparator: pattern}, "p"), text, "p|s1|1,5|a;b")
	}
	expect(t, with(Options{CSV: true, ColumnSeparator: ","}, "p"), "s1;1,5", "p|s1;1|5")
	refuse(t, with(Options{CSV: true}, "p"), "s1;1,5", 0, "use --csv --colsep ';'")
}

func TestPlusPlaceholders(t *testing.T) {
	plus := func(words ...string) Options { return with(Options{Plus: true}, words...) }
	expect(t, plus("p", "{..}", "{+.}"), ".env.local\nv1.2/readme\n", "p|.env.local|local", "p|v1.2/readme|")
	expect(t, plus("p", "{:-none}", "{/\xc3\xa9/$1}", ":::", "0", "", "\xffé"), "", "p|0|0", "p|none|",
		"p|\xffé|\xff$1")
	expect(t, plus("p", "${1%.gz}", "${#a}", "{1..3}", "{a,b}", "{print}"), "v",
		"p|${1%.gz}|${#a}|{1..3}|{a,b}|{print}|v")
	expect(t, with(Options{Plus: true, CSV: true, Header: true}, "p", "{file..}", "{file%.gz}", "{No.:-0}", "{a/b}",
		"{a/b/x/y}"),
		"File,No.,a/b\na.fq.gz,,x\n", "p|a|a.fq|0|x|y")
	refuse(t, with(Options{Plus: true, CSV: true, Header: true}, "p", "{flie..}"), "file\na\n", 0,
		"did you mean {file}?")
	for command, want := range map[string]string{
		`echo {slot-1} $(({slot-1} + {%})) '{%}{%}'`: "6 13 77\n",
		`printf '<%s>' {%.gz} "{/a/'; b}"`:           "<$(a)><$('; b).gz>",
	} {
		if got := output(t, plus(command), "$(a).gz"); got != want {
			t.Errorf("%q: got %q, want %q", command, got, want)
		}
	}
}

func TestNamedItemsOfABatchStayTogether(t *testing.T) {
	pairs, long := Options{Plus: true, MaxItems: 2}, strings.Repeat("x", mostArgumentBytes)
	expect(t, with(pairs, "p", "{2}", "{1}"), long+"\nb\n", "p|b|"+long)
	expect(t, with(pairs, "p", "{2:-none}"), "a\n", "p|none")
	refuse(t, with(pairs, "p", "{3}"), "a\n", 0, "the last is {2}")
}

func TestPreviewConsumesNothing(t *testing.T) {
	stdin, err := os.Open(fileOf(t, "skipped\na\nb\nc\n"))
	if err != nil {
		t.Fatal(err)
	}
	defer stdin.Close()
	_, _ = stdin.Read(make([]byte, len("skipped\n")))
	source, _ := New(with(Options{MaxItems: 2}, "p"))
	var got []string
	for job := range source.Preview(stdin) {
		got = append(got, job.Cmd)
	}
	for job := range source.Jobs(stdin) {
		got = append(got, job.Cmd)
	}
	if want := []string{"p a b", "p c", "p a b", "p c"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if source, _ := New(operands("p", "::::", os.DevNull)); source.Preview(stdin) != nil {
		t.Error("a device would be read twice")
	}
}

func TestSameResultsAsGNUParallel(t *testing.T) {
	t.Parallel()
	if version, _ := exec.Command("parallel", "--version").Output(); !strings.HasPrefix(string(version), "GNU") {
		t.Skip("GNU parallel is not installed")
	}
	home := t.TempDir() // At its first start, parallel measures the system for a second and keeps the result here.
	const paths = "dir/sub/a.b.tar.gz\n/abs/my file.fq.gz\nplain\nx.y\naXaXa.gz.gz\n"
	letters, digits, rows := fileOf(t, "a\nb c\n"), fileOf(t, "1\n2\n"), fileOf(t, " a , b.x.y\nc,\n")
	for _, c := range []struct {
		flags   []string
		options Options
		words   string
		stdin   string
	}{
		{nil, Options{}, "{} {.} {/} {//} {/.} {#}", paths},
		{nil, Options{Plus: true}, "{..} {...} {/..} {/...} {+.} {+..} {+...} {+/}", paths},
		{nil, Options{Plus: true},
			"{%.gz} {%X.*} {%%X.*} {#dir/} {#.*X} {##.*X} {/a/Z} {//a/Z} {/#a/Z} {/%gz/} {/[.]g/-}", paths},
		{[]string{"-a", letters}, Options{Files: []string{letters}}, "{2} {1} :::: " + digits, ""},
		{nil, Options{}, "{} :::: " + letters + " " + digits + " :::+ x y", ""},
		{nil, Options{}, "{3}{2}{1} ::: p q ::::+ " + digits + " ::: x y", ""},
		{[]string{"--colsep", ","}, Options{ColumnSeparator: ",", Plus: true}, "{1} {2..} {2:-none} {1/a/b} {3} :::: " +
			rows + " ::: x y", ""},
		{[]string{"--colsep", `[ \t]+`, "--header", ":"}, Options{ColumnSeparator: `[ \t]+`, Header: true}, "{b} {a.}",
			"a b\nx.c \t\"y\n"},
		{[]string{"-n", "2"}, Options{MaxItems: 2, Plus: true}, "{2} {1.} x{2}", "a.c\nb\nc\n"},
		{[]string{"-0"}, Options{Null: true}, "{}", "a\nb\x00c\x00"},
	} {
		t.Run("", func(t *testing.T) {
			words := strings.Fields(c.words)
			flags := append([]string{"-k", "-j1"}, c.flags...)
			if c.options.Plus {
				flags = append(flags, "--plus")
			}
			parallel := exec.Command("parallel", slices.Concat(flags, []string{"printf", "'<%s>'"}, words)...)
			parallel.Stdin = strings.NewReader(c.stdin)
			parallel.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "PARALLEL_SHELL=/bin/sh"}
			want, err := parallel.Output()
			if err != nil || len(want) == 0 {
				t.Fatalf("parallel printed %q, %v", want, err)
			}
			// The command is tried as several operands, and as one.
			lists := slices.IndexFunc(append(words, ":::"), IsListMark)
			for _, command := range [][]string{
				append([]string{"printf", "<%s>"}, words[:lists]...),
				{"printf '<%s>' " + strings.Join(words[:lists], " ")},
			} {
				jobs, err := jobsOf(with(c.options, append(command, words[lists:]...)...), c.stdin)
				var got strings.Builder
				for _, job := range jobs {
					out, _ := run("", job.Argv...)
					got.WriteString(out)
				}
				if err != nil || got.String() != string(want) {
					t.Errorf("%q:\ngot  %q, %v\nwant %q", command, got.String(), err, want)
				}
			}
		})
	}
}
