package cli

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/cli/manual"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/phrase"
)

// invocation reads the flags and operands that the library has parsed. It keeps
// the first error in a flag's value, so that several can be read in a row.
type invocation struct {
	commandLine
	ctx      context.Context
	parsed   *cli.Context
	err      error
	typedIn  string        // The directory that the command was typed in, if taskq has left it.
	warnings hint.Warnings // Those about the input of run and each.
}

// action makes do the Action of a command.
func action(do func(*invocation) error) cli.ActionFunc {
	return func(parsed *cli.Context) error {
		args := parsed.Lineage()[1].Args().Tail()
		line := commandLine{command: parsed.Command, flags: args[:slices.Index(args, "--")]} // Hints repeat the flags.
		line.addOperands(parsed.Args().Slice())
		return do(&invocation{commandLine: line, ctx: parsed.Context, parsed: parsed})
	}
}

func (c *invocation) given(name string) bool  { return c.parsed.IsSet(name) }
func (c *invocation) isOn(name string) bool   { return c.parsed.Bool(name) }
func (c *invocation) text(name string) string { return c.valueOf(name, c.parsed.String(name)) }

// firstGiven returns the name of the first of flags that was given, or "".
func (c *invocation) firstGiven(flags []cli.Flag) string {
	for _, f := range flags {
		if name := f.Names()[0]; c.given(name) {
			return name
		}
	}
	return ""
}

func (c *invocation) list(name string) (list []string) {
	if v, declared := c.parsed.Generic(name).(*values); declared {
		for _, value := range *v {
			list = append(list, c.valueOf(name, value))
		}
	}
	return list
}

func (c *invocation) valueOf(name, typed string) string {
	if c.typedIn == "" {
		return typed
	}
	if f, _ := findFlag(c.command, name); f.Takes == manual.File || f.Takes == manual.Directory {
		return c.path(typed)
	}
	return typed
}

// path keeps a relative path meaning what it did where it was typed.
func (c *invocation) path(typed string) string {
	if c.typedIn == "" || typed == "" || typed == "-" || filepath.IsAbs(typed) {
		return typed
	}
	return c.typedIn + "/" + typed
}

// fail keeps err, unless there is an earlier one.
func (c *invocation) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// refuse is fail for a new error with a hint.
func (c *invocation) refuse(advice, format string, args ...any) {
	c.fail(hint.Errorf(advice, format, args...))
}

// reject refuses the value of a flag.
func (c *invocation) reject(name, why, advice string) {
	c.refuse(advice, "--%s %q: %s", name, c.text(name), why)
}

const checkVariable = "check that the variable it came from is set"

// nonEmpty is text for a flag that an unset shell variable must not turn off.
func (c *invocation) nonEmpty(name string) string {
	if c.given(name) && c.text(name) == "" {
		c.refuse(checkVariable, "--%s is empty", name)
	}
	return c.text(name)
}

// parse returns nil for a flag that was not given.
func parse[T any](c *invocation, name string, read func(string) (T, error), advice string) *T {
	if !c.given(name) {
		return nil
	}
	value, err := read(c.text(name))
	if err != nil {
		c.reject(name, err.Error(), cmp.Or(advice, hint.Of(err)))
	}
	return &value
}

func (c *invocation) count(name string) *int {
	return parse(c, name, func(text string) (int, error) {
		n, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || n < 0 {
			err = errors.New("not a whole number from 0 up")
		}
		return n, err
	}, "for example --"+name+" 4")
}

// positive is count for a flag that cannot be 0. It returns 0 if the flag was not given.
func (c *invocation) positive(name, why, advice string) int {
	n := valueOr(c.count(name), 0)
	if c.given(name) && n == 0 {
		c.reject(name, why, advice)
	}
	return n
}

func (c *invocation) duration(name string) *time.Duration {
	return parse(c, name, func(text string) (time.Duration, error) {
		d, err := phrase.ParseDuration(text)
		if err != nil {
			err = errors.New("not a duration")
		}
		return d, err
	}, "write it as 500ms, 1.5s, 2m30s or 1d")
}

func (c *invocation) size(name string) *int64 {
	return parse(c, name, phrase.ParseSize, "write it as 500M or 2G")
}

// choice returns one of the flag's choices, or "" if it has no value.
func (c *invocation) choice(name string) string {
	f, _ := findFlag(c.command, name)
	if !c.given(name) && slices.Contains(f.Choices, f.Default) {
		return f.Default
	}
	value := strings.ToLower(c.text(name))
	if value != "" && !slices.Contains(f.Choices, value) {
		c.reject(name, "no such choice", "choose from "+strings.Join(f.Choices, ", "))
	}
	return value
}

// optional returns nil for a flag that was not given.
func optional[T any](c *invocation, name string, read func(string) T) *T {
	if !c.given(name) {
		return nil
	}
	return new(read(name))
}

func valueOr[T any](value *T, fallback T) T {
	if value == nil {
		return fallback
	}
	return *value
}
