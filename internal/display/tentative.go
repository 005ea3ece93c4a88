package display

// tentative holds the stdout of an attempt at a block that may be tried again.
// The blocks' output is one stream of data, which must not have a part twice.
type tentative struct {
	output *Output
	held   spool
}

// isTentative leaves out the mode that is for seeing failures, and the one that holds nothing.
func (o *Output) isTentative(started Event) bool {
	job, mode := started.Value, o.options.Mode
	return job.Stdin != nil && started.Attempt <= job.Retries && mode != Failed && mode != Raw
}

// Write keeps in memory what it cannot put on disk.
func (t *tentative) Write(chunk []byte) (int, error) {
	_ = t.held.add(chunk, &t.output.spill)
	return len(chunk), nil
}

// settle passes the output on, unless another attempt is to replace it.
func (t *tentative) settle(to *streamWriter, ended Event) {
	if ended.Retrying {
		t.held.discard(&t.output.spill)
		return
	}
	t.output.readBack(&t.held, func(text []byte) { _, _ = to.Write(text) }, nil)
}
