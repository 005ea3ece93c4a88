package queue_test

import (
	"errors"
	"slices"
	"strings"

	"go.etcd.io/bbolt"

	"github.com/taskq/taskq/internal/dev/redistest"
	"github.com/taskq/taskq/internal/queue"
)

// wantNothingLeftOfRemovedJobs removes every job of the named pool, and looks behind the store's back.
func (p *pool) wantNothingLeftOfRemovedJobs(pool string) {
	jobs := must(p.Jobs(p.Context()))
	must(p.Remove(p.Context(), queue.NamesOf(jobs)))
	equal(p, "error", p.Release(p.Context(), jobs), nil)
	inUse, poolsOwn := p.bucketsInUse, []string{"counts", "failures", "workers"}
	if strings.Contains(p.address, "://") {
		inUse, poolsOwn = p.keysInUse, []string{"created", "failures", "format", "lanes", "leases", "links", "workers"}
	}
	left := slices.DeleteFunc(inUse(pool), func(name string) bool { return slices.Contains(poolsOwn, name) })
	equal(p, "left behind", strings.Join(left, " "), "")
}

func (p *pool) keysInUse(pool string) (names []string) {
	client, prefix := redistest.Client(p.T, p.address), "taskq:{"+pool+"}:"
	for _, key := range must(client.Keys(p.Context(), prefix+"*").Result()) {
		if key != prefix+"line" || must(client.XLen(p.Context(), key).Result()) > 0 {
			names = append(names, strings.TrimPrefix(key, prefix))
		}
	}
	return names
}

func (p *pool) bucketsInUse(pool string) (names []string) {
	db := must(bbolt.Open(p.address, 0o600, &bbolt.Options{ReadOnly: true}))
	err := db.View(func(tx *bbolt.Tx) error {
		return tx.ForEach(func(name []byte, bucket *bbolt.Bucket) error {
			if table, ours := strings.CutPrefix(string(name), pool+"/"); ours && bucket.Stats().KeyN > 0 {
				names = append(names, table)
			}
			return nil
		})
	})
	equal(p, "error", errors.Join(err, db.Close()), nil)
	return names
}
