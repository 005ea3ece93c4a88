package jobfile

import (
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/text/hint"
)

// patterns reads inputs or outputs. An empty list is not nil: it declares that there are none.
func (p *parser) patterns(e entry) []string {
	if isEmpty(e.value) {
		p.fail(e.key, "list some paths, or write [] for none; a pattern that starts with * or ! needs quotes", "%s has no value", e.name)
		return nil
	}
	patterns := []string{}
	for _, item := range p.items(e.value) {
		pattern, ok := p.word(entry{"a path", item, item})
		if ok && p.spend(positionOf(item), 1) {
			p.checkPattern(e.name, item, pattern)
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

func (p *parser) checkPattern(key string, item *yaml.Node, pattern string) {
	switch err := tree.Check(pattern); {
	case err != nil:
		p.fail(item, hint.Of(err), "%.60q %v", pattern, err)
	case strings.HasPrefix(pattern, "~/"):
		p.fail(item, "write the path in full", "~ is not expanded in %s", key)
	}
}
