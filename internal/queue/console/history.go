package console

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/text/phrase"
)

// History prints the runs of the named jobs, or of all, oldest first.
func (c *Console) History(ctx context.Context, names []string, asJSON bool) error {
	records, err := c.Queue.Select(ctx, queue.Selection{Names: names})
	if err != nil {
		return err
	}
	workers, err := c.liveWorkers(ctx)
	if err != nil {
		return err
	}
	rows := []historyRow{}
	for _, record := range records {
		if record.State == queue.Damaged {
			c.note("%s", c.damageNote(record))
		}
		entries, err := c.Queue.Entries(ctx, record)
		if err != nil {
			return err
		}
		for i := range entries {
			row := historyRowOf(string(record.Name), &entries[i])
			if row.Ended == nil && workers.haveLost(record) {
				row.Status, row.Reason = string(Lost), new(workerIsGone(record.Attempt.Worker))
			}
			rows = append(rows, row)
		}
	}
	slices.SortStableFunc(rows, func(a, b historyRow) int { return a.Due.Compare(b.Due) })
	return printListing(c, asJSON, rows, "NAME RUN DUE START DURATION WORKER ATTEMPTS STATUS REASON",
		"there are no runs to show")
}

// historyRow is a contract: it is what history --json prints.
type historyRow struct {
	Name string `json:"name"`
	// Run is null for a job that was skipped for its needs, and for a streak of Ticks,
	// which lasted from Due until Ended.
	Run     *int       `json:"run"`
	Ticks   int        `json:"ticks,omitempty"`
	Version int        `json:"version"`
	Due     time.Time  `json:"due"`
	Started *time.Time `json:"started"`
	Ended   *time.Time `json:"ended"`
	// Duration is in seconds, from the first attempt's start to the last one's end.
	Duration *float64 `json:"duration"`
	Worker   *string  `json:"worker"`
	Attempts int      `json:"attempts"`
	Status   string   `json:"status"`
	Exit     *int     `json:"exit"`
	Reason   *string  `json:"reason"`
	Replaced bool     `json:"replaced,omitempty"`
	// usage is the last attempt's. Usages has each attempt's, unless the run has ended with its first.
	usage
	Usages []attemptUsage `json:"usage,omitempty"`
}

// usage has CPU in seconds, and the peak of Memory in bytes.
type usage struct {
	CPU    float64 `json:"cpu,omitempty"`
	Memory int64   `json:"memory,omitempty"`
}

type attemptUsage struct {
	Attempt int `json:"attempt"`
	usage
}

func usageOf(u queue.Usage) usage { return usage{u.CPU.Seconds(), u.Memory} }

func historyRowOf(name string, e *queue.Entry) historyRow {
	row := historyRow{
		Name: name, Run: orNull(e.Attempt.Run), Ticks: e.Ticks, Version: e.Attempt.Version, Due: e.Due,
		Started: orNull(e.Started), Ended: orNull(e.Ended),
		Worker: orNull(e.Attempt.Worker), Attempts: e.Attempts, Status: string(e.Status), Exit: exitOf(&e.Result),
		Reason: orNull(string(e.Reason)), Replaced: e.Replaced, usage: usageOf(e.Usage),
	}
	for _, used := range e.Usages {
		row.Usages = append(row.Usages, attemptUsage{used.Attempt, usageOf(used.Usage)})
	}
	if row.Started != nil && row.Ended != nil {
		row.Duration = new(max(0, e.Ended.Sub(e.Started)).Seconds())
	}
	return row
}

func (r historyRow) cells() []string {
	var run, duration, worker, attempts, reason string
	if r.Run != nil {
		run, attempts = strconv.Itoa(*r.Run), strconv.Itoa(r.Attempts)
	}
	if r.Duration != nil {
		duration = roundedDuration(time.Duration(*r.Duration * float64(time.Second)))
	}
	set(&worker, r.Worker)
	set(&reason, r.Reason)
	switch {
	case r.Ticks > 1:
		reason += fmt.Sprintf(" (%d ticks, until %s)", r.Ticks, timeCell(r.Ended))
	case r.Replaced:
		reason = strings.TrimSpace(reason + " (the job was replaced meanwhile)")
	}
	return []string{r.Name, run, timeCell(&r.Due), timeCell(r.Started), duration, worker, attempts, r.Status, reason}
}

func roundedDuration(d time.Duration) string {
	if d >= time.Minute {
		return phrase.Duration(d.Round(time.Second))
	}
	return phrase.Duration(d.Round(time.Millisecond))
}
