package display

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/taskq/taskq/internal/display/console"
	"github.com/taskq/taskq/internal/display/spool"
	"github.com/taskq/taskq/internal/text/ci"
)

// block is a job's output, held back until its turn.
type block struct {
	output *Output
	author console.Author

	mu     sync.Mutex // taken before the console's lock
	spools [2]spool.Spool
	// verbatim is as in console.Author, for each stream.
	verbatim [2]bool
	// live is set when output goes straight through instead.
	live bool
	// early is set if that is because the disk has failed.
	early bool
}

func (o *Output) newBlock(author console.Author) *block {
	return &block{output: o, author: author, spools: [2]spool.Spool{o.store.New(), o.store.New()}}
}

func (b *block) empty() bool { return b.spools[stdout].Empty() && b.spools[stderr].Empty() }

// hold takes text unless the block is live.
func (b *block) hold(s console.Stream, verbatim bool, text []byte) (taken bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.live {
		return false
	}
	b.verbatim[s] = verbatim
	b.checkSaved(b.spools[s].Add(text))
	return true
}

// checkSaved shows output early, rather than lose it, if the disk has failed.
func (b *block) checkSaved(err error) {
	if err == nil {
		return
	}
	problem := fmt.Sprintf("cannot keep job output in %s: %v", os.TempDir(), cmp.Or(errors.Unwrap(err), err))
	const advice = "set TMPDIR to a directory with room"
	if o := b.output; o.options.Mode == Ordered || o.options.Mode == together {
		o.mixedUp(stdout, problem+"; the output is whole but out of order", advice)
	} else {
		o.WarnOnce(advice, problem+"; showing it live instead ("+advice+")")
	}
	b.early = true
	b.goLive()
}

// goLive needs the block's lock while its job runs.
func (b *block) goLive() {
	b.live = true
	b.print("")
}

func (b *block) print(heading string) {
	if heading == "" && b.empty() {
		return
	}
	c := b.output.console
	c.Lock()
	defer c.Unlock()
	c.Put(stderr, taskq, []byte(heading))
	b.put(stdout)
	b.put(stderr)
}

// put needs the console's lock.
func (b *block) put(s console.Stream) {
	by := console.Author{ID: b.author.ID, Verbatim: b.verbatim[s]}
	b.output.checkRead(b.output.console.PutSpool(s, by, &b.spools[s]))
}

// show writes the block of an attempt that has ended, under its end line.
func (b *block) show(event Event, stdoutIsData bool) {
	o, options := b.output, &b.output.options
	if options.Mode == Failed && !event.Status.IsFailure() {
		b.spools[stdout].Discard()
		b.spools[stderr].Discard()
	}
	// Markers would corrupt binary output, unless it goes into the log as stderr does.
	foldable := options.CI != ci.None && !b.live && (o.console.Shared || !stdoutIsData)
	if foldable && (!b.empty() || options.Mode == Group && !options.Quiet) {
		b.showFolded(event)
	} else {
		b.print(o.eventLine(event, !b.empty() && options.Jobfile && !options.Quiet))
	}
}

// showFolded writes the block as a CI system's fold, titled by its end line. The
// systems read the two streams apart, so stderr gets markers of its own.
func (b *block) showFolded(event Event) {
	o := b.output
	o.console.Lock()
	defer o.console.Unlock()
	fold := func(s console.Stream, suffix, intro string) {
		o.folds++
		before, after := o.options.CI.Markers(ci.Fold{
			Title: o.describe(event, o.palettes[s]) + suffix, Start: event.Start, End: event.End, Number: o.folds,
			Collapsed: !event.Status.IsFailure() || event.Retrying,
		})
		o.console.PutCommand(s, taskq, before+intro)
		b.put(s)
		o.console.PutCommand(s, taskq, after)
		o.console.EndLine(s)
	}
	fold(stdout, "", o.names.command(event.Value.Job))
	if !b.spools[stderr].Empty() {
		fold(stderr, ", stderr", "")
	}
}

// sequence is the state of the ordered mode: the oldest job that has not ended
// is live, and the others wait for it.
type sequence struct {
	output *Output
	// author is that of every job, so that no newline is added between two.
	author console.Author
	oldest int
	// turns holds the jobs from oldest on that have started or ended.
	turns  map[int]turn
	memory int // the sum of the turns'
}

type turn struct {
	block *block // nil if there is nothing to show
	ended bool
	// memory is how many bytes the block has taken since its job ended.
	memory int
}

// blockOf returns the block for a job's attempts, or nil if its turn is over,
// as it is for the later ticks of a repeat.
func (q *sequence) blockOf(id int) *block {
	t := q.turns[id]
	if id < q.oldest || t.ended {
		return nil
	}
	if t.block == nil {
		t.block = q.output.newBlock(q.author)
		t.block.live = id == q.oldest
		q.turns[id] = t
	}
	return t.block
}

// endTurn shows every block that was waiting only for this job.
func (q *sequence) endTurn(id int) {
	t := q.turns[id]
	if id < q.oldest || t.ended {
		return
	}
	q.turns[id] = q.park(t.block)
	for ; ; q.oldest++ {
		next := q.turns[q.oldest]
		if next.block != nil {
			next.block.mu.Lock()
			next.block.goLive()
			next.block.mu.Unlock()
		}
		if !next.ended {
			return
		}
		q.memory -= next.memory
		delete(q.turns, q.oldest)
	}
}

// park returns the turn of a job that has ended. Its block moves to disk if too many wait in memory.
func (q *sequence) park(b *block) turn {
	const mostMemory = 4 << 20
	if b == nil || b.empty() {
		return turn{ended: true}
	}
	size := b.spools[stdout].Memory() + b.spools[stderr].Memory()
	if q.memory+size > mostMemory {
		b.checkSaved(cmp.Or(b.spools[stdout].Evict(), b.spools[stderr].Evict()))
		size = 0
	}
	q.memory += size
	return turn{b, true, size}
}
