package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/hint"
	"github.com/taskq/taskq/jobfile"
)

// flagReader reads flags' values, and keeps the first error. The flags are
// declared as strings, since the library reads 010 as 8 and explains nothing.
type flagReader struct {
	*cli.Context
	err error
}

func (r *flagReader) reject(name, advice string, why error) {
	if r.err == nil {
		r.err = hint.Errorf(advice, "--%s %q: %w", name, r.String(name), why)
	}
}

// count returns nil for a flag that was not given.
func (r *flagReader) count(name string) *int {
	if !r.IsSet(name) {
		return nil
	}
	n, err := strconv.Atoi(strings.TrimSpace(r.String(name)))
	if err != nil || n < 0 {
		r.reject(name, "for example --"+name+" 4", errors.New("not a whole number from 0 up"))
	}
	return &n
}

// duration returns nil for a flag that was not given.
func (r *flagReader) duration(name string) *time.Duration {
	if !r.IsSet(name) {
		return nil
	}
	d, err := jobfile.ParseDuration(r.String(name))
	if err != nil {
		r.reject(name, "write it as 500ms, 1.5s, 2m30s or 1d", errors.New("not a duration"))
	}
	return &d
}

// list is the value of a flag that may be repeated. The library's own goes
// through JSON when the flag has two names, which damages bytes that are not UTF-8.
type list []string

// copied is what the library is given to copy to the flag's other name, which
// has the same list already. No argument can hold it.
const copied = "\x00"

func (l *list) Serialize() string { return copied }
func (l *list) String() string    { return "" }

func (l *list) Set(value string) error {
	if value != copied {
		*l = append(*l, value)
	}
	return nil
}

func (r *flagReader) list(name string) []string { return *r.Generic(name).(*list) }

func valueOr[T any](value *T, fallback T) T {
	if value == nil {
		return fallback
	}
	return *value
}

// choice returns the zero value for a flag that is empty.
func choice[T ~string](r *flagReader, name string, choices ...T) T {
	value := T(strings.ToLower(r.String(name)))
	if value != "" && !slices.Contains(choices, value) {
		list := strings.Fields(strings.Trim(fmt.Sprint(choices), "[]"))
		r.reject(name, "choose from "+strings.Join(list, ", "), errors.New("no such choice"))
	}
	return value
}

// jobFlags set the values for jobs that do not set their own.
func jobFlags() []cli.Flag {
	const category = "Job defaults:"
	return []cli.Flag{
		&cli.StringFlag{Category: category, Name: "timeout", Usage: "stop a job after `DURATION`, such as 90s or 10m"},
		&cli.StringFlag{Category: category, Name: "retries", Usage: "try a failed job up to `N` more times"},
		&cli.StringFlag{Category: category, Name: "backoff", Usage: "pause `DURATION` before the first retry, then twice as long each time", DefaultText: "1s"},
		&cli.StringFlag{Category: category, Name: "shell", Usage: "run commands with `SHELL`, such as 'bash -o pipefail'"},
		&cli.GenericFlag{Category: category, Name: "env", Aliases: []string{"e"}, Value: &list{}, Usage: "add `NAME=VALUE` to the environment"},
	}
}

func (r *flagReader) jobDefaults() jobfile.Defaults {
	env := r.list("env")
	for _, pair := range env {
		if strings.IndexByte(pair, '=') < 1 && r.err == nil {
			r.err = hint.Errorf("write it as --env NAME=value", "--env %q is not a name and a value", pair)
		}
	}
	return jobfile.Defaults{
		Timeout: r.duration("timeout"), Retries: r.count("retries"), Backoff: r.duration("backoff"),
		Shell: r.String("shell"), Env: env,
	}
}
