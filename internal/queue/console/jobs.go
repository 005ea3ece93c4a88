package console

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/job/command"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/text/phrase"
	"github.com/taskq/taskq/runner"
)

// ListJobs prints the selected jobs in the order they were added.
func (c *Console) ListJobs(ctx context.Context, selection Selection, asJSON bool) error {
	wanted, err := c.forQueue(ctx, selection)
	if err != nil {
		return err
	}
	records, err := c.Queue.Select(ctx, wanted)
	if err != nil {
		return err
	}
	workers, err := c.liveWorkers(ctx)
	if err != nil {
		return err
	}
	rows, now := make([]jobRow, len(records)), c.Queue.Now()
	for i, record := range records {
		rows[i] = rowOf(record, now)
		rows[i].WorkerGone = workers.haveLost(record)
		rows[i].Lacks = workers.lack(record)
		if record.State == queue.Damaged {
			c.note("%s", c.damageNote(record))
		}
	}
	if c.Queue.IsPaused(ctx) {
		c.note("%s", c.poolPaused())
	}
	return printListing(c, asJSON, rows, "NAME STATE NEXT REPEAT LAST COMMAND", c.nothingSelected(selection))
}

// jobRow is a contract: it is what ls --json prints.
type jobRow struct {
	Name   string      `json:"name"`
	Cmd    string      `json:"cmd"`
	State  queue.State `json:"state"`
	Next   *time.Time  `json:"next"`
	Worker *string     `json:"worker"`
	// Status, Exit, Reason and Ended are of the last attempt that ended.
	Status  *string    `json:"status"`
	Exit    *int       `json:"exit"`
	Reason  *string    `json:"reason"`
	Added   time.Time  `json:"added"`
	Started *time.Time `json:"started"`
	Ended   *time.Time `json:"ended"`
	Every   string     `json:"every,omitempty"`
	Cron    string     `json:"cron,omitempty"`
	TZ      string     `json:"tz,omitempty"`
	Runs    int        `json:"runs,omitempty"`
	Skipped int        `json:"skipped,omitempty"`
	// Failed counts the failed runs in the job's history.
	Failed     int  `json:"failed"`
	WorkerGone bool `json:"worker_gone,omitempty"`
	// Lacks names a resource, if no live worker has all that the job uses.
	Lacks string `json:"lacks,omitempty"`
	settings
}

// settings are those of a job that are set, by their keys in a jobfile.
type settings struct {
	At           string  `json:"at,omitempty"`
	Delay        string  `json:"delay,omitempty"`
	Times        int     `json:"times,omitempty"`
	Timeout      string  `json:"timeout,omitempty"`
	Retries      retries `json:"retries,omitempty"`
	Backoff      string  `json:"backoff,omitempty"`
	AllowFailure bool    `json:"allow_failure,omitempty"`
	Rerun        *bool   `json:"rerun,omitempty"`
	Dir          string  `json:"dir,omitempty"`
	Shell        string  `json:"shell,omitempty"`
	// Env has only the names: a listing is no place for secrets.
	Env      []string       `json:"env,omitempty"`
	Keep     string         `json:"keep,omitempty"`
	Late     string         `json:"late,omitempty"`
	Needs    []string       `json:"needs,omitempty"`
	Priority int            `json:"priority,omitempty"`
	Uses     map[string]int `json:"uses,omitempty"`
	Slots    int            `json:"slots,omitempty"`
	command.Options
	// Grace hides that of Options, which would be in nanoseconds.
	Grace string `json:"grace,omitempty"`
}

// retries is a number, or the word that a jobfile has for no limit.
type retries int

func (r retries) MarshalJSON() ([]byte, error) {
	if r == job.Forever {
		return json.Marshal("forever")
	}
	return json.Marshal(int(r))
}

func settingsOf(spec *queue.Spec) settings {
	s := settings{
		At: spec.When.At, Delay: durationIfSet(spec.When.Delay), Times: spec.When.Times,
		Timeout:  durationIfSet(spec.Timeout),
		Priority: spec.Priority, Retries: retries(spec.Retries), AllowFailure: spec.AllowFailure, Dir: spec.Dir,
		Shell: spec.Shell, Keep: durationIfSet(spec.Keeps()), Options: spec.Options,
	}
	s.Uses, s.Slots = spec.Limits.Uses, spec.Limits.Slots
	s.Late = durationIfSet(spec.Late)
	if spec.Retries > 0 {
		s.Backoff = durationIfSet(spec.Backoff)
	}
	if spec.Grace != nil {
		s.Grace = phrase.Duration(*spec.Grace)
	}
	for _, need := range spec.Needs {
		s.Needs = append(s.Needs, string(need))
	}
	if spec.NoRerun {
		s.Rerun = new(false)
	}
	for _, pair := range spec.Env {
		name, _, _ := strings.Cut(pair, "=")
		s.Env = append(s.Env, name)
	}
	return s
}

func durationIfSet(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return phrase.Duration(d)
}

func rowOf(r *queue.Record, now time.Time) jobRow {
	latest := r.LatestAttempt()
	row := jobRow{
		Name: string(r.Name), Cmd: r.Spec.Cmd, State: r.State, Next: orNull(r.Next()), Worker: orNull(latest.Worker),
		Added: r.Added, Started: orNull(latest.Started), Every: durationIfSet(r.Spec.When.Every),
		Cron: r.Spec.When.Cron, TZ: r.Spec.When.TZ,
		Runs: r.Ticks.Fired, Skipped: r.Ticks.Skipped, Failed: r.FailedRuns(now), settings: settingsOf(&r.Spec),
	}
	if last := r.Last; last != nil {
		row.Status, row.Reason = orNull(string(last.Status)), orNull(string(last.Reason))
		row.Ended, row.Exit = &last.Ended, exitOf(last)
	}
	return row
}

func exitOf(result *queue.Result) *int {
	if result.Exit < 0 {
		return nil
	}
	return &result.Exit
}

func (r jobRow) cells() []string {
	state, remarks := string(r.State), []string(nil)
	if r.WorkerGone {
		state, remarks = string(Lost), append(remarks, workerIsGone(*r.Worker))
	}
	if r.Lacks != "" {
		remarks = append(remarks, "no live worker has enough "+r.Lacks)
	}
	if r.State == queue.Waiting {
		remarks = append(remarks, "needs "+phrase.Some(r.Needs))
	}
	// The one failure of a job that has failed goes without saying.
	failedForGood := queue.Result{Status: runner.Status(r.State)}.Failed()
	if r.Failed > 1 || (r.Failed == 1 && !failedForGood) {
		remarks = append(remarks, fmt.Sprintf("runs failed: %d", r.Failed))
	}
	if r.Skipped > 0 {
		remarks = append(remarks, fmt.Sprintf("ticks skipped: %d", r.Skipped))
	}
	last := *cmp.Or(r.Reason, r.Status, new(""))
	if len(remarks) > 0 {
		last = strings.TrimSpace(last + " (" + strings.Join(remarks, ", ") + ")")
	}
	return []string{r.Name, state, timeCell(r.Next), r.Every + r.Cron, last, (&job.Job{Cmd: r.Cmd}).Title()}
}
