package jobfile

import (
	"strings"

	"github.com/taskq/taskq/internal/job"
)

// IsForever reports whether a text is the word that stands for Forever.
func IsForever(text string) bool { return strings.EqualFold(strings.TrimSpace(text), "forever") }

func (p *parser) retries(e entry) int {
	if IsForever(e.value.Value) {
		return job.Forever
	}
	before := len(p.list)
	count := p.count(e, 0)
	if len(p.list) > before && e.value.Value != "" {
		p.list[before].hint += "; or write forever"
	}
	return count
}
