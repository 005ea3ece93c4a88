package console

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/taskq/taskq/internal/job/command"
	"github.com/taskq/taskq/internal/job/schedule"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/phrase"
)

// Change is what add and edit set in a job. A nil field leaves that as it is.
type Change struct {
	// Uses, unless nil, replaces them all.
	Uses   map[string]int
	Slots  *int
	Memory *int64

	Cmd, Dir, Shell        *string
	Timeout, Backoff, Keep *time.Duration
	Late                   *time.Duration
	TTY                    *bool
	Retries, Priority      *int
	// Env holds NAME=value pairs, which replace those of the same names.
	Env                   []string
	AllowFailure, NoRerun *bool

	// Schedule replaces At, Delay, Every and Cron together.
	Schedule *queue.When
	TZ       *string
	Times    *int
}

// reschedules reports whether the job's next start has to be worked out again.
func (c Change) reschedules(when queue.When) bool {
	return c.Schedule != nil || c.TZ != nil && (when.At != "" || when.Cron != "")
}

func (c Change) apply(spec *queue.Spec) error {
	set(&spec.Cmd, c.Cmd)
	set(&spec.Dir, c.Dir)
	set(&spec.Shell, c.Shell)
	set(&spec.Timeout, c.Timeout)
	set(&spec.Backoff, c.Backoff)
	set(&spec.Keep, c.Keep)
	set(&spec.Limits.Slots, c.Slots)
	if c.Memory != nil {
		spec.Memory = command.Size(*c.Memory)
	}
	if c.Uses != nil {
		spec.Limits.Uses = c.Uses
	}
	set(&spec.Late, c.Late)
	set(&spec.TTY, c.TTY)
	set(&spec.Priority, c.Priority)
	set(&spec.Retries, c.Retries)
	set(&spec.AllowFailure, c.AllowFailure)
	set(&spec.NoRerun, c.NoRerun)
	for _, pair := range c.Env {
		name, _, _ := strings.Cut(pair, "=")
		replaced := func(old string) bool { return strings.HasPrefix(old, name+"=") }
		spec.Env = append(slices.DeleteFunc(slices.Clone(spec.Env), replaced), pair)
	}
	if err := spec.CheckShell(); err != nil && c.Cmd != nil {
		return err
	}
	return c.applySchedule(spec)
}

func (c Change) applySchedule(spec *queue.Spec) error {
	when := &spec.When
	if s := c.Schedule; s != nil {
		when.At, when.Delay, when.Every, when.Cron = s.At, s.Delay, s.Every, s.Cron
	}
	set(&when.TZ, c.TZ)
	set(&when.Times, c.Times)
	if spec.Repeats() {
		return nil
	}
	when.Times = 0
	switch {
	case c.TZ != nil && when.At == "":
		return hint.Errorf("add --at or --cron; to give the command a zone, use --env TZ=…",
			"--tz %q: only for a job with a schedule", *c.TZ)
	case c.Times != nil:
		return hint.Errorf("add --every or --cron; to try again after a failure, use --retries",
			`--times "%d": only for a job that repeats`, *c.Times)
	}
	return nil
}

func set[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

// makeAbsolute fixes what would mean something else on a worker: a relative
// directory, and a time with no zone.
func (c *Console) makeAbsolute(spec *queue.Spec, localZone func() string) {
	c.Queue.Place(spec)
	if when := &spec.When; when.TZ == "" && (when.At != "" || when.Cron != "") {
		when.TZ = localZone()
	}
}

// EditAll changes each job that a name, a glob or a matrix stands for, from its next
// attempt on, and says what follows from that.
func (c *Console) EditAll(ctx context.Context, pattern string, change Change) error {
	before, err := c.Queue.Select(ctx, queue.Selection{Names: []string{pattern}})
	if err != nil {
		return err
	}
	repeated := map[queue.Text]bool{}
	for _, record := range before {
		repeated[record.Name] = record.Spec.Repeats()
	}
	zone := sync.OnceValue(schedule.LocalZone)
	edited, err := c.Queue.Edit(ctx, queue.NamesOf(before), func(spec *queue.Spec) (bool, error) {
		err := change.apply(spec)
		c.makeAbsolute(spec, zone)
		return change.reschedules(spec.When), err
	})
	if err != nil {
		return err
	}
	for _, record := range edited {
		if repeated[record.Name] && !record.Spec.Repeats() {
			c.note("%q no longer repeats; to keep that, give --every or --cron as well", record.Name)
		}
		c.tellEdited(record, change)
	}
	if string(before[0].Name) != pattern {
		c.note("edited %s", phrase.Count(len(edited), "job"))
	}
	return nil
}

func (c *Console) tellEdited(record *queue.Record, change Change) {
	switch name := string(record.Name); {
	case change.reschedules(record.Spec.When) && record.State == queue.Ready:
		c.note("%q is due now", name)
	case record.State == queue.Running:
		c.note("%q is running, and that attempt goes on unchanged", name)
	case record.State == queue.Skipped:
		c.note("%q stays skipped: %s", name, cell(string(record.Last.Reason)))
	case record.Finished():
		c.note("%q has finished; %s runs it again", name, c.suggest("retry", name))
	}
}
