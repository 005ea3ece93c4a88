package display

import (
	"fmt"
	"os"
	"sync"

	"github.com/taskq/taskq/internal/text/ci"
	"github.com/taskq/taskq/internal/text/hint"
)

// block is a job's output, held back until its turn.
type block struct {
	mu     sync.Mutex // taken before the console's lock
	author authorID
	spools [2]spool
	// verbatim is as in author, for each stream.
	verbatim [2]bool
	// live is set when output goes straight through instead.
	live bool
}

func (b *block) empty() bool { return b.spools[stdout].empty() && b.spools[stderr].empty() }

// hold takes text unless the block is live.
func (o *Output) hold(b *block, s stream, by author, text []byte) (taken bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.live {
		return false
	}
	b.verbatim[s] = by.verbatim
	if err := b.spools[s].add(text, &o.spill); err != nil {
		o.cannotSpill(err)
		o.goLive(b)
	}
	return true
}

// goLive needs the block's lock.
func (o *Output) goLive(b *block) {
	b.live = true
	if b.empty() {
		return
	}
	o.console.Lock()
	defer o.console.Unlock()
	o.putSpool(b, stdout)
	o.putSpool(b, stderr)
	o.console.drawFrame()
}

// putSpool needs the console's lock.
func (o *Output) putSpool(b *block, s stream) {
	o.readBack(&b.spools[s], func(text []byte) { o.console.put(s, author{b.author, b.verbatim[s]}, text) }, o.console.shortcutTo(s))
}

func (o *Output) readBack(from *spool, emit func([]byte), direct shortcut) {
	if err := from.drain(&o.spill, emit, direct); err != nil {
		o.fail(fmt.Errorf("cannot read back a job's output: %w", err))
	}
}

// cannotSpill precedes output that is shown early rather than lost.
func (o *Output) cannotSpill(err error) {
	o.spillWarning.Do(func() {
		problem := fmt.Sprintf("cannot keep job output in %s: %v", os.TempDir(), unwrapPath(err))
		const advice = "set TMPDIR to a directory with room"
		if o.options.Mode == Ordered {
			o.fail(hint.Errorf(advice, "%s; the output is whole but out of order", problem))
		} else {
			o.Warn(problem + "; showing it live instead (" + advice + ")")
		}
	})
}

// showBlock writes the block of an attempt that has ended, under its end line.
func (o *Output) showBlock(c *capture, event Event) {
	b := c.block
	if o.options.Mode == Failed && !failure(event.Status) {
		b.spools[stdout].discard(&o.spill)
		b.spools[stderr].discard(&o.spill)
	}
	empty := b.empty()
	// Markers would corrupt binary output, unless it goes into the log as stderr does.
	foldable := !b.live && (o.console.shared || !c.writers[stdout].records.data)
	if o.options.CI != ci.None && foldable && (!empty || o.options.Mode == Group && !o.options.Quiet) {
		o.showFolded(b, event)
		return
	}
	heading := o.narrator.line(event, !empty && o.options.Jobfile && !o.options.Quiet)
	if empty && heading == "" {
		return
	}
	o.console.Lock()
	defer o.console.Unlock()
	o.console.put(stderr, taskq, []byte(heading))
	o.putSpool(b, stdout)
	o.putSpool(b, stderr)
	o.console.drawFrame()
}
