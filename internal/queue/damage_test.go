package queue_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"github.com/taskq/taskq/internal/dev/redistest"
	"github.com/taskq/taskq/internal/queue"
)

// overwrite replaces a job's record behind the store's back.
func (p *pool) overwrite(name, data string) {
	if strings.Contains(p.address, "://") {
		must(redistest.Client(p.T, p.address).HSet(p.Context(), "taskq:{default}:job:"+name, "record", data).Result())
		return
	}
	p.overwriteRow("default/jobs", name, data)
}

// overwriteRow changes a file store behind its back.
func (p *pool) overwriteRow(bucket, key, data string) {
	db := must(bbolt.Open(p.address, 0o600, nil))
	err := db.Update(func(tx *bbolt.Tx) error { return tx.Bucket([]byte(bucket)).Put([]byte(key), []byte(data)) })
	equal(p, "error", errors.Join(err, db.Close()), nil)
}

func TestADamagedRecordIsNamedAndTheOthersRun(t *testing.T) {
	onBothStores(t, func(p *pool) {
		p.setBack()
		must(p.Add(p.Context(), []string{"ready", "due", "sound"},
			[]queue.Spec{{}, {When: queue.When{Delay: time.Second}}, {}}))
		p.overwrite("ready", `{"format":3,"name":"ready","state":"running"}`)
		p.overwrite("due", "\xff")
		var notes []string
		ctx := queue.WithNotes(p.Context(), func(text string) { notes = append(notes, text) })
		p.take("w", 0)
		claimed, _, err := p.AndStart(ctx, "w", 9, func(q queue.Queue) error {
			_, _, err := q.Advance(ctx)
			return err
		})
		equal(p, "error", err, nil)
		p.wantNames("claimed", claimed, "sound")
		equal(p, "notes", len(notes), 2)
		equal(p, "the first names its job", strings.Contains(notes[0], `"due" is damaged`), true)
		equal(p, "awaited", must(p.Awaited(p.Context())), 1)
		equal(p, "counted", must(p.Summary(p.Context(), 0)).Counts[queue.Damaged], 2)
		_, err = p.Retry(p.Context(), []string{"due"})
		equal(p, "retry names it", err != nil && strings.Contains(err.Error(), `"due" is damaged`), true)

		must(p.Remove(p.Context(), []string{"ready", "due"}))
		p.wantNames("listed", must(p.Jobs(p.Context())), "sound")
	})
}
