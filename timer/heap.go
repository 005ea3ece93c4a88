package timer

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
	if order := h[i].due.Compare(h[j].due); order != 0 {
		return order < 0
	}
	return h[i].sequence < h[j].sequence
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
