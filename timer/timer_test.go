package timer

import (
	"maps"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

type firing struct {
	at     time.Duration
	values []string
}

// record returns a queue, and a function that lets time pass and returns what has fired.
func record() (*Queue[string], func(time.Duration) []firing) {
	var fired []firing
	start := time.Now()
	q := New(func(due []string) { fired = append(fired, firing{time.Since(start), due}) })
	return q, func(d time.Duration) []firing {
		time.Sleep(d)
		q.Stop()
		return fired
	}
}

func expect(t *testing.T, got []firing, want ...firing) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b firing) bool {
		return a.at == b.at &&
			slices.Equal(a.values, b.values)
	}) {
		t.Errorf("fired %v, want %v", got, want)
	}
}

func in(seconds time.Duration) time.Time { return time.Now().Add(seconds * time.Second) }

func TestTiesFireTogetherInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, after := record()
		q.Add(in(3), "last")
		for _, name := range []string{"c", "a", "b"} {
			q.Add(in(1), name)
		}
		expect(t, after(time.Minute), firing{time.Second, []string{"c", "a", "b"}},
			firing{3 * time.Second, []string{"last"}})
	})
}

func TestNewEarliestItemRearmsTheTimer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, after := record()
		q.Add(in(3600), "late")
		synctest.Wait()
		q.Add(time.Now().Add(time.Millisecond), "soon")
		expect(t, after(time.Minute), firing{time.Millisecond, []string{"soon"}})
	})
}

func TestRemovingAFiredItemLeavesTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, after := record()
		item := q.Add(in(1), "once")
		q.Add(in(3), "later")
		time.Sleep(2 * time.Second)
		q.Remove(item)
		expect(t, after(time.Minute), firing{time.Second, []string{"once"}}, firing{3 * time.Second, []string{"later"}})
	})
}

func TestWallClockJumpFiresOnceAndPromptly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var jump atomic.Int64
		q, after := record()
		q.now = func() time.Time { return time.Now().Round(0).Add(time.Duration(jump.Load())) }
		q.Add(in(3600).Round(0), "in an hour")
		time.Sleep(2500 * time.Millisecond)
		jump.Store(int64(2 * time.Hour))
		expect(t, after(3*time.Hour), firing{3 * time.Second, []string{"in an hour"}})
	})
}

func TestBothClocksShareOneOrder(t *testing.T) {
	fired := make(chan []string, 3)
	q := New(func(due []string) { fired <- due })
	defer q.Stop()
	q.firing.Lock() // until all three are in
	q.Add(in(-1), "third")
	q.Add(in(-2).Round(0), "second")
	q.Add(in(-3), "first")
	q.firing.Unlock()
	if got := <-fired; !slices.Equal(got, []string{"first", "second", "third"}) {
		t.Errorf("fired %v", got)
	}
}

func TestRandomChangesFireExactlyWhenDue(t *testing.T) {
	for seed := range uint64(50) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			got, want := map[int]time.Time{}, map[int]time.Time{}
			q := New(func(due []int) {
				for _, id := range due {
					got[id] = time.Now()
				}
			})
			var items []*Item[int]
			for range 300 {
				time.Sleep(time.Duration(random.IntN(20)) * time.Millisecond)
				synctest.Wait()
				due := time.Now().Add(time.Duration(1+random.IntN(2000)) * time.Millisecond)
				switch id := random.IntN(2*len(items) + 1); {
				case id >= len(items):
					want[len(items)] = due
					items = append(items, q.Add(due, len(items)))
				case want[id].After(time.Now()):
					q.Remove(items[id])
					delete(want, id)
				}
			}
			time.Sleep(time.Minute)
			q.Stop()
			if !maps.EqualFunc(got, want, time.Time.Equal) {
				t.Errorf("seed %d: fired %v, want %v", seed, got, want)
			}
		})
	}
}
