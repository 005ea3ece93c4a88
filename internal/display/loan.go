package display

import (
	"cmp"
	"fmt"

	"github.com/taskq/taskq/internal/job"
)

// loan is all that the console would have written while a job has stdout and
// stderr to itself. Holding it back, rather than blocking, lets a service that
// the job talks to go on logging.
type loan struct {
	spools [2]spool
	spill  *spillFile
}

// Lend leaves stdout, stderr and the terminal to the job, until takeBack shows
// what has waited. It waits until no other job has them.
func (o *Output) Lend(j *job.Job) (takeBack func()) {
	c := o.console
	c.lending.Lock()
	if c.terminal[stderr] && len(o.options.Jobs) > 1 {
		o.Note(o.names.title(j) + " has the terminal")
	}
	o.echo.lend(true)
	c.Lock()
	defer c.Unlock()
	c.eraseFrame()
	for s, terminal := range c.terminal {
		if terminal {
			c.endLine(stream(s))
		}
	}
	c.loan = &loan{spill: &o.spill}
	return func() {
		defer c.lending.Unlock()
		o.echo.lend(false)
		c.Lock()
		defer c.Unlock()
		if err := c.endLoan(); err != nil {
			o.fail(err)
		}
		c.drawFrame()
	}
}

// holdForLoan shows the text at once if there is no room for it to wait in.
func (c *console) holdForLoan(s stream, text []byte) {
	if c.shared { // One spool keeps the order of the two.
		s = stdout
	}
	if waiting := c.loan; waiting.spools[s].add(text, waiting.spill) != nil {
		_ = c.endLoan() // The disk has failed once already.
		c.loan = waiting
	}
}

func (c *console) endLoan() (err error) {
	waiting := c.loan
	c.loan = nil
	for s := range waiting.spools {
		err = cmp.Or(err, waiting.spools[s].drain(waiting.spill, func(text []byte) { c.write(stream(s), text) }, nil))
	}
	if err != nil {
		return fmt.Errorf("cannot read back the output that waited for the terminal: %w", err)
	}
	return nil
}

func isInteractive(j *job.Job) bool { return j.Interactive }
