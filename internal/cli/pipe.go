package cli

import (
	"errors"
	"os"
	"strings"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/input"
	"github.com/taskq/taskq/internal/input/each"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/run"
	"github.com/taskq/taskq/internal/text/hint"
)

const piping = "Blocks"

// pipeFlags begin with --pipe, which the others need.
func pipeFlags() []flag {
	return []flag{
		{Long: "pipe", Group: piping, Usage: "cut the input into blocks of whole records, and give each job one on its stdin"},
		{Long: "block", Placeholder: "SIZE", Group: piping, Usage: "make blocks of about SIZE; -n N makes them of N records", Default: "1M"},
		{Long: "block-timeout", Placeholder: "DURATION", Group: piping, Usage: "end a block that has not filled in DURATION; 0 is never", Default: "1s, or 0 with -n"},
		{Long: "record-lines", Placeholder: "N", Group: piping, Usage: "a record is N lines, as in FASTQ"},
		{Long: "record-start", Placeholder: "TEXT", Group: piping, Usage: "a record begins at each line that starts with TEXT, as in FASTA"},
	}
}

// pipeFeature keeps the output of blocks in order. Its flags are those of each alone.
func pipeFeature() feature {
	return feature{apply: func(c *invocation, config *run.Config) error {
		if _, canPipe := c.command.findFlag("pipe"); canPipe && c.isOn("pipe") && config.Output.Mode == "" {
			config.Output.Mode = display.Ordered
		}
		return nil
	}}
}

// pipe returns nil without --pipe.
func (c *invocation) pipe() *each.Pipe {
	if !c.isOn("pipe") {
		for _, f := range pipeFlags()[1:] {
			if c.given(f.Long) {
				c.fail(hint.Errorf("add --pipe, which gives each job a block of the input on its stdin", "--%s needs --pipe", f.Long))
			}
		}
		return nil
	}
	for _, name := range []string{"only", "skip", "shard", "timings", "order"} {
		if c.given(name) && (name != "order" || c.choice(name) != string(job.FirstInFirstOut)) {
			c.fail(hint.Errorf("filter or split the input before it reaches taskq", "--%s cannot be used with --pipe, since it would hold every block at once", name))
		}
	}
	if c.isOn("ui") {
		c.fail(hint.Errorf("drop --ui; a terminal gets a progress bar anyway", "--ui cannot be used with --pipe, whose output is data for stdout"))
	}
	pipe := &each.Pipe{BlockTimeout: c.duration("block-timeout"), RecordLines: valueOr(c.count("record-lines"), 0), RecordStart: c.text("record-start")}
	if c.given("record-lines") && pipe.RecordLines == 0 {
		c.reject("record-lines", "for example --record-lines 4", errors.New("a record has at least one line"))
	}
	if c.given("record-start") && (pipe.RecordStart == "" || strings.Contains(pipe.RecordStart, "\n")) {
		c.reject("record-start", "for example --record-start '>'", errors.New("not the start of a line"))
	}
	pipe.BlockSize = valueOr(c.size("block", "for example --block 10M"), 0)
	return pipe
}

func inputOfPipe(source *each.Source) (*input.Input, error) {
	if source.ReadsStdin() && stdinIsTerminal() {
		return nil, hint.Errorf("pipe it in, or name a file with -a", "no input given")
	}
	jobs, preview, err := source.BlockJobs(os.Stdin)
	return &input.Input{Stream: jobs, Preview: preview}, err
}
