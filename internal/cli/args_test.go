package cli

import (
	"slices"
	"strings"
	"testing"
)

func TestFlagsComeFirst(t *testing.T) {
	for typed, want := range map[string]string{
		"run f -j 4":             "run --jobs=4 -- f",
		"run -j4 f":              "run --jobs=4 -- f",
		"run -j=4 -":             "run --jobs=4 -- -",
		"run -qkj4 f":            "run --quiet --keep-order --jobs=4 -- f",
		"run -eA=1 --env B=2":    "run --env=A=1 --env=B=2 --",
		"run -c -j f":            "run --command=-j -- f",
		"run -- -j":              "run -- -j",
		"run f -q -- -j --":      "run --quiet -- f -- -j --",
		"run f -k -qx g":         "run --keep-order -qx",
		"run f --fail-fast -h x": "help run",
		"each -0n2 ls -l --help": "each --null --max-items=2 -- ls -l --help",
	} {
		got := prepare(newApp(commands()...), strings.Fields("taskq "+typed))
		if strings.Join(got, " ") != "taskq "+want {
			t.Errorf("%s: got %q, want %s", typed, got, want)
		}
	}
}

// parsedLine returns what the command's action would be given, and runs nothing.
func parsedLine(args ...string) (got *invocation, err error) {
	app := newApp(commands()...)
	for _, command := range app.Commands {
		command.Action = action(func(c *invocation) error { got = c; return nil })
	}
	err = app.Run(prepare(app, args))
	return got, err
}

func TestValuesArriveAsTyped(t *testing.T) {
	typed := []string{" a, b ", "\xff", "", "--", "-c"}
	args := []string{"taskq", "run", "help", "h"}
	for _, value := range typed {
		args = append(args, "-c", value)
	}
	c, err := parsedLine(slices.Concat(args, []string{"--"}, typed)...)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(c.list("command"), typed) || !slices.Equal(c.passed, typed) {
		t.Errorf("got the commands %q and the arguments %q, want %q for both", c.list("command"), c.passed, typed)
	}
	if !slices.Equal(c.operands, []string{"help", "h"}) {
		t.Errorf("got the operands %q", c.operands)
	}
}
