package console

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/text/phrase"
)

const (
	// recentFor is how long a failure is shown.
	recentFor = 24 * time.Hour
)

// status is a contract: it is what status --json prints.
type status struct {
	Pool     string   `json:"pool"`
	Healthy  bool     `json:"healthy"`
	Problems []string `json:"problems"`
	Paused   bool     `json:"paused"`
	// Jobs has every state.
	Jobs map[queue.State]int `json:"jobs"`
	// OldestWait is in seconds, and zero if no job is ready.
	OldestWait float64 `json:"oldest_wait"`
	Overdue    int     `json:"overdue"`
	// Late names up to queue.MostLate jobs.
	Late     []string     `json:"late"`
	Next     *time.Time   `json:"next"`
	Failures []failureRow `json:"failures"`
	Workers  []workerRow  `json:"workers"`
}

type failureRow struct {
	Name   string    `json:"name"`
	Run    int       `json:"run"`
	Status string    `json:"status"`
	Exit   *int      `json:"exit"`
	Reason string    `json:"reason"`
	Ended  time.Time `json:"ended"`
	Worker *string   `json:"worker"`
}

// readStatus costs the same however many jobs there are.
func readStatus(ctx context.Context, pool Connection) (status, error) {
	summary, err := pool.Summary(ctx, queue.OverdueAfter)
	if err != nil {
		return status{}, err
	}
	workers, err := pool.Workers(ctx)
	if err != nil {
		return status{}, err
	}
	return statusOf(pool.Pool, &summary, workers, pool.Now()), nil
}

func statusOf(pool string, summary *queue.Summary, workers []queue.Worker, now time.Time) status {
	s := status{
		Pool: pool, Problems: []string{}, Paused: summary.Paused, Jobs: map[queue.State]int{}, Overdue: summary.Overdue,
		Next: orNull(summary.NextDue.UTC()), Failures: []failureRow{}, Workers: workerRowsOf(workers),
	}
	for _, state := range queue.States() {
		s.Jobs[state] = summary.Counts[state]
	}
	if !summary.WaitingSince.IsZero() {
		s.OldestWait = max(0, now.Sub(summary.WaitingSince)).Round(time.Millisecond).Seconds()
	}
	for _, f := range summary.Failures {
		if now.Sub(f.Ended) < recentFor {
			s.Failures = append(s.Failures, failureRow{
				Name: string(f.Name), Run: f.Attempt.Run, Status: string(f.Status), Exit: exitOf(&f.Result),
				Reason: string(f.Reason), Ended: f.Ended, Worker: orNull(f.Attempt.Worker),
			})
		}
	}
	// Nothing is meant to start in a paused pool, so nothing is late there.
	workIsDue := s.Jobs[queue.Ready]+s.Jobs[queue.Running] > 0 || (s.Next != nil && !s.Next.After(now))
	if workIsDue && len(workers) == 0 && !s.Paused {
		s.Problems = append(s.Problems, "work is due, and no worker is alive")
	}
	if s.Overdue > 0 && !s.Paused {
		s.Problems = append(s.Problems, "a tick is overdue")
	}
	if s.Late = append([]string{}, summary.Late...); len(s.Late) > 0 && !s.Paused {
		s.Problems = append(s.Problems, "late: "+phrase.Some(s.Late))
	}
	if damaged := s.Jobs[queue.Damaged]; damaged > 0 && !s.Paused {
		s.Problems = append(s.Problems, "damaged records keep "+phrase.Count(damaged, "job")+" from running")
	}
	s.Healthy = len(s.Problems) == 0
	return s
}

// StatusFormat is a way to print a pool's status.
type StatusFormat int

// The formats.
const (
	StatusText StatusFormat = iota
	StatusJSON
	StatusPrometheus
)

// Status prints the state of the pool, and reports whether it is healthy.
func (c *Console) Status(ctx context.Context, format StatusFormat) (healthy bool, err error) {
	s, err := readStatus(ctx, c.Queue)
	switch {
	case err != nil:
		return false, err
	case format == StatusJSON:
		err = c.printJSON(s)
	case format == StatusPrometheus:
		_, err = io.WriteString(c.Stdout, s.metrics())
	default:
		_, err = io.WriteString(c.Stdout, s.text())
		if s.Jobs[queue.Damaged] > 0 {
			c.note("%s names the damaged jobs", c.suggestFlag("ls", "--state=damaged"))
		}
	}
	return s.Healthy, err
}

func (s *status) text() string {
	var text strings.Builder
	section := func(label string, lines ...string) {
		if len(lines) == 0 {
			lines = []string{"none"}
		}
		for _, line := range lines {
			fmt.Fprintf(&text, "%-13s%s\n", label, cell(cmp.Or(line, "none")))
			label = ""
		}
	}
	section("pool", s.Pool+" is "+poolState(s.Paused, s.Healthy))
	for _, problem := range s.Problems {
		section("problem", problem)
	}
	var counts, failures, workers []string
	for _, state := range queue.States() {
		if n := s.Jobs[state]; n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", state))
		}
	}
	section("jobs", strings.Join(counts, ", "))
	section("oldest wait", s.waitText())
	section("overdue", s.overdueText())
	for _, f := range s.Failures {
		failures = append(failures, fmt.Sprintf("%s  %s, run %d: %s", timeCell(&f.Ended), f.Name, f.Run, f.Reason))
	}
	section("failures", failures...)
	for _, w := range s.Workers {
		slots := ""
		if w.Slots > 0 {
			slots = fmt.Sprint(" of ", w.Slots)
		}
		workers = append(workers, fmt.Sprintf("%s, running %d%s", w.Name, w.Running, slots))
	}
	section("workers", workers...)
	return text.String()
}

func (s *status) waitText() string {
	if s.Jobs[queue.Ready] == 0 {
		return ""
	}
	return roundedDuration(time.Duration(s.OldestWait * float64(time.Second)))
}

func (s *status) overdueText() string {
	switch s.Overdue {
	case 0:
		return ""
	case queue.MostOverdue:
		return "at least " + phrase.Count(s.Overdue, "job") + ", the first since " + timeCell(s.Next)
	}
	return phrase.Count(s.Overdue, "job") + ", the first since " + timeCell(s.Next)
}
