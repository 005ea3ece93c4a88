package display

import (
	"bytes"
	"testing"
)

func TestJobChangesOnlyItsOwnLine(t *testing.T) {
	for written, want := range map[string]string{
		"plain\tünï\n":                      "plain\tünï\n",
		"\x1bc\x1b[2J\x1b[H\x1b[3Aclean\n":  "clean\n",
		"\x1b[?1049h\x1b[?25l\x1b(0\x0ea\n": "a\n",
		"\x1b]0;title\aa\x1b]0;no end\n":    "a\n",
		"\u009b2Ja\v\f\x1b[\n":              "2Ja\n",
		"old\x1b[2K\x1b[1Gnew\n":            "old\r> \x1b[K\x1b[3C\r> new\n",
		"ab\x1b[1000Dc\b\b\n":               "ab\x1b[2Dc\x1b[D\n",
		"\x1b[31ma\rb\n":                    "\x1b[31ma\r\x1b[m> \x1b[31mb\x1b[m\n",
		"\x1b]8;;http://x\alink\n":          "\x1b]8;;http://x\alink\x1b]8;;\a\n",

		"\x1b[53moverline\nb\n": "\x1b[53moverline\x1b[m\nb\n",
		"\x1b[1;38;5;0ma\nb\x1b[22m\n\x1b[39mc\nd\n": "\x1b[1;38;5;0ma\x1b[m\n" +
			"\x1b[1;38;5;0mb\x1b[22m\x1b[m\n\x1b[38;5;0m\x1b[39mc\x1b[m\nd\n",
	} {
		var place screenLine
		var got []byte
		for line := range bytes.Lines([]byte(written)) {
			got = place.appendConfined(got, line, "> ")
		}
		if string(got) != want {
			t.Errorf("%q became %q, want %q", written, got, want)
		}
	}
}

func TestOpenColourDoesNotReachOtherJobs(t *testing.T) {
	var place screenLine
	for _, step := range [][2]string{
		{"\x1b[31ma\nb\n", "\x1b[31ma\nb\x1b[m\n"},
		{"c\x1b[m\n", "\x1b[31mc\x1b[m\x1b[m\n"},
		{"d\n", "d\n"},
	} {
		if got := place.keepStyleWithin([]byte(step[0])); string(got) != step[1] {
			t.Errorf("%q became %q, want %q", step[0], got, step[1])
		}
	}
}
