package console

import (
	"strings"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/queue"
)

func TestWhatMakesAPoolUnhealthy(t *testing.T) {
	now, alive := time.Now(), []queue.Worker{{Name: "w"}}
	const noWorker, overdue = "work is due, and no worker is alive", "a tick is overdue"
	for name, c := range map[string]struct {
		summary queue.Summary
		workers []queue.Worker
		want    string
	}{
		"nothing due":            {queue.Summary{NextDue: now.Add(time.Second)}, nil, ""},
		"a tick just due":        {queue.Summary{NextDue: now}, nil, noWorker},
		"a job of a dead worker": {queue.Summary{Counts: map[queue.State]int{queue.Running: 1}}, nil, noWorker},
		"a backlog":              {queue.Summary{Counts: map[queue.State]int{queue.Ready: 9}}, alive, ""},
		"damaged records": {
			queue.Summary{Counts: map[queue.State]int{queue.Damaged: 2}}, alive,
			"damaged records keep 2 jobs from running",
		},
		"a stuck worker": {queue.Summary{NextDue: now.Add(-time.Hour), Overdue: 1}, alive, overdue},
		"a paused pool":  {queue.Summary{NextDue: now.Add(-time.Hour), Overdue: 1, Paused: true}, nil, ""},
	} {
		s := statusOf("default", &c.summary, c.workers, now)
		if got := strings.Join(s.Problems, "; "); got != c.want || s.Healthy != (c.want == "") {
			t.Errorf("%s: got %q, and healthy is %t", name, got, s.Healthy)
		}
	}
}

func TestOnlyTheLastDaysFailuresAreRecent(t *testing.T) {
	now := time.Now()
	s := statusOf("default", &queue.Summary{Failures: []queue.Failure{
		{Name: "new\x1b", Result: queue.Result{Ended: now.Add(-23 * time.Hour)}},
		{Name: "old", Result: queue.Result{Ended: now.Add(-25 * time.Hour)}},
	}}, nil, now)
	if text := s.text(); len(s.Failures) != 1 || !strings.Contains(text, `new\x1b`) {
		t.Errorf("got:\n%s", text)
	}
}
