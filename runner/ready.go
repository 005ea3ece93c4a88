package runner

import (
	"cmp"
	"container/heap"
)

// readyQueue holds the pending tasks in the order in which they are to start.
// It is a plain fifo until some task has a priority, a rank or a resource.
type readyQueue[T any] struct {
	fifo fifo[T]

	ordered  bool
	turns    turns[T]
	sequence uint64 // of the latest turn
}

func (q *readyQueue[T]) push(e *entry[T]) {
	if !q.ordered {
		q.fifo.push(e)
		return
	}
	q.sequence++
	e.turn = &turn[T]{priority: e.Priority, rank: e.Rank, sequence: q.sequence, task: e}
	e.turn.moveTo(&q.turns)
}

// first returns the next task to start, or nil.
func (q *readyQueue[T]) first() *entry[T] {
	if len(q.turns) > 0 {
		return q.turns[0].task
	}
	return q.fifo.first()
}

func (q *readyQueue[T]) removeFirst() {
	if q.ordered {
		q.turns[0].moveTo(nil)
	} else {
		q.fifo.pop()
	}
}

// beginOrdering turns the fifo into a heap, and keeps its order.
func (q *readyQueue[T]) beginOrdering() {
	q.ordered = true
	for q.fifo.first() != nil {
		q.push(q.fifo.pop())
	}
}

// some returns the values of at most so many tasks from near the front.
func (q *readyQueue[T]) some(most int) (values []T) {
	for _, t := range q.turns[:min(max(most, 0), len(q.turns))] {
		values = append(values, t.task.Value)
	}
	for e := q.fifo.head; e != nil && len(values) < most; e = e.next {
		if e.state == pending {
			values = append(values, e.Value)
		}
	}
	return values
}

// fifo is a queue linked through its entries, so it never allocates.
type fifo[T any] struct{ head, tail *entry[T] }

// push leaves in its place a restarted task that is still linked.
func (f *fifo[T]) push(e *entry[T]) {
	if e.next != nil || f.head != nil && f.tail == e {
		return
	}
	if f.head == nil {
		f.head = e
	} else {
		f.tail.next = e
	}
	f.tail = e
}

// first returns the first pending task, or nil. It drops those before it, which
// ended while they waited and could not be unlinked then.
func (f *fifo[T]) first() *entry[T] {
	for f.head != nil && f.head.state != pending {
		f.pop()
	}
	return f.head
}

func (f *fifo[T]) pop() *entry[T] {
	e := f.head
	f.head, e.next = e.next, nil
	return e
}

// turn is a pending task's position in an ordered run. It is in the ready
// queue, or in the queue of a resource that the task waits for.
type turn[T any] struct {
	priority int
	rank     int64
	sequence uint64
	task     *entry[T]

	queue *turns[T] // nil once the task has started
	index int       // in queue

	claims []claim[T]
	// waitedFor is the resource that the task waits for, or last waited for.
	waitedFor *resource[T]
	waits     int
}

func (t *turn[T]) before(other *turn[T]) bool {
	return cmp.Or(
		cmp.Compare(other.priority, t.priority),
		cmp.Compare(other.rank, t.rank),
		cmp.Compare(t.sequence, other.sequence),
	) < 0
}

func (t *turn[T]) moveTo(queue *turns[T]) {
	if t.queue != nil {
		heap.Remove(t.queue, t.index)
	}
	t.queue = queue
	if queue != nil {
		heap.Push(queue, t)
	}
}

// turns is a heap with the first to start on top.
type turns[T any] []*turn[T]

func (h turns[T]) Len() int { return len(h) }

func (h turns[T]) Less(i, j int) bool { return h[i].before(h[j]) }

func (h turns[T]) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *turns[T]) Push(item any) {
	t := item.(*turn[T])
	t.index = len(*h)
	*h = append(*h, t)
}

func (h *turns[T]) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	(*h)[last] = nil
	*h = (*h)[:last]
	return t
}
