package queue_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/dev/redistest"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/runner"
)

// redisWith starts a server that has the keys of a stored sample.
func redisWith(t *testing.T, file string) string {
	url := redistest.Start(t).URL()
	var dumps map[string][]byte
	if err := json.Unmarshal(must(os.ReadFile(file)), &dumps); err != nil {
		t.Fatal(err)
	}
	client := redistest.Client(t, url)
	for key, dump := range dumps {
		must(client.Restore(t.Context(), key, 0, string(dump)).Result())
	}
	return url
}

// onFormat1 is onBothStores for the pool that fill left in format 1.
func onFormat1(t *testing.T, test func(p *pool)) {
	t.Parallel()
	t.Run("file", func(t *testing.T) { test(open(t, fileWith(t, must(os.ReadFile(storedData+"format-1.db"))), "default")) })
	t.Run("redis", func(t *testing.T) { test(open(t, redisWith(t, storedData+"format-1.redis.json"), "default")) })
}

const filledCounts = "map[ok:1 paused:1 ready:1 running:1 scheduled:1]"

func TestReadingUpgradesNothing(t *testing.T) {
	onFormat1(t, func(p *pool) {
		p.setBack()
		equal(p, "error", p.CanRead(p.Context(), "history"), nil)
		equal(p, "history", p.history("done"), "1 ok")
		equal(p, "its output", p.outputOf("done", p.entries("done")[0]), "\xff")
		equal(p, "counts", fmt.Sprint(must(p.Summary(p.Context(), 0)).Counts), filledCounts)
		_, err := p.Pause(p.Context(), []string{"missing"})
		equal(p, "refused", errors.Is(err, queue.ErrRefused), true)
		equal(p, "stage", open(p.T, p.address, "default").Stage(), queue.Legacy)
	})
}

func TestAnUpgradeThatWasCutShortIsUsableAndGoesOn(t *testing.T) {
	onFormat1(t, func(p *pool) {
		p.setBack()
		_, err := queue.Queue{Store: &mortal{Store: p.Store}}.Pause(p.Context(), []string{"paused"})
		equal(p, "killed", err, errKilled)
		equal(p, "stage", p.Stage(), queue.Upgrading)
		equal(p, "counts meanwhile", fmt.Sprint(must(p.Summary(p.Context(), 0)).Counts), filledCounts)
		p.advance()
		equal(p, "stage after a worker's look", p.Stage(), queue.Current)
		equal(p, "counts from the index", fmt.Sprint(must(p.Tally(p.Context(), p.Now())).Counts), filledCounts)
		equal(p, "history", p.history("done"), "1 ok")
		equal(p, "the paused job", p.get("paused").State, queue.Paused)
		p.wantFilled()
	})
}

// Only in format 1 are these two steps.
func TestAChangeBetweenTakeAndClaimWins(t *testing.T) {
	onFormat1(t, func(p *pool) {
		must(p.Store.Beat(p.Context(), queue.Worker{Name: "elder", Lease: time.Hour}))
		must(p.Remove(p.Context(), []string{"ready"}))
		must(p.Add(p.Context(), []string{"edited", "delayed", "removed", "paused", "cancelled", "replaced"}, make([]queue.Spec, 6)))
		taken := p.take("w", 6)
		must(p.Edit(p.Context(), "edited", func(s *queue.Spec) (bool, error) { s.Cmd = "new"; return false, nil }))
		must(p.Edit(p.Context(), "delayed", func(s *queue.Spec) (bool, error) { s.When.Delay = time.Hour; return true, nil }))
		must(p.Remove(p.Context(), []string{"removed"}))
		must(p.Pause(p.Context(), []string{"paused"}))
		must(p.Cancel(p.Context(), []string{"cancelled"}))
		p.add("replaced", queue.Spec{Command: queue.Command{Cmd: "other"}})

		claimed := must(p.Claim(p.Context(), "w", taken))
		p.wantNames("claimed", claimed, "edited")
		equal(p, "its command", claimed[0].Spec.Cmd, "new")
		equal(p, "next in line", p.start("w").Spec.Cmd, "other")
	})
}

func TestAnOldWorkerKeepsThePoolInFormat1(t *testing.T) {
	onFormat1(t, func(p *pool) {
		old := queue.Worker{Name: "elder", Lease: time.Hour}
		must(p.Store.Beat(p.Context(), old))
		must(p.Remove(p.Context(), []string{"ready"}))
		p.add("plain", queue.Spec{Origin: queue.Origin{File: "/jobs.yaml"}})
		running := p.start("new")
		p.add("plain", queue.Spec{Retries: 1, When: queue.When{Cron: "0 3 1 1 *"}})
		equal(p, "the replaced run was due after its start", p.get("plain").Run.Due.After(running.Attempt.Started), false)
		replaced := p.finish(running, runner.Failed)
		equal(p, "the replacement's time", replaced.Next(), replaced.Ticks.First)

		_, errKeep := p.Add(p.Context(), []string{"first", "kept"}, []queue.Spec{{}, {Keep: time.Hour}})
		_, errEdit := p.Edit(p.Context(), "plain", func(s *queue.Spec) (bool, error) { s.Priority = 1; return false, nil })
		_, errPreview := p.PreviewAdd(p.Context(), []string{"after"}, []queue.Spec{needing("done")})
		for feature, err := range map[string]error{
			"needs": errPreview,
			"keep":  errKeep, "priority": errEdit, "history": p.CanRead(p.Context(), "history"), "pausing": p.PausePool(p.Context(), true),
		} {
			if !errors.Is(err, queue.ErrRefused) || !strings.HasPrefix(err.Error(), feature) || !strings.HasSuffix(err.Error(), ": elder") {
				p.Errorf("%s: got %v", feature, err)
			}
		}
		equal(p, "the first job of the refused add", p.get("first"), nil)
		equal(p, "stage", p.Stage(), queue.Legacy)

		old.Lease = 0
		must(p.Store.Beat(p.Context(), old))
		p.add("kept", queue.Spec{Keep: time.Hour})
		equal(p, "stage once it has gone", p.Stage(), queue.Current)
	})
}
