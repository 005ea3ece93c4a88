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

func TestCommands(t *testing.T) {
	const text = `if a "b c" 2>&1; then d $(e f) | g; fi # h`
	var got []string
	for _, words := range Scan(text).Commands {
		got = append(got, text[words[0].Start:words[len(words)-1].End])
	}
	if want := []string{`a "b c" 2>&1`, "e f", "d $(e f)", "g", "fi"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestJoin(t *testing.T) {
	out, err := exec.Command(System, "-c", Join([]string{"printf", "<%s>", "", "a=b", "it's", "$x *\n", "\xff", "~"})).Output()
	if want := "<><a=b><it's><$x *\n><\xff><~>"; err != nil || string(out) != want {
		t.Errorf("got %q, %v", out, err)
	}
}
