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
	mu      sync.Mutex
	secrets []string
	tokens  []string
}

// Sift learns from the commands among lines. It passes each line that declares
// a secret to mask, and the rest to text, in their order.
func (w *Workflow) Sift(lines []byte, text, mask func([]byte)) {
	start, end := 0, 0
	if mayHoldCommand(lines) {
		for line := range bytes.Lines(lines) {
			end += len(line)
			if !w.learn(line) {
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

func (w *Workflow) learn(line []byte) (declaresSecret bool) {
	for _, c := range commandsIn(line) {
		switch c.name {
		case addMask:
			declaresSecret = true
			for _, part := range strings.FieldsFunc(c.data, isLineEnd) { // GitHub hides each line on its own.
				w.remember(&w.secrets, strings.TrimSpace(part))
			}
		case stopCommands:
			w.remember(&w.tokens, strings.ToLower(c.data))
		}
	}
	return declaresSecret
}

func (w *Workflow) remember(list *[]string, value string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if value != "" && !slices.Contains(*list, value) {
		*list = append(*list, value)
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

// Mask hides every byte that is part of a secret, even where two overlap.
func (w *Workflow) Mask(text string) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.secrets) == 0 {
		return text
	}
	hidden := make([]bool, len(text))
	for _, secret := range w.secrets {
		for from := 0; ; from++ {
			at := strings.Index(text[from:], secret)
			if at < 0 {
				break
			}
			from += at
			for i := range len(secret) {
				hidden[from+i] = true
			}
		}
	}
	var masked strings.Builder
	for i := range len(text) {
		if !hidden[i] {
			masked.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			masked.WriteString("***")
		}
	}
	return masked.String()
}

// LongestSecret returns the length of the longest secret, or zero if there is none.
func (w *Workflow) LongestSecret() (length int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, secret := range w.secrets {
		length = max(length, len(secret))
	}
	return length
}
