package dotenv

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/taskq/taskq/internal/text/hint"
)

func read(t *testing.T, text string) ([]string, error) {
	path := filepath.Join(t.TempDir(), ".env")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Read(path)
}

func TestValues(t *testing.T) {
	t.Setenv("OUTER", "out")
	for text, want := range map[string][]string{
		"": nil,
		"B=1\n\n# note\nexport A = two words \nB=3": {"B=3", "A=two words"},
		"\ufeffA=1\r\nB=\"x\r\ny\"\r\n":             {"A=1", "B=x\ny"},
		"\xff\xfeA\x00=\x001\x00":                   {"A=1"},
		"A=1\rB=2\r":                                {"A=1", "B=2"},
		"A=\nB= # note\nC=a#b # one # two":          {"A=", "B=", "C=a#b"},
		"A='$X # y' # note\nB=\"a\\nb\"":            {"A=$X # y", "B=a\nb"},
		"A=1\nB=$A${A}/$OUTER\nOUTER=x:$OUTER":      {"A=1", "B=11/out", "OUTER=x:out"},
		`A=\$X $ $low`:                              {"A=$X $ $low"},
		`A="say \"hi\""`:                            {`A=say "hi"`},
		`A="^\d+\t\\n\$X\\$OUTER\\"`:                {"A=^\\d+\t\\n$X\\out\\"},
		"A='C:\\dir\\'\nB=1 # it'":                  {`A=C:\dir\`, "B=1"},
		`A="a" # or ${b}, "for" $5x`:                {"A=a"},
		`X=k3$(Zq!p`:                                {`X=k3$(Zq!p`},
		`D=$(PWD)/a`:                                {`D=$(PWD)/a`},
		`J={"a":$OUTER}`:                            {`J={"a":out}`},
		`P=pa$word$$X$2y$10$N9qo`:                   {`P=pa$word$$X$2y$10$N9qo`},
		"a=1\nB=$a${a}":                             {"a=1", "B=11"},
		`A="${NO:-x ${OUTER}}${OUTER:-$NO}"`:        {"A=x outout"},
		"E=\nA=${E-x}${E:-y}${E+z}${NO:+w}":         {"E=", "A=yz"},
		"OUTER\nNO # note\nexport=1":                {"OUTER=out", "export=1"},
		"A-B=1\nc.d: 2":                             {"A-B=1", "c.d=2"},
		"A=x=y:z":                                   {"A=x=y:z"},
	} {
		if got, err := read(t, text); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestErrorsNameTheLineAndNoValue(t *testing.T) {
	for text, want := range map[string]string{
		"A=SECRET\nSECRET/x":       ":2: this line sets no variable",
		"A SECRET=1\nB=SECRET":     ":1: this line sets no variable",
		"\nA=\"SECRET\nB=SECRET\n": ":2: A: its value has no closing quote",
		"A='SECRET'SECRET":         ":1: A: its value has no closing quote, or more text",
		`A="SECRET" value=SECRET`:  ":1: A: its value has no closing quote, or more text",
		"A=pa$SECRET":              "a variable that is not set",
		"A=${HOME%SECRET}":         "cannot be expanded",
		"A=${SECRET":               "cannot be expanded",
		"A=${NO:?SECRET}":          "not set",
		"A=SECRET\xff":             "not UTF-8",
		"A=SECRET\n" + strings.Repeat("A=$A$A\n", 40): "limit of 1 MiB",
		strings.Repeat("A=SECRET\n", 200_000):         "limit of 1 MiB",
	} {
		_, err := read(t, text)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error()+hint.Of(err), "SECRET") {
			t.Errorf("%.40q: got %v; want %s", text, err, want)
		}
	}
}
