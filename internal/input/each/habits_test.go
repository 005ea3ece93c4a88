package each

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/jobfile"
)

func warningsOf(t *testing.T, options Options, stdin string) (warnings []string) {
	t.Helper()
	options.Warn = func(problem error) { warnings = append(warnings, fmt.Sprintf("%v; %s", problem, hint.Of(problem))) }
	if _, err := jobsOf(options, stdin); err != nil {
		t.Errorf("%q: %v", options.Operands, err)
	}
	return warnings
}

func line(text string) Options { return operands(strings.Fields(text)...) }

func withEnv(pair string, words ...string) Options {
	return with(Options{Defaults: jobfile.Defaults{Env: []string{pair}}}, words...)
}

func TestHabitThatWouldRunAnotherCommandIsRefused(t *testing.T) {
	for _, c := range []struct {
		options     Options
		stdin, want string
	}{
		{line("echo {1}"), "1\n2\n", "{1} is not a placeholder here"},
		{line("cp {} out/{1/.}.txt"), "a", "write {/.} for"},
		{line("grep a in{1}.txt {2}"), "a", "{2} is not"},
		{line("cat in{1}.txt"), "a", "{1} is not"},
		{operands(`grep -c a "{1}" | sort`), "a", "{1} is not"},
		{operands("sed s/a/b/ {} > {2}"), "a", "{2} is not"},
		{operands("sh", "-c", "echo {} {1}"), "a", "{1} is not"},
		{with(Options{MaxItems: 2}, "echo", "{2}", "{1}"), "a\nb\n", "{2} is not"},
		{line("echo {-1} ::: a ::: b"), "", "from the left"},
		{line("echo {..}"), "a", "{..} is not a placeholder here"},
		{line("mv {} {%.gz}"), "a", "{%.gz} is not"},
		{line("echo {1/a/b} ::: a"), "", "{1/a/b} is not"},
		{operands("echo {= s/a/b/ =}x", "{}"), "a", "{= s/a/b/ =} is not"},
		{sheet("echo", "{file.nmae}"), "file.name,n\na,1\nb,2\n", "did you mean {file.name}?"},
		{sheet("echo", "{file.name}"), "file,n\na,1\n", `the columns are "file, n"`},
		{with(Options{CSV: true}, "echo", "{file}"), "file,n\n", "add --header"},
		{line("echo a {} ; echo b ; echo c"), "a", `";" would be passed to echo`},
		{line("echo {}; echo b"), "a", `";" would be passed`},
		{line("gzip -c {} > {}.gz"), "a", `">" would be passed`},
		{line("cd src && make"), "a", `"&&" would be passed`},
		{line("grep a {} | wc -l"), "a", `"|" would be passed`},
		{line("wc -l < {}"), "a", `"<" would be passed`},
		{line("cat {} >{.}.txt"), "a", `">{.}.txt" would be passed`},
		{line("make {} 2>>errors.log"), "a", `"2>>errors.log" would be passed`},
		{line("echo {= s/a/b/ =}"), "a", "{= s/a/b/ =} is not"},
		{operands("mv {} {= s/a/b/ =}"), "a", "{= s/a/b/ =} is not"},
		{with(Options{CSV: true}, "echo"), "a,\"Heroes\nb,plain\nc,mix 12\"\n",
			"lines 1 to 3; if the quotes are text, use --colsep , alone"},
		{with(Options{CSV: true, ColumnSeparator: ";"}, "echo"), "a;\"Heroes;1\nc;mix 12\";2\n",
			"use --colsep ';' alone"},
		{with(Options{CSV: true}, "echo"), "a, 1\nb, 2\n", "spaces after the separators"},
		{line("make {} 2>&1"), "a", `"2>&1" would be passed`},
		{line("echo ::: 1 2 -j 2"), "", "-j stands among the items"},
		{withEnv("GPU={%}", "train", "{}"), "a", "{%} is not filled in"},
		{with(Options{OutputDir: "out/{/.}"}, "echo"), "a", "{/.} is not filled in within --output-dir"},
		{withEnv("FILE={}", "train"), "a", "{} is not filled in"},
		{sheet(":", "echo", "{a}"), "a\n1\n", `":" would be the command`},
		{sheet("echo", "{file%.gz}"), "file\na\n", "add --plus"},
		{with(Options{Plus: true}, "echo", "{##}"), "a", "{##} is not"},
		{with(Options{TSV: true}, "echo"), strings.Repeat("a\t\"Heroes\nb\tplain\nc\tmix 12\"\n", 2),
			"a quote makes one row of lines 1 to 3"},
		{with(Options{CSV: true}, "echo"), "1,5;s1\n2,5;s2\n", "by commas or by semicolons"},
		{with(Options{CSV: true}, "echo"), "s1;Doe, Jane\n", "by commas or by semicolons"},
		{withEnv("FILE={}", "p", "{}"), "a", "for empty JSON write { }"},
		{line("cp {2} x ::: a"), "", "{2} is not"},
	} {
		refuse(t, c.options, c.stdin, 0, c.want)
	}
}

func TestDoubtfulRowIsRefusedUnlessLinesAreOnlySplit(t *testing.T) {
	for _, c := range []struct {
		options     Options
		stdin, want string
	}{
		{line("echo"), "a\nb \n \n", "stdin:2: this item ends in a blank"},
		{sheet("echo"), "a,b\nx,1\nTotal,1\n", `the row "Total"`},
		{sheet("echo"), "a,b\n,kg\nx,1\n", "units"},
		{with(Options{CSV: true}, "echo", "{2}"), "My samples,\na,1\n", "title"},
		{with(Options{CSV: true}, "echo", "{1}"), "Samples\na,1\nb,2\n", "title"},
	} {
		if c.options.CSV {
			c.options.ColumnSeparator = ","
			_, err := jobsOf(c.options, c.stdin)
			if got := fmt.Sprint(err, hint.Of(err)); !strings.Contains(got, c.want) ||
				!strings.HasSuffix(got, "--colsep ,") {
				t.Errorf("%q: got %q, want a refusal with %q", c.stdin, got, c.want)
			}
			c.options.CSV = false
		}
		if got := warningsOf(t, c.options, c.stdin); len(got) != 1 || !strings.Contains(got[0], c.want) {
			t.Errorf("%q: got %q, want one warning with %q", c.options.Operands, got, c.want)
		}
	}
}

func TestCorrectCommandGetsNoWarning(t *testing.T) {
	all := []Options{
		operands("awk", "{print $1}"), operands("awk", "-F", "|", "NR>1{1}"), operands("sed", "-n", "/a/{/b/p}"),
		operands("python3", "-c", `print("{1} {0}".format(1, 2))`), operands("jq", "{a, b}"),
		operands("perl", "-e", "print $h{1}"),
		operands("docker", "inspect", "-f", "{{.Name}} {{1}}"), operands("fzf", "--preview", "cat {1}"),
		operands("curl", "-w", "%{http_code}"),
		operands(`f={}; echo ${1} ${f%.gz} "${f:-a}" ${##} {1..3} {a,b} \{1} '{'1'}' # {2}`),
		operands("grep -E '[0-9]{3}' {} | awk '{ print }'"),
		operands("echo {} ; echo b"), operands("echo {} > {}.out"), operands("sh", "-c", "echo {} | cat"),
		withEnv("JSON={ }", "p", "{}"), withEnv(`JSON={"a":{}}`, "p"), withEnv("FORMAT={name}", "p"),
		with(Options{Replace: "file", OutputDir: "files"}, "p", "file"),
		with(Options{Replace: "@"}, "find", "@", "-exec", "ls", "{}", ";"),
		with(Options{CSV: true}, "echo", "{1}", "{name}"), sheet("echo", "{a}", "{ a }", "{a,b}", "${a.b}", "{a..z}"),
		sheet("awk", "{print $1}", "{a}"), with(Options{Replace: "@"}, "p", "{1}", "{..}", "@"),
	}
	for _, text := range []string{
		"grep -E a{2}", "grep -E ^[a-z]{1}$", "p --match .{3} {}", "p [0-9]{1}", "git show stash@{1}",
		"echo {1} ::: a b", "echo {0} {x}",
		"find {} -exec ls ; -print", "find {} -exec a ; -o ! -name b -exec c ; ! -type d", "cut -d ; {}",
		"sort {} -t | -k2", "cut {} -d ;",
		"grep -c > {}", "grep > {}", "tr ; ,", "expr {} > 1", "test {} < b", "ssh {} uptime ; df",
		"tmux new {} ; split", "printf %s {} | b",
		"p {} >=1.2", "p {} >1.2", "echo {} >{.}", "p {} -e >a.b", "parallel echo {= s/a/b/ =}",
		"grep -E a{2} ::: f", "ls {} {/usr/bin,/opt/bin}", "ls ::: -l -v", "echo ::: 1 -1", "p -j 2 ::: a",
	} {
		all = append(all, line(text))
	}
	for _, options := range append(all, operands("p", ":::", "", "-v")) {
		if got := warningsOf(t, options, "a,b\r\n1,\"2,\n3\"\r\n"); got != nil {
			t.Errorf("%q: got %q", options.Operands, got)
		}
	}
	if got := warningsOf(t, with(Options{TSV: true}, "p"), "a\t\"b\nc\"\n\"d\te\"\tf\n"); got != nil {
		t.Errorf("got %q", got)
	}
}

func TestCleanSheetGetsNoWarning(t *testing.T) {
	for _, text := range []string{
		"note,id\n,1\nlate,2\n",
		"note,file\n,a.txt\n",
		"id,file\nfree,a.txt\ntotal,b.txt\n",
		"id,address\n1,\"Main Street\nSpringfield, IL\"\n",
	} {
		if got := warningsOf(t, sheet("echo"), text); got != nil {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

// output runs the one job of a command.
func output(t *testing.T, options Options, stdin string) string {
	t.Helper()
	jobs, err := jobsOf(options, stdin)
	if err != nil || len(jobs) != 1 {
		t.Fatalf("%q: got %d jobs, %v", options.Operands, len(jobs), err)
	}
	out, err := run(t.TempDir(), jobs[0].Argv...)
	if err != nil {
		t.Errorf("%q: %v", options.Operands, err)
	}
	return out
}

func hintOf(options Options) string {
	_, err := New(options)
	return hint.Of(err)
}

// shownAfter returns the end of a hint, split into words by a shell.
func shownAfter(t *testing.T, lead string, options Options) []string {
	t.Helper()
	_, shown, _ := strings.Cut(hintOf(options), lead)
	out, err := exec.Command("sh", "-c", `printf '%s\0' `+shown).Output()
	if err != nil {
		t.Fatalf("%q: %v", shown, err)
	}
	return strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")
}

func TestCommandsInHintsWork(t *testing.T) {
	_, export, _ := strings.Cut(hintOf(withEnv("GPU=n{%}", "echo $GPU {}")), "with: ")
	for want, options := range map[string]Options{
		"IT'S  A B.C\nb\n": operands(shownAfter(t, "operand: ",
			operands("echo", "it's ", "{}", "|", "tr", "a-z", "A-Z", ";", "echo", "b"))...),
		"7\n": operands(append(shownAfter(t, "with: ", withEnv("GPU={%}", "printenv", "GPU", "{#}")),
			"printenv", "GPU")...),
		"A B.C\n":    operands(shownAfter(t, "operand: ", operands("echo {}", "|", "tr", "a-z", "A-Z"))...),
		"n7 a b.c\n": operands(export + "echo $GPU {}"),
		"a b\n":      operands(shownAfter(t, "as in ", line("echo {:2}"))...),
	} {
		if got := output(t, options, "a b.c"); got != want {
			t.Errorf("%q: got %q, want %q", options.Operands, got, want)
		}
	}
}
