package shell

import (
	"fmt"
	"os/exec"
	"reflect"
	"strings"
	"testing"
)

func TestContextOfTheMarkedByte(t *testing.T) {
	for text, want := range map[string]Context{
		`a "b" 'c' @`: Bare, `a#@`: Bare, `"$(a @)"`: Bare, "a <<< @": Bare, "# '\n@": Bare, "a <<E\n'\nE\n@": Bare,
		`$$'\'@`:                     Bare,
		`"$(case a in b) @;; esac)"`: Bare, `\@`: Escaped, `'"@'`: SingleQuotes, `$'\'@'`: DollarQuotes,
		`"'@"`: DoubleQuotes, `"\@"`: DoubleQuotes, `"\"@"`: DoubleQuotes, `"$( (a) ) @"`: DoubleQuotes,
		"a;#@":           Comment,
		"$(((1) + '@'))": Arithmetic, `${a:-"}"@}`: Expansion, "\"`a '@'`\"": Backquotes,
		"a <<E | b\n E\n@\nE":  HereDocument,
		`((cd a; ls) | b "@")`: DoubleQuotes, "a '@' <<E\nb": SingleQuotes, "a <<'E'\n@": HereDocument,
		"a <<$E\n'\n$E\n@": Bare, "a <<$E\n@\n$E": HereDocument, `$((1.5 * 2)) '@'`: SingleQuotes, `ls +(a|@)`: Bare,
		`{ a; } always { b '@'; }`: SingleQuotes, `"$(for x (a b) c '@')"`: SingleQuotes,
		`ls +(a|'@')`: Glob, `$(( $a $op $b )) '@'`: SingleQuotes, `$((1 ${op} $(@)))`: Arithmetic,
		`if !(grep '@' f); then :; fi`: SingleQuotes, "\xff\xfe '@'": SingleQuotes, "a\r#@": Bare,
	} {
		if got := Parse(text).ContextAt(strings.Index(text, "@")); got != want {
			t.Errorf("%.40q: got context %d, want %d", text, got, want)
		}
	}
}

func TestSyntaxOfZshIsReadOnlyForZsh(t *testing.T) {
	for text, want := range map[string]Context{`${(U)a} '@'`: SingleQuotes, `${(U)@}`: Expansion, `ls *.c(N) @`: Bare} {
		at := strings.Index(text, "@")
		if zsh, bash := Parse(text, "/bin/zsh").ContextAt(at), Parse(text).ContextAt(at); zsh != want ||
			bash != Unknown {
			t.Errorf("%q: got %d for zsh and %d for bash, want %d and none", text, zsh, bash, want)
		}
	}
}

func TestTextThatCannotBeRead(t *testing.T) {
	for text, want := range map[string]string{
		`a "b`: "closing quote", strings.Repeat("$(", 9000): "nested too deeply",
		strings.Repeat("a", longestScript+1): "256 KiB",
	} {
		if got := Parse(text); !strings.Contains(fmt.Sprint(got.Err), want) || got.ContextAt(0) != Unknown {
			t.Errorf("%.40q: got %v, want %q", text, got.Err, want)
		}
	}
}

func TestCommentCanFollow(t *testing.T) {
	for text, want := range map[string]bool{
		`a "b"`: true, "a # b": true, `print("a")`: true, `a "b`: false, "a ${b:-": false, `a \`: false,
		`print("a`: false,
	} {
		if got := Parse(text).CommentCanFollow(); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestFirstLineNamesTheInterpreter(t *testing.T) {
	for script, want := range map[string]string{
		"#!/usr/bin/env bash\na=(x y); echo ${a[1]}\nfalse\necho on": "y\n",
		"#! /bin/sh -\necho a": "a\n",
		"#!/usr/bin/env perl\n$END = <STDIN>; print '$', $END;\nEND\n{}": "$in",
	} {
		argv := Interpreted(script)
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Stdin = strings.NewReader("in")
		if out, err := cmd.Output(); string(out) != want {
			t.Errorf("%q: got %q, %v, want %q", script, out, err, want)
		}
	}
	for _, script := range []string{"#! mind this\na", "#!\na", "a\n#!/bin/bash"} {
		if argv := Interpreted(script); argv != nil {
			t.Errorf("%q: got %q", script, argv)
		}
	}
}

func TestCommands(t *testing.T) {
	const text = `if a "b c" 2>&1; then d $(e f) | g; fi # h`
	var got []string
	for _, c := range Parse(text).Commands {
		got = append(got, text[c.Words[0].Start:c.Words[len(c.Words)-1].End])
	}
	if want := []string{`a "b c"`, "d $(e f)", "e f", "g"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhatAScriptUses(t *testing.T) {
	for _, c := range []struct{ text, variables, required, files string }{
		{`echo $A "${B%x}" '$C' $((D + 1)) $1 $$`, "A B C D", "A B", ""},
		{`x=1; for y in a; do read z; echo $x $y $z ${E:-} $E $F; done`, "E F x y z", "F", ""},
		{"cat <<E\n$A\nE\n./gen.sh in; sh -eo pipefail b.sh c", "A", "A", "b.sh gen.sh"},
		{`env A=1 timeout 5 python3 -u gen.py in | awk -f x.awk in; . lib.sh`, "", "", "gen.py lib.sh x.awk"},
		{`cd sub && bash -c "./a.sh b"; $D/c.sh; gcc a.c`, "D", "D", "a.sh sub/a.sh"},
	} {
		s := Parse(c.text)
		got := [][]string{s.Variables(), s.RequiredVariables(), s.Files()}
		if want := fmt.Sprintf("[[%s] [%s] [%s]]", c.variables, c.required, c.files); fmt.Sprint(got) != want {
			t.Errorf("%q: got %s, want %s", c.text, got, want)
		}
	}
}

func TestJoin(t *testing.T) {
	command := Join([]string{"printf", "<%s>", "", "a=b", "it's", "$x *\n", "\xff", "~"})
	out, err := exec.Command(System, "-c", command).Output()
	if want := "<><a=b><it's><$x *\n><\xff><~>"; err != nil || string(out) != want {
		t.Errorf("got %q, %v", out, err)
	}
}
