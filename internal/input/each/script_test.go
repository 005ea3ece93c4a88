package each

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	spec "github.com/taskq/taskq/internal/job/command"
	"github.com/taskq/taskq/jobfile"
)

// run executes a job in slot 7 and returns what it prints.
func run(dir string, argv ...string) (string, error) {
	cmd := exec.Command(argv[0])
	for _, argument := range argv[1:] {
		cmd.Args = append(cmd.Args, spec.WithSlot(argument, 7))
	}
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C"}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func installedShells() []string {
	shells := []string{""}
	for _, name := range []string{"bash", "zsh"} {
		if _, err := exec.LookPath(name); err == nil {
			shells = append(shells, name)
		}
	}
	return shells
}

var shellSyntax = []string{
	"'", `"`, `\`, " ", "\n", "*", "$(>made)", "`>made`", ";>made;", "$1", "{}", "-n", "#", "!", "~", "%s",
}

func anyItem() *rapid.Generator[string] {
	piece := rapid.OneOf(
		rapid.Map(rapid.ByteRange(1, 255), func(b byte) string { return string([]byte{b}) }),
		rapid.SampledFrom(shellSyntax),
	)
	return rapid.Map(rapid.SliceOfN(piece, 1, 12), func(pieces []string) string { return strings.Join(pieces, "") })
}

func TestRandomBytesPassThroughEveryQuotingContext(t *testing.T) {
	t.Parallel()
	// In want, @ is the item. The dots keep $(…) from trimming line breaks.
	contexts := []struct{ command, want string }{
		{`printf '<%s>' {}`, "<@>"},
		{`printf '<%s>' '{}' "{}"`, "<@><@>"},
		{`printf '<%s>' a{}b 'a {} b' "a {} b" {}{}`, "<a@b><a @ b><a @ b><@@>"},
		{`printf '<%s>' "it's {}" '"{}"' \"{}\' "\"{}" "\{}" "\\{}" '\{}'`, `<it's @><"@"><"@'><"@><\@><\@><\@>`},
		{`x=1; printf '<%s>' $x{} "$x{}" "\${}" '${}' ${x}{} a#{}`, "<1@><1@><$@><$@><1@><a#@>"},
		{`printf '<%s>' "$(printf '%s.' {} '{}' "{}" "$(printf %s. {})") {}"`, "<@.@.@.@.. @>"},
		{`printf '<%s>' "$(case a in a) printf %s. {};; esac; (printf %s. {})) {}"`, "<@.@. @>"},
		{`x={}; y="{}"; printf '<%s>' "$x" "$y"`, "<@><@>"},
		{`f() { printf '<%s>' {}; }; f other; set -- a; for x in {}; do printf '<%s>' "$x"; done`, "<@><@>"},
		{": # it's {}\n: <<E\n' \"\nE\nprintf '<%s>' $((1 << 1)) `printf a` \\\n{}", "<2><a><@>"},
		{`case {} in {}) printf same;; esac`, "same"},
	}
	var script, want []string
	for _, c := range contexts {
		script, want = append(script, c.command+"; echo"), append(want, c.want+"\n")
	}
	commands := []struct {
		operands []string
		want     string
	}{
		{[]string{strings.Join(script, "\n")}, strings.Join(want, "")},
		{[]string{"env", "sh", "-c", `printf '<%s>' {} "{}" '{}' "$0" "$@"`, "name", "{}x"}, "<@><@><@><name><@x>"},
		{[]string{"printf", "<%s>", "{}", "a '{}' b"}, "<@><a '@' b>"},
	}
	// Each item costs many processes, so two of them hold every byte and every piece of syntax.
	var everyByte []byte
	for b := range byte(255) {
		everyByte = append(everyByte, b+1)
	}
	items := []string{string(everyByte), strings.Join(shellSyntax, ""), "$(>made)", "*", "-n"}
	for seed := range 7 {
		items = append(items, anyItem().Example(seed))
	}
	dir := t.TempDir()
	for _, shell := range installedShells() {
		options := Options{Null: true, Defaults: jobfile.Defaults{Shell: shell}}
		for _, c := range commands {
			jobs, err := jobsOf(with(options, c.operands...), strings.Join(items, "\x00"))
			if err != nil || len(jobs) != len(items) {
				t.Fatalf("got %d jobs, %v", len(jobs), err)
			}
			for i, item := range items {
				if got, err := run(dir, jobs[i].Argv...); err != nil || got != strings.ReplaceAll(c.want, "@", item) {
					t.Fatalf("shell %q, item %q: got %q, %v", shell, item, got, err)
				}
			}
		}
	}
	if made, err := os.ReadDir(dir); err != nil || len(made) > 0 {
		t.Errorf("an item ran: %v, %v", made, err)
	}
}

func TestBatchAndItsPastedDescriptionDoTheSame(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		a, b := anyItem().Draw(t, "a"), anyItem().Draw(t, "b")
		options := with(Options{}, `x=; printf '<%s>' {} "{}" '{}' $x{2} "$x{1}" '{2}.'`, ":::", a, ":::", b)
		want := "<" + strings.Join([]string{a, b, a, b, a, b, b, a, b + "."}, "><") + ">"
		if rapid.Bool().Draw(t, "appended") {
			options, want = with(Options{MaxItems: 2}, "printf '<%s>'\n", ":::", a, b), "<"+a+"><"+b+">"
		}
		jobs, err := jobsOf(options, "")
		if err != nil {
			t.Fatal(err)
		}
		for _, argv := range [][]string{jobs[0].Argv, {"sh", "-c", jobs[0].Cmd}} {
			if got, err := run(dir, argv...); err != nil || got != want {
				t.Fatalf("%q: got %q, %v", argv, got, err)
			}
		}
	})
}

func TestShellCommands(t *testing.T) {
	for command, want := range map[string]string{
		"echo $(({#} + {%})) `echo {#}` ${x:-{%}} '{#}'; cat <<E\n{%}\nE": "8 1 7 1\n7\n",
		`x=a; echo $x{#} "$x{%}" {#}>f; cat f`:                            "a1 a7 1\n",
		`echo \{} {} ${#} {a} # {}`:                                       "{} v 1 {a}\n",
		`sh -c 'echo "$1"' sh {}`:                                         "v\n",
		`x={}; eval 'echo "$x"'; [ {} != w ]`:                             "v\n",
		"echo bash -c {}; echo {} >eval":                                  "bash -c v\n",
		"o=+; echo $((1 $o 2)) '{}' \xff":                                 "3 v \xff\n",
		"echo v >v; cat <":                                                "v\n",
		"#!/usr/bin/env bash\na=({}); echo $a; false\necho no":            "v\n",
		"false\necho {}":                                                  "",
	} {
		jobs, err := jobsOf(operands(command), "v")
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := run(t.TempDir(), jobs[0].Argv...); got != want {
			t.Errorf("%q: got %q, want %q", command, got, want)
		}
	}
}

func TestRefusedWhereAnItemWouldBeCode(t *testing.T) {
	for command, want := range map[string]string{
		"echo $(( {} + 1 ))":              "inside arithmetic",
		`echo "$(( (1) + $(p {}) ))"`:     "inside arithmetic",
		"(( {} > 1 ))":                    "inside arithmetic",
		"echo $[{}]":                      "inside arithmetic",
		"echo `basename {}`":              "inside backquotes",
		"echo \"`p '{}'`\"":               "inside backquotes",
		"cat <<-'E'\n{}\n\tE":             "inside a here-document",
		"cat <<A <<B\nA\n{}\nB":           "inside a here-document",
		"ls @(a|'{}')":                    "inside a pattern",
		"if !(eval {}); then :; fi":       "eval would run",
		"echo '{}":                        "cannot read the shell command",
		"echo ${x:{}}":                    "inside ${…}",
		`echo $'\'{}'`:                    "inside $'…'",
		"echo ${}":                        `write \${}`,
		`sh -c "echo {}"`:                 "sh -c would run",
		`p | env A=1 "bash" -ec 'p {}'`:   "bash -c would run",
		"p $(sh -c {})":                   "sh -c would run",
		"if A=1 eval echo {}; then :; fi": "eval would run",
		"2>/dev/null eval {}":             "eval would run",
		"<f A=1 command -p eval {}":       "eval would run",
		"sh 2>&1 -c 'p {}'":               "sh -c would run",
		"x=1 a[{}]+=1":                    "index of an array",
		"echo $(( $a $op {} ))":           "inside arithmetic",
		"#!/usr/bin/perl\nprint {}":       "cannot pass items safely",
		strings.Repeat("$(", 9000) + "{}": "nested too deeply",
		"trap 'rm {}' EXIT":               "trap would run",
		"let x={}":                        "let would run",
		"[[ -n a && {} -gt 1 ]]":          "inside [[",
		"a[{}]=1":                         "index of an array",
		"echo a;":                         "cannot be added",
		"echo a |":                        "cannot be added",
		"A=1":                             "cannot be added",
		"echo # note":                     "cannot be added",
	} {
		refuse(t, operands(command), "a", 0, want)
	}
	for _, words := range [][]string{
		{"sh", "-c", " {} "}, {"fish", "-c", "echo {}"}, {"ssh", "host", "sh", "-c", "echo {}"},
		{"sudo", "-i", "sh", "-c", "echo {}"}, {"unknown", "sh", "-c", "echo {}"}, {"sh", "-c", "eval {}"},
	} {
		refuse(t, operands(words...), "a", 0, "would run the item as shell code")
	}
	refuse(t, operands("sudo", "/bin/bash", "--norc", "-o", "pipefail", "-c", "--", "{.}"), "a", 0, "bash -c would run")
	refuse(t, operands("sh", "-c"), "a", 0, "sh -c would run")
	refuse(t, with(Options{Defaults: jobfile.Defaults{Shell: "bash"}}, "eval", "{}"), "a", 0, "eval would run")
	expect(t, operands("bash", "script.sh", "-c", "{}"), "a", "bash|script.sh|-c|a")
}

func TestShellThatIsOnlyNamedGetsTheItemAsItIs(t *testing.T) {
	expect(t, operands("grep", "bash", "-c", "{}"), "a b", "grep|bash|-c|a b")
	expect(t, operands("grep bash -c"), "a b", "grep|bash|-c|a b")
	expect(t, operands("sudo", "grep", "sh", "-c", "my {}"), "a", "sudo|grep|sh|-c|my a")
	expect(t, operands("./count", "zsh", "-c", "logs/{}"), "a", "./count|zsh|-c|logs/a")
}

func TestScriptAfterShellTakesItemsAsParameters(t *testing.T) {
	for want, options := range map[string]Options{
		"$(a) ;B\n": operands("sh", "-c", "echo {} | tr b B", ":::", "$(a) ;b"),
		"<a b><c>":  with(Options{MaxItems: 2}, "sh", "-ec", "printf '<%s>' {}", "sh", ":::", "a b", "c"),
		"y x 1\n":   operands("bash", "-c", "false\necho {2} {1.} {#}", ":::", "x.c", ":::", "y"),
		"-print\n":  operands("find", ".", "-exec", "sh", "-c", "echo {}", ";", ":::", "-print"),
	} {
		jobs, err := jobsOf(options, "")
		if err != nil {
			t.Fatal(err)
		}
		for _, argv := range [][]string{jobs[0].Argv, {"sh", "-c", jobs[0].Cmd}} {
			if got, err := run(t.TempDir(), argv...); err != nil || got != want {
				t.Errorf("%q: got %q, %v, want %q", argv, got, err, want)
			}
		}
	}
	refuse(t, with(Options{MaxItems: 2}, "sh", "-c", "echo {} $1", "sh", "x"), "a", 0, "beside other arguments")
}

func TestRefusedWhereSeveralValuesCannotGo(t *testing.T) {
	for command, want := range map[string]string{
		"echo a{};":          "an argument by itself",
		`echo "to {}"`:       "an argument by itself",
		"echo > {}":          "an argument by itself",
		"echo {} {.}":        "one such list",
		"shift; echo {}":     "shift or set",
		"f() { p {}; }; f a": "a function",
	} {
		refuse(t, with(Options{MaxItems: 2}, command), "a", 0, want)
	}
}
