package display

// parkedMemory is how much output of ended jobs may wait in memory.
const parkedMemory = 4 << 20

// sequence is the state of the ordered mode: the oldest job that has not ended
// is live, and the others wait for it.
type sequence struct {
	oldest int
	// turns holds the jobs from oldest on that have started or ended.
	turns  map[int]turn
	parked int // bytes in memory
}

type turn struct {
	block  *block // nil if there is nothing to show
	ended  bool
	parked int
}

// orderedBlock returns the block for a job's attempts, or nil if its turn is
// over, as it is for the later ticks of a repeat.
func (o *Output) orderedBlock(id int) *block {
	q := &o.sequence
	t := q.turns[id]
	if id < q.oldest || t.ended {
		return nil
	}
	if t.block == nil {
		t.block = &block{author: allJobs, live: id == q.oldest}
		q.turns[id] = t
	}
	return t.block
}

// endTurn shows every block that was waiting only for this job.
func (o *Output) endTurn(id int) {
	q := &o.sequence
	t := q.turns[id]
	if id < q.oldest || t.ended {
		return
	}
	t.ended = true
	if t.block != nil && t.block.empty() {
		t.block = nil
	}
	if t.block != nil {
		t.parked = o.park(t.block)
	}
	q.turns[id] = t
	for ; ; q.oldest++ {
		next := q.turns[q.oldest]
		if next.block != nil {
			next.block.mu.Lock()
			o.goLive(next.block)
			next.block.mu.Unlock()
		}
		if !next.ended {
			return
		}
		q.parked -= next.parked
		delete(q.turns, q.oldest)
	}
}

// park returns how many bytes of an ended job's block stay in memory.
func (o *Output) park(b *block) int {
	size := cap(b.spools[stdout].memory) + cap(b.spools[stderr].memory)
	if o.sequence.parked+size <= parkedMemory {
		o.sequence.parked += size
		return size
	}
	for s := range b.spools {
		if err := b.spools[s].spill(&o.spill); err != nil {
			o.cannotSpill(err)
			o.goLive(b)
		}
		b.spools[s].memory = nil
	}
	return 0
}
