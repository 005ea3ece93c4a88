// Package console opens a queue, does what a person asks of it, and puts the outcome
// into words: listings, logs, notes and the worker's log. It knows nothing of how a
// command line is parsed, or of exit statuses.
package console

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/text/shell"
)

// Console is an open queue, and the streams of the person who uses it.
type Console struct {
	Queue Connection
	// Stdout gets what was asked for, and Stderr the notes about it.
	Stdout, Stderr io.Writer
	// QueueArgs make a suggested command reach the same queue and pool.
	QueueArgs []string
}

func (c *Console) note(format string, args ...any) {
	fmt.Fprintln(c.Stderr, "taskq:", WithoutControls(fmt.Sprintf(format, args...)))
}

// WithoutControls escapes what a terminal would act on in a message, but for the ends of lines.
func WithoutControls(message string) string {
	var text strings.Builder
	for _, r := range message {
		if unicode.IsControl(r) && r != '\n' {
			text.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			text.WriteRune(r)
		}
	}
	return text.String()
}

// suggest returns a taskq command for this queue, ready to be pasted.
func (c *Console) suggest(command string, names ...string) string {
	if len(names) > 0 && strings.HasPrefix(names[0], "-") {
		names = append([]string{"--"}, names...)
	}
	return "`" + shell.Join(slices.Concat([]string{"taskq", command}, c.QueueArgs, names)) + "`"
}

// suggestFlag is suggest for a command that takes a flag, and no names.
func (c *Console) suggestFlag(command, flag string) string {
	return "`" + shell.Join(slices.Concat([]string{"taskq", command, flag}, c.QueueArgs)) + "`"
}

// find returns a job that exists and can be read.
func (c *Console) find(ctx context.Context, name string) (*queue.Record, error) {
	found, err := c.Queue.Find(ctx, name)
	if err != nil {
		return nil, err
	}
	if found[0] == nil {
		return nil, queue.NoSuchJob(name)
	}
	return found[0], found[0].Damage()
}

func (c *Console) damageNote(r *queue.Record) string {
	return fmt.Sprintf("the record of job %q is damaged, so it does not run; remove it with %s", r.Name,
		c.suggest("rm", string(r.Name)))
}

// NoWorkers is the note for a pool that has none.
func (c *Console) NoWorkers() string {
	start := c.suggest("worker")
	if c.Queue.local != nil {
		start = c.suggestFlag("worker", "--detach")
	}
	return "no worker is alive; start one with " + start
}

// lacksWorkers is false if the store cannot say: the command's own step will fail then.
func (c *Console) lacksWorkers(ctx context.Context) bool {
	workers, err := c.Queue.Workers(ctx)
	return err == nil && len(workers) == 0
}
