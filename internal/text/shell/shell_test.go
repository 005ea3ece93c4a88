package shell

import (
	"os/exec"
	"reflect"
	"strings"
	"testing"
)

func TestContextOfTheMarkedByte(t *testing.T) {
	for text, want := range map[string]Context{
		`a "b" 'c' @`: Bare, `a#@`: Bare, `"$(a @)"`: Bare, "a <<< @": Bare, "# '\n@": Bare, "a <<E\n'\nE\n@": Bare, `$$'\'@`: Bare,
		`"$(case a in b) @;; esac)"`: Bare, `\@`: Escaped, `'"@'`: SingleQuotes, `$'\'@'`: DollarQuotes,
		`"'@"`: DoubleQuotes, `"\@"`: DoubleQuotes, `"\"@"`: DoubleQuotes, `"$( (a) ) @"`: DoubleQuotes, "a;#@": Comment,
		"$(((1)) + '@'))": Arithmetic, `${a:-"}"@}`: Expansion, "\"`a '@'`\"": Backquotes, "a <<E | b\n E\n@\nE": HereDocument,
		strings.Repeat("$(", 1_000_000) + "@": Expansion,
	} {
		if got := Scan(text).Contexts[strings.Index(text, "@")]; got != want {
			t.Errorf("%.40q: got context %d, want %d", text, got, want)
		}
	}
}

func TestTextThatTheParserRejects(t *testing.T) {
	for text, want := range map[string]Context{
		`$(( $a $op $b )) '@'`: SingleQuotes, `$(( $a $op @ ))`: Arithmetic, `((cd a; ls) | b) "@"`: DoubleQuotes, `$(()) ${} @`: Bare,
		`${(U)a} '@'`: SingleQuotes, `${(U)@}`: Expansion, `ls *.c(N) '@'`: SingleQuotes, `"$(for x (a b) c '@')"`: SingleQuotes,
		`!(grep '@' f)`: SingleQuotes, "`if` @": Bare, `export a-b=1 "@"`: DoubleQuotes, `{ a } always { b '@' }`: SingleQuotes,
		"a '@' <<E\nb": SingleQuotes, "a <<'E'\n@": HereDocument, "a <<$E\n'\n$E\n@": Bare, "a <<$E\n@\n$E": HereDocument,
		"\xff\xfe '@'": SingleQuotes, "a\r#@": Bare, `a "@`: DoubleQuotes, `a '@\`: SingleQuotes, "a ${b:-@": Expansion,
	} {
		if got := Scan(text); got.Err != nil || got.Contexts[strings.Index(text, "@")] != want {
			t.Errorf("%q: got %v and %v, want %d at @", text, got.Contexts, got.Err, want)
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
	for _, c := range Scan(text).Commands {
		got = append(got, text[c.Words[0].Start:c.Words[len(c.Words)-1].End])
	}
	if want := []string{`a "b c"`, "d $(e f)", "e f", "g"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestJoin(t *testing.T) {
	out, err := exec.Command(System, "-c", Join([]string{"printf", "<%s>", "", "a=b", "it's", "$x *\n", "\xff", "~"})).Output()
	if want := "<><a=b><it's><$x *\n><\xff><~>"; err != nil || string(out) != want {
		t.Errorf("got %q, %v", out, err)
	}
}
