package jobfile

import (
	"strconv"
	"strings"

	"github.com/taskq/taskq/internal/job"
)

// order reads the top-level key of that name.
func (p *parser) order(e entry) job.Order {
	if isNull(e.value) {
		return ""
	}
	word, ok := p.word(e)
	order := job.Order(word)
	if ok && order != job.FirstInFirstOut && order != job.LongestFirst {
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
