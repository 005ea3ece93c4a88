package jobfile

import (
	"strconv"
	"strings"
)

// Order says which of the ready jobs of one priority starts first.
type Order string

// The orders. The zero value means FirstInFirstOut.
const (
	FirstInFirstOut Order = "fifo"
	// LongestFirst goes by the longest remaining path, from past durations.
	LongestFirst Order = "longest"
)

// order reads the top-level key of that name.
func (p *parser) order(e entry) Order {
	if isNull(e.value) {
		return ""
	}
	word, ok := p.word(e)
	order := Order(word)
	if ok && order != FirstInFirstOut && order != LongestFirst {
		p.fail(e.value, "write order: longest, or order: fifo", "there is no order %.60q", word)
	}
	return order
}

const highestPriority = 100

func (p *parser) priority(e entry) int {
	text, ok := p.word(e)
	n, err := strconv.Atoi(strings.TrimSuffix(text, ".0"))
	if ok && (err != nil || n < -highestPriority || n > highestPriority) {
		p.fail(e.value, "the higher starts first, and a job without one has 0", "priority must be a whole number from -100 to 100, not %.60q", text)
	}
	return n
}
