package display

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/runner"
)

func TestJobsThatNeverGetASlotAreNamed(t *testing.T) {
	for _, printed := range []string{"", "serving\n"} {
		synctest.Test(t, func(t *testing.T) {
			o, text := toFile(t, Options{
				Jobfile: true,
				Counts:  func() runner.Counts { return runner.Counts{Running: 1, Pending: 3} },
				Pending: func(int) []*job.Job { return []*job.Job{{Name: "web"}, {Name: "docs"}} },
			})
			o.Observe(Event{Kind: runner.Started, Value: job.Entry{Node: &job.Node{Job: &job.Job{Name: "api"}}}, Attempt: 1, Start: time.Now()})
			out, _ := o.Writers(0)
			for range 8 {
				_, _ = out.Write([]byte(printed))
				time.Sleep(7 * time.Second)
			}
			const want = "s); waiting for a slot: web, docs, 1 more (-j sets how many run at once)\n"
			if got := text(); strings.Count(got, want) != 1 {
				t.Errorf("want the notice once in:\n%s", got)
			}
		})
	}
}
