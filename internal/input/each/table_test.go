package each

import (
	"slices"
	"strings"
	"testing"

	"github.com/taskq/taskq/internal/text/records"
)

func sheet(operands ...string) Options { return with(Options{CSV: true, Header: true}, operands...) }

func TestSheetsAsTheyAreSaved(t *testing.T) {
	const clean = "sample id,file\ns1,a.fq\ns2,\"b, \"\"new\"\"\n.fq\"\n"
	semicolons := strings.NewReplacer("d,", "d;", "1,", "1;", "2,", "2;").Replace(clean)
	for _, text := range []string{
		clean,
		"\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
		"sep=,\n" + clean,
		"\n,\n" + strings.Replace(clean, "s2", "\n , \n,,,\ns2", 1) + ",\n",
		strings.Replace(clean, "sample id,file", `" Sample_ID ","FILE"`, 1),
		strings.NewReplacer("file\n", "file,,\n", "a.fq\n", "a.fq,,\n").Replace(clean),
		strings.TrimSpace(clean),
		strings.ReplaceAll(clean, "\n", "\r"),
		semicolons, "sep=;\n" + semicolons, "\"Samples, May\";\n;\n" + semicolons,
		strings.ReplaceAll(semicolons, ";", "\t"),
		"My samples\nMay,\n\n" + clean,
		"Samples\n" + strings.Replace(clean, "s2", "\uFEFFSamples\nsample id,file\r\ns2", 1),
		strings.NewReplacer("id,", "id, ", "1,", "1, ", "2,", "2, ").Replace(clean),
	} {
		expect(t, sheet("p", "{sample id}", "{file.}", "{}"), text, "p|s1|a|s1|a.fq",
			"p|s2|b, \"new\"\n|s2|b, \"new\"\n.fq")
	}
}

func TestColumns(t *testing.T) {
	expect(t, with(Options{CSV: true}, "p", "{2}", "{1/}", "{name}"), "x/a,b\n#c, \n", "p|b|a|{name}", "p| |#c|{name}")
	expect(t, with(Options{TSV: true}, "p"), "a,b\t5\" disk\r\n\"c\td\"\te\n", `p|a,b|5" disk`, "p|c\td|e")
	expect(t, sheet("p", "{Size (MB)}", "{No.}", "{2024}", "{1}", "%{code}", "{ print }"),
		"No.,Size (MB),2024\n1,2,3\n", "p|2|1|3|1|%{code}|{ print }")
	expect(t, sheet("p", "{a}", "{A}"), "A,a\n1,2\n", "p|2|1")
	expect(t, with(Options{CSV: true}, "p", "{2}"), "sep=;\ra;1,5\rb;2\r", "p|1,5", "p|2")
	expect(t, sheet("p", "{1}"), "a;b\n1,5;2\n", "p|1,5")
	expect(t, sheet("p", "{a}"), "a\n1;2\n", "p|1;2")
	expect(t, sheet("p", "{a}"), "")
}

func TestBadTables(t *testing.T) {
	bare := with(Options{CSV: true}, "p", "{2}")
	refuse(t, sheet("p", "{a}"), "a,b\n1,2\n3,caf\xe9\n", 1, "stdin:3: this line is not UTF-8 text")
	refuse(t, sheet("p", "{a}"), "a,b\n1,2\nb,a\n2,1\n", 1, "stdin:3: the header comes again")
	refuse(t, sheet("p", "{a}"), "a\n1\na\n", 1, "stdin:3: this row is the same as the header")
	refuse(t, bare, "\"a\";\"b\"\n", 0, "semicolons")
	refuse(t, bare, "a;1,5;b\n", 0, "semicolons")
	refuse(t, bare, "a|b\n", 0, "bars")
	refuse(t, bare, "a\tb\n", 0, "use --tsv")
	refuse(t, with(Options{TSV: true}, "p"), "a,b\n", 0, "use --csv")
	refuse(t, bare, "a,\"b\nb\"\nc\n", 1, "stdin:3: column 2 is missing")
	refuse(t, bare, "a,b\nc,\"d\ne,f\n", 1, `stdin:2: extraneous or missing "`)
	refuse(t, bare, "a,\x00\n", 0, "NUL")
	refuse(t, sheet("p", "{smaple}"), "sample,file\n1,2\n", 0, `no column is named "smaple"; did you mean {sample}?`)
	refuse(t, sheet("p", "{3}"), "a,b\n1,2\n", 0, "the last is {2}")
	refuse(t, sheet("p", "{a}"), "a,a\n1,2\n", 0, "two columns")
	refuse(t, sheet("p", "{a}"), "a,b\n1,2\n1,2,5\n", 1, "stdin:3: this row has 3 cells, but the header has 2")
}

func TestCommaInsideACellDoesNotHideAnotherSeparator(t *testing.T) {
	first := with(Options{CSV: true}, "p", "{1}")
	for _, row := range []string{"s1;1,5", "s1;-1,5;2,25"} {
		refuse(t, first, row, 0, "separated by semicolons")
	}
	refuse(t, first, "s1\t1,5", 0, "use --tsv")
	expect(t, first, "1,5", "p|1")
	expect(t, first, "a;b,c", "p|a;b")
	expect(t, first, "s1,1;2", "p|s1")
	expect(t, first, "1,2,3;4", "p|1")
	expect(t, first, `"s1;1",5`, "p|s1;1")
}

func TestTitleThatCouldBeARowIsRefused(t *testing.T) {
	const want = "stdin:1: this row looks like a title, and line 4 like the header; delete the lines above"
	refuse(t, sheet("p", "{2}"), "My samples\nMay\n\na,b\n1,2\n", 0, want)
	refuse(t, sheet("p", "{b}"), "x\n\n\nb\n1\n", 0, want)
	refuse(t, sheet("p"), "My samples,\n\n\na,b\n1,2\n", 0, want)
	refuse(t, with(Options{CSV: true}, "p", "{2}"), "My samples\n1,2\n", 0, "title")
}

func TestRowSizeLimit(t *testing.T) {
	cell := strings.Repeat("1234567\n", records.Longest/8)[2:]
	expect(t, with(Options{CSV: true}, "p"), "\n\n\""+cell+"\"\n", "p|"+cell)
	refuse(t, with(Options{CSV: true}, "p"), "\"x"+cell+"\"\n", 0,
		"stdin:1: this row is longer than the limit of 1 MiB")
}

// itemInScript gives every "1" of stdin a marker. It returns the number of jobs
// that got one, and a script that has one in its text.
func itemInScript(command, stdin string, flags uint8) (marked int, script string) {
	const marker = "\x01item\x02"
	options := Options{CSV: flags&1 != 0, TSV: flags&2 != 0, Header: flags&4 != 0, Null: flags&8 != 0}
	options.MaxItems, options.Defaults.Shell = int(flags>>3&2), "sh"
	jobs, _ := jobsOf(with(options, command), strings.ReplaceAll(stdin, "1", marker))
	for _, job := range jobs {
		at := slices.Index(job.Argv, "-c") + 1
		if job.Argv[at] == "--" {
			at++
		}
		if strings.Contains(job.Argv[at], marker) {
			script = job.Argv[at]
		}
		if strings.Contains(strings.Join(job.Argv, ""), marker) {
			marked++
		}
	}
	return marked, script
}

func FuzzJobs(f *testing.F) {
	for _, seed := range []struct {
		command, stdin string
		flags          uint8
	}{
		{"echo {a} '{2/}' \"{}\" $(p {#})", "a,b\n1,\"2\n\"\n,\n", 5},
		{"cat <<E\n{%}\nE\np {.}", "a\x001", 8},
		{"for f in {}; do case $f in a) `p`;; esac; done", "a\n1\nc", 16},
		{"p", "\uFEFFa\t\"1\"\r\n", 2},
	} {
		if marked, _ := itemInScript(seed.command, seed.stdin, seed.flags); marked == 0 {
			f.Errorf("the seed %q gives no job a marked item", seed.command)
		}
		f.Add(seed.command, seed.stdin, seed.flags)
	}
	f.Fuzz(func(t *testing.T, command, stdin string, flags uint8) {
		if _, script := itemInScript(command, stdin, flags); script != "" && !strings.Contains(command, "\x01") {
			t.Errorf("an item was written into %q", script)
		}
	})
}
