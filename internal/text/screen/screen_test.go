package screen

import "testing"

func TestStripRemovesOnlyEscapeSequences(t *testing.T) {
	for text, want := range map[string]string{
		"\x1b[1;31mred\x1b(B\x1b[m\r\n":  "red\r\n",
		"a\x1b]0;no end\nb\x1b[\nc\x1b":  "a\nb\nc",
		"\x1bktitle\x1b\\text":           "text",
		"\x1b]0;✓ done\atext":            "text",
		"caf\xe9\x1b[0m \x9d\x00 \u009b": "caf\xe9 \x9d\x00 \u009b",
	} {
		if got := Strip(text); got != want {
			t.Errorf("Strip(%q) = %q, want %q", text, got, want)
		}
	}
}
