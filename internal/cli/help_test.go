package cli

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/taskq/taskq/internal/cli/manual"
)

func TestHelpLayout(t *testing.T) {
	const tuning group = "Tuning"
	got := manual.Help(&cli.Command{
		Name: "x", Usage: "do it", ArgsUsage: "FILE...", Description: "At length.",
		Flags: []cli.Flag{
			general.toggle("quiet q", "say less"),
			tuning.choice("mode", "work in `MODE`", "slow", "slow", "fast", "best"),
			tuning.list("long-flag l", "add `NAME=VALUE` to all that is known, and to all that is not"),
		},
	})
	want := `taskq x: do it

Usage: taskq x [flags] FILE...

At length.

Flags:
  -q, --quiet             say less

Tuning:
      --mode MODE         work in MODE: slow, fast or best (default: slow)
  -l, --long-flag NAME=VALUE
                          add NAME=VALUE to all that is known, and to all that
                          is not; may be repeated
`
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestHelpFitsEightyColumnsAndRepeatsNoHeading(t *testing.T) {
	for _, command := range commands() {
		headings := map[string]bool{}
		for line := range strings.SplitSeq(manual.Help(command), "\n") {
			if len(line) > 80 || headings[line] {
				t.Errorf("%s: %s", command.Name, line)
			}
			headings[line] = strings.HasSuffix(line, ":") && line[0] != ' '
		}
	}
}

func TestEveryCommandHasExamplesThatItAccepts(t *testing.T) {
	for _, command := range commands() {
		_, examples, _ := strings.Cut(command.Description, "Example")
		_, examples, _ = strings.Cut(examples, "\n")
		script, err := syntax.NewParser().Parse(strings.NewReader(examples), command.Name)
		if err != nil {
			t.Fatal(err)
		}
		shown := false
		for node := range syntax.Preorder(script) {
			call, ok := node.(*syntax.CallExpr)
			if !ok || call.Args[0].Lit() != "taskq" {
				continue
			}
			args, err := expand.Fields(&expand.Config{CmdSubst: printName}, call.Args...)
			if err == nil {
				_, err = parsedLine(args...)
			}
			if err != nil {
				t.Errorf("%q: %v", args, err)
			}
			shown = shown || call.Args[1].Lit() == command.Name
		}
		if !shown {
			t.Errorf("%s has no example", command.Name)
		}
	}
}

func printName(out io.Writer, _ *syntax.CmdSubst) error {
	_, err := io.WriteString(out, "name")
	return err
}

func TestACommandRefusesOperandsThatItsUsageDoesNotShow(t *testing.T) {
	for _, command := range commands() {
		if _, err := parsedLine("taskq", command.Name, "x"); err == nil && command.ArgsUsage+command.UsageText == "" {
			t.Errorf("%s ignores an operand", command.Name)
		}
	}
}

// Flags are read by name, so a misspelt name would read as a flag that is never given.
func TestTheFlagsThatAreReadAreThoseThatAreDeclared(t *testing.T) {
	readers := `(?:c\.(?:given|isOn|text|nonEmpty|list|choice|count|positive|duration|size|reject)\(|\(c, )"([a-z-]+)"`
	read := map[string]bool{}
	for _, match := range regexp.MustCompile(readers).FindAllStringSubmatch(sourceOfPackage(t), -1) {
		read[match[1]] = true
	}
	declared := map[string]bool{}
	for _, command := range commands() {
		for _, flag := range command.Flags {
			name := flag.Names()[0]
			declared[name] = true
			if !read[name] {
				t.Errorf("nothing reads --%s of %s", name, command.Name)
			}
		}
	}
	for name := range read {
		if !declared[name] {
			t.Errorf("--%s is read, but no command has it", name)
		}
	}
}

func sourceOfPackage(t *testing.T) (all string) {
	paths, _ := filepath.Glob("*.go")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.HasSuffix(path, "_test.go") {
			all += string(text)
		}
	}
	return all
}
