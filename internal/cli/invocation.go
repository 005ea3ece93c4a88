package cli

import (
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

// invocation is a command with the flags and operands that it was given. It
// keeps the first error in a flag's value, so that several can be read in a row.
type invocation struct {
	ctx     context.Context
	command *command
	commandLine
	// typedIn is the directory that the command was typed in, if taskq has left it.
	typedIn string
	parsed  *cli.Context
	err     error
	// warnings are those of the input of run and each.
	warnings hint.Warnings
}

func (c *invocation) given(name string) bool { return c.parsed.IsSet(name) }
func (c *invocation) isOn(name string) bool  { return c.parsed.Bool(name) }

func (c *invocation) text(name string) string { return c.valueOf(name, c.parsed.String(name)) }

// list returns the values of a repeatable flag.
func (c *invocation) list(name string) (values []string) {
	if typed, given := c.parsed.Generic(name).(*list); given {
		for _, value := range *typed {
			values = append(values, c.valueOf(name, value))
		}
	}
	return values
}

func (c *invocation) valueOf(name, typed string) string {
	if declared, _ := c.command.findFlag(name); declared.Takes == manual.File || declared.Takes == manual.Directory {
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

func (c *invocation) reject(name, advice string, why error) {
	c.fail(hint.Errorf(advice, "--%s %q: %w", name, c.text(name), why))
}

// count returns nil for a flag that was not given.
func (c *invocation) count(name string) *int {
	if !c.given(name) {
		return nil
	}
	n, err := strconv.Atoi(strings.TrimSpace(c.text(name)))
	if err != nil || n < 0 {
		c.reject(name, "for example --"+name+" 4", errors.New("not a whole number from 0 up"))
	}
	return &n
}

// duration returns nil for a flag that was not given.
func (c *invocation) duration(name string) *time.Duration {
	if !c.given(name) {
		return nil
	}
	d, err := phrase.ParseDuration(c.text(name))
	if err != nil {
		c.reject(name, "write it as 500ms, 1.5s, 2m30s or 1d", errors.New("not a duration"))
	}
	return &d
}

// size returns nil for a flag that was not given.
func (c *invocation) size(name, advice string) *int64 {
	if !c.given(name) {
		return nil
	}
	size, err := phrase.ParseSize(c.text(name))
	if err != nil {
		c.reject(name, advice, err)
	}
	return &size
}

// choice returns one of the flag's declared choices, or "" if it has no value.
func (c *invocation) choice(name string) string {
	declared, _ := c.command.findFlag(name)
	if !c.given(name) && slices.Contains(declared.Choices, declared.Default) {
		return declared.Default
	}
	value := strings.ToLower(c.text(name))
	if value != "" && !slices.Contains(declared.Choices, value) {
		c.reject(name, "choose from "+strings.Join(declared.Choices, ", "), errors.New("no such choice"))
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
