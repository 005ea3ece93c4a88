package output

import (
	"bytes"
	"slices"
	"strings"
	"sync"
)

// secrets are the values that jobs have asked GitHub to mask.
type secrets struct {
	mu     sync.Mutex
	values []string
}

// sift passes the add-mask commands among lines to command, and the rest to text.
func (s *secrets) sift(lines []byte, text, command func([]byte)) {
	start, end := 0, 0
	if bytes.Contains(lines, []byte("::")) || bytes.Contains(lines, []byte("##[")) {
		for line := range bytes.Lines(lines) {
			end += len(line)
			if value, ok := maskedValue(line); ok {
				if before := lines[start : end-len(line)]; len(before) > 0 {
					text(before)
				}
				s.add(value)
				command(append(slices.Clip(bytes.TrimRight(line, "\n")), '\n'))
				start = end
			}
		}
	}
	if start < len(lines) {
		text(lines[start:])
	}
}

func maskedValue(line []byte) (string, bool) {
	line = bytes.TrimSpace(line)
	for _, form := range [...]string{"::add-mask::", "##[add-mask]"} {
		if len(line) >= len(form) && bytes.EqualFold(line[:len(form)], []byte(form)) {
			return strings.NewReplacer("%0D", "\r", "%0A", "\n", "%25", "%").Replace(string(line[len(form):])), true
		}
	}
	return "", false
}

// add masks each line of a value on its own, as GitHub does.
func (s *secrets) add(value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, line := range strings.FieldsFunc(value, func(r rune) bool { return r == '\r' || r == '\n' }) {
		if line = strings.TrimSpace(line); line != "" && !slices.Contains(s.values, line) {
			s.values = append(s.values, line)
		}
	}
}

// mask hides every byte that is part of a secret, even where two overlap.
func (s *secrets) mask(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.values) == 0 {
		return text
	}
	text = stripEscapes(text) // colour within a secret would hide it from us only
	hidden := make([]bool, len(text))
	for _, value := range s.values {
		for from := 0; ; from++ {
			at := strings.Index(text[from:], value)
			if at < 0 {
				break
			}
			from += at
			for i := range len(value) {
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

func (s *secrets) longest() (length int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range s.values {
		length = max(length, len(value))
	}
	return length
}
