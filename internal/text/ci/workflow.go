package ci

import (
	"bytes"
	"slices"
	"strings"
	"sync"
)

// Workflow is what the workflow commands in a run's output have declared: the
// secrets to hide, and the tokens that resume commands. Its methods may be
// called from any goroutine.
type Workflow struct {
	Secrets

	mu     sync.Mutex
	tokens []string
}

// Sift learns from the commands among lines. It passes each line that declares
// a secret to mask, and the rest to text, in their order.
func (w *Workflow) Sift(lines []byte, text, mask func([]byte)) {
	start, end := 0, 0
	if mayHoldCommand(lines) {
		for line := range bytes.Lines(lines) {
			end += len(line)
			if w.learnTokens(line); !w.Learn(line) {
				continue
			}
			if before := lines[start : end-len(line)]; len(before) > 0 {
				text(before)
			}
			mask(line)
			start = end
		}
	}
	if start < len(lines) {
		text(lines[start:])
	}
}

func (w *Workflow) learnTokens(line []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, c := range commandsIn(line) {
		if token := strings.ToLower(c.data); c.name == stopCommands && !slices.Contains(w.tokens, token) {
			w.tokens = append(w.tokens, token)
		}
	}
}

// BeginsWithCommand reports a line that a prefix would disable. Any name of
// letters and hyphens counts, so that commands which GitHub adds work too.
func (w *Workflow) BeginsWithCommand(line []byte) bool {
	c, ok := leadingCommand(line)
	if !ok || strings.Trim(c.name, "abcdefghijklmnopqrstuvwxyz-") == "" {
		return ok
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Contains(w.tokens, c.name)
}
