package display

import "sync"

// mostHeldWarnings bounds what a long run can pile up behind a full-screen view.
const mostHeldWarnings = 100

// cover is a full-screen view that has the terminal, and shows the jobs itself.
type cover struct {
	mu sync.Mutex
	// show is nil while there is no view.
	show     func(note string)
	warnings []string
}

// Cover sends notes and warnings to show, and no word of the jobs anywhere, until
// uncover repeats the warnings. It takes Options.Covered.
func (o *Output) Cover(show func(note string)) (uncover func()) {
	c := &o.cover
	c.mu.Lock()
	defer c.mu.Unlock()
	c.show = show
	return func() {
		c.mu.Lock()
		warnings := c.warnings
		c.show, c.warnings = nil, nil
		c.mu.Unlock()
		for _, text := range warnings {
			o.Warn(text)
		}
	}
}

// takes reports whether a view has shown the text.
func (c *cover) takes(text string, isWarning bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.show == nil {
		return false
	}
	if isWarning && len(c.warnings) < mostHeldWarnings {
		c.warnings = append(c.warnings, text)
	}
	c.show(text)
	return true
}

// tailWriter keeps only the end of an attempt's output, for the summary.
type tailWriter struct{ *tail }

func (w tailWriter) Write(chunk []byte) (int, error) {
	w.add(stdout, chunk)
	return len(chunk), nil
}
