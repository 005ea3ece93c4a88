// Package timer holds any number of items, ordered by due time, on one timer.
// It knows nothing of what the items are.
//
// A due time that has a monotonic reading, as time.Now().Add(d) does, is a
// span of time and ignores changes to the wall clock. One that has none, as
// from time.Date or Round(0), is a point on the wall clock: it follows a clock
// change or a suspend within a second.
package timer

import (
	"cmp"
	"container/heap"
	"sync"
	"time"
)

// wallCheck bounds a sleep that waits for the wall clock, since no portable
// call reports that the clock was changed.
const wallCheck = time.Second

// Queue fires items when they are due, and never before. Add and Remove
// take O(log n) time, and may be called from any goroutine and from fire.
type Queue[T any] struct {
	fire func(due []T)
	now  func() time.Time

	// firing keeps calls of fire in order. It is taken before mu.
	firing sync.Mutex

	mu sync.Mutex
	// The two clocks can drift apart, so their times have no common order.
	monotonic, wall itemHeap[T]
	timer           *time.Timer // nil until first needed
	sequence        uint64
	stopped         bool
}

// Item is a handle on a value in a Queue.
type Item[T any] struct {
	value    T
	due      time.Time
	sequence uint64
	heap     *itemHeap[T] // nil once fired or removed
	index    int
}

// New returns a running queue. Each call of fire gets all that is due, the
// earliest first and ties in the order they were added. Calls never overlap.
func New[T any](fire func(due []T)) *Queue[T] {
	return &Queue[T]{fire: fire, now: time.Now}
}

// Add schedules value for the time due.
func (q *Queue[T]) Add(due time.Time, value T) *Item[T] {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.sequence++
	item := &Item[T]{value: value, due: due, sequence: q.sequence, heap: &q.monotonic}
	if due == due.Round(0) { //nolint:staticcheck // only == sees the monotonic reading
		item.heap = &q.wall
	}
	heap.Push(item.heap, item)
	if item.index == 0 {
		q.arm()
	}
	return item
}

// Remove takes item out, unless it has fired or is about to.
func (q *Queue[T]) Remove(item *Item[T]) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if item.heap != nil {
		heap.Remove(item.heap, item.index) // The timer stays set: waking for nothing is harmless.
	}
}

// Stop ends the queue. Once it returns, fire is not running and is never
// called again, so fire itself must not call Stop.
func (q *Queue[T]) Stop() {
	q.firing.Lock()
	defer q.firing.Unlock()
	q.mu.Lock()
	defer q.mu.Unlock()
	q.stopped = true
	if q.timer != nil {
		q.timer.Stop()
	}
}

// earliest returns the item that is due first as seen from now, or nil.
func (q *Queue[T]) earliest(now time.Time) *Item[T] {
	span, point := q.monotonic.first(), q.wall.first()
	if span == nil {
		return point
	}
	if point != nil && point.due.Sub(now) < span.due.Sub(now) {
		return point
	}
	return span
}

func (q *Queue[T]) arm() {
	now := q.now()
	next := q.earliest(now)
	if next == nil || q.stopped {
		return
	}
	sleep := next.due.Sub(now)
	if len(q.wall) > 0 {
		sleep = min(sleep, wallCheck)
	}
	if q.timer == nil {
		q.timer = time.AfterFunc(sleep, q.wake)
	} else {
		q.timer.Reset(sleep)
	}
}

func (q *Queue[T]) wake() {
	q.firing.Lock()
	defer q.firing.Unlock()
	if due := q.takeDue(); len(due) > 0 {
		q.fire(due)
	}
}

func (q *Queue[T]) takeDue() (due []T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.stopped {
		return nil
	}
	now := q.now()
	for next := q.earliest(now); next != nil && !next.due.After(now); next = q.earliest(now) {
		heap.Pop(next.heap)
		due = append(due, next.value)
	}
	q.arm()
	return due
}

// itemHeap is a container/heap whose items know their own place in it.
type itemHeap[T any] []*Item[T]

func (h itemHeap[T]) first() *Item[T] {
	if len(h) == 0 {
		return nil
	}
	return h[0]
}

func (h itemHeap[T]) Len() int { return len(h) }

func (h itemHeap[T]) Less(i, j int) bool {
	return cmp.Or(h[i].due.Compare(h[j].due), cmp.Compare(h[i].sequence, h[j].sequence)) < 0
}

func (h itemHeap[T]) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *itemHeap[T]) Push(x any) {
	item := x.(*Item[T])
	item.index = len(*h)
	*h = append(*h, item)
}

func (h *itemHeap[T]) Pop() any {
	last := len(*h) - 1
	item := (*h)[last]
	(*h)[last], item.heap = nil, nil
	*h = (*h)[:last]
	return item
}
