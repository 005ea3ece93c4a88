package queue_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"go.etcd.io/bbolt"

	"github.com/taskq/taskq/internal/dev/redistest"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/console"
	"github.com/taskq/taskq/internal/queue/filestore"
	"github.com/taskq/taskq/internal/queue/redisstore"
)

type migratingStore interface {
	queue.Store
	queue.Migrator
}

// openAsItIs leaves out the migration.
func openAsItIs(t *testing.T, address string) (store migratingStore) {
	if strings.Contains(address, "://") {
		store = must(redisstore.Open(t.Context(), address, "default"))
	} else {
		store = must(filestore.Open(t.Context(), address, "default"))
	}
	t.Cleanup(func() { store.Close() })
	return store
}

// onFormat1 is onBothStores for the pool that fill left in format 1. It is not open yet.
func onFormat1(t *testing.T, test func(p *pool)) {
	t.Parallel()
	t.Run("file", func(t *testing.T) {
		test(&pool{T: t, address: fileWith(t, must(os.ReadFile(storedData+"format-1.db")))})
	})
	t.Run("redis", func(t *testing.T) { test(&pool{T: t, address: redisWith(t, storedData+"format-1.redis.json")}) })
}

// addFailuresInFormat1 stores jobs named from 1 on, each of which failed before the last.
func (p *pool) addFailuresInFormat1(count int) {
	records, now := map[string]string{}, time.Now()
	for i := 1; i <= count; i++ {
		ended := now.Add(-time.Duration(i) * time.Second).Format(time.RFC3339)
		records[strconv.Itoa(i)] = fmt.Sprintf(`{"name":"%d","revision":"r","added":%q,"spec":{"cmd":"false"},`+
			`"state":"failed","worker":"w","started":%[2]q,"last":{"status":"failed","exit":1,"ended":%[2]q}}`,
			i, ended)
	}
	if strings.Contains(p.address, "://") {
		batch := redistest.Client(p.T, p.address).Pipeline()
		for name, record := range records {
			batch.HSet(p.Context(), "taskq:{default}:job:"+name, "revision", "r", "record", record)
			batch.SAdd(p.Context(), "taskq:{default}:names", name)
		}
		must(batch.Exec(p.Context()))
		return
	}
	db := must(bbolt.Open(p.address, 0o600, nil))
	err := db.Update(func(tx *bbolt.Tx) (err error) {
		for name, record := range records {
			err = errors.Join(err, tx.Bucket([]byte("default/jobs")).Put([]byte(name), []byte(record)))
		}
		return err
	})
	equal(p, "error", errors.Join(err, db.Close()), nil)
}

// wantMigrated checks what addFailuresInFormat1 has stored, and then the sample.
func (p *pool) wantMigrated(failures int) {
	p = open(p.T, p.address, "default")
	equal(p, "outdated", openAsItIs(p.T, p.address).Outdated(), false)
	equal(p, "counts", p.counts(), fmt.Sprintf("map[failed:%d ok:1 paused:1 ready:1 running:1 scheduled:1]", failures))
	latest := must(p.Summary(p.Context(), 0)).Failures
	equal(p, "failures listed", len(latest), min(failures, queue.RecentFailures))
	for i, failure := range latest {
		equal(p, "a failure's name", string(failure.Name), strconv.Itoa(i+1))
	}
	equal(p, "the first history", p.history("1"), "1 failed")
	equal(p, "the last history", p.history(strconv.Itoa(failures)), "1 failed")
	must(p.Remove(p.Context(), countdown(failures)))
	p.wantFilled()
}

// killedAfter is the store of a process that gets KILL after so many writes.
type killedAfter struct {
	migratingStore
	writes int
}

func (s *killedAfter) count() {
	if s.writes--; s.writes == 0 {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		time.Sleep(time.Minute)
	}
}

func (s *killedAfter) BeginMigration(ctx context.Context) ([]string, error) {
	defer s.count()
	return s.migratingStore.BeginMigration(ctx)
}

func (s *killedAfter) Commit(ctx context.Context, changes ...queue.Change) error {
	defer s.count()
	return s.migratingStore.Commit(ctx, changes...)
}

func TestAMigrationThatIsKilledAfterEachStepLosesNothing(t *testing.T) {
	if address := os.Getenv("TASKQ_TEST_MIGRATE"); address != "" {
		store := &killedAfter{openAsItIs(t, address), must(strconv.Atoi(os.Getenv("TASKQ_TEST_WRITES")))}
		t.Fatal("not killed: ", queue.Queue{Store: store}.Migrate(t.Context(), store))
	}
	onFormat1(t, func(p *pool) {
		p.addFailuresInFormat1(500)
		// It begins, then rewrites 500 records, then the other 5.
		for _, writes := range []string{"1", "2", "2"} {
			child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
			child.Env = append(os.Environ(), "TASKQ_TEST_MIGRATE="+p.address, "TASKQ_TEST_WRITES="+writes)
			output, err := child.CombinedOutput()
			equal(p, "its end", fmt.Sprint(err, string(output)), "signal: killed")
			equal(p, "outdated", openAsItIs(p.T, p.address).Outdated(), true)
		}
		p.wantMigrated(500)
	})
}

func TestSeveralProcessesMayMigrateAtOnce(t *testing.T) {
	onFormat1(t, func(p *pool) {
		p.addFailuresInFormat1(30)
		var migrating sync.WaitGroup
		for _, store := range []migratingStore{openAsItIs(p.T, p.address), openAsItIs(p.T, p.address)} {
			migrating.Go(func() {
				if err := (queue.Queue{Store: store}).Migrate(p.Context(), store); err != nil {
					p.Error(err)
				}
			})
		}
		migrating.Wait()
		p.wantMigrated(30)
	})
}

func TestAMigratedJobsLastResultBeginsItsHistory(t *testing.T) {
	onFormat1(t, func(p *pool) {
		store := openAsItIs(p.T, p.address)
		_, err := store.Awaited(p.Context())
		equal(p, "unusable before", errors.Is(err, queue.ErrUnusable), true)
		p.Store = store
		p.setBack() // The sample's run is older than any keep.
		equal(p, "error", p.Migrate(p.Context(), store), nil)
		equal(p, "history", p.history("done"), "1 ok")
		equal(p, "its output", p.outputOf("done", p.entries("done")[0]), "\xff")
	})
}

func TestAnOlderWorkerKeepsThePoolFromBeingMigrated(t *testing.T) {
	onFormat1(t, func(p *pool) {
		pool, setLeaseEnd := "other", func(micros int64) { // A file has one format for all its pools.
			p.overwriteRow("default/workers", "w",
				string(binary.BigEndian.AppendUint64(nil, uint64(micros)))+`{"name":"w"}`)
		}
		if strings.Contains(p.address, "://") {
			pool, setLeaseEnd = "default", func(micros int64) {
				lease := redis.Z{Score: float64(micros), Member: "w"}
				must(redistest.Client(p.T, p.address).ZAdd(p.Context(), "taskq:{default}:leases", lease).Result())
			}
		}
		setLeaseEnd(time.Now().Add(time.Hour).UnixMicro())
		_, err := console.Open(p.Context(), p.address, pool)
		equal(p, "refused",
			errors.Is(err, queue.ErrUnusable) && strings.Contains(err.Error(), "are alive on it: w"), true)
		_, err = openAsItIs(p.T, p.address).Awaited(p.Context())
		equal(p, "still in format 1", strings.HasSuffix(fmt.Sprint(err), "format 1"), true)
		setLeaseEnd(1)
		open(p.T, p.address, pool)
		open(p.T, p.address, "default").wantFilled()
	})
}

func TestADamagedRecordOfFormat1IsMigratedAsSuch(t *testing.T) {
	onFormat1(t, func(p *pool) {
		p.overwrite("ready", "{")
		p.overwrite("scheduled", "{")
		p = open(p.T, p.address, "default")
		equal(p, "counts", p.counts(), "map[damaged:2 ok:1 paused:1 running:1]")
		equal(p, "awaited", must(p.Awaited(p.Context())), 1)
		must(p.Reclaim(p.Context()))
		must(p.Remove(p.Context(), []string{"ready", "scheduled", "done", "running", "paused"}))
		pulse := must(p.Beat(p.Context(), queue.Worker{Name: "w", Lease: time.Hour}))
		equal(p, "anything is left", pulse.Waiting || !pulse.Next.IsZero(), false)
	})
}

// The release with format 2 raised a file's format first, and indexed each job as it rewrote it.
func TestAFileThatWasLeftHalfUpgradedOpensWhole(t *testing.T) {
	p := &pool{T: t, address: fileWith(t, must(os.ReadFile(storedData+"format-1.db")))}
	p.overwriteRow("taskq", "format", "2")
	p.overwriteRow("default/counts", "upgrading", string(binary.BigEndian.AppendUint64(nil, 1)))
	p.addFailuresInFormat1(3)
	p.wantMigrated(3)
}
