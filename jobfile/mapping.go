package jobfile

import (
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/taskq/taskq/internal/text/hint"
)

const smallMapping = 8

// entry is a key and its value, with aliases followed.
type entry struct {
	// name is the key in its standard spelling.
	name       string
	key, value *yaml.Node
}

// isUnset reports whether a job's key is null. A ~ is text, as it may be meant for a path.
func (e entry) isUnset() bool { return isNull(e.value) && e.value.Value != "~" && e.name != "cmd" }

func asTyped(key string) string { return key }

// keyName gives the standard spelling of a key of ours.
func keyName(key string) string {
	name := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key)), "-", "_")
	if name == "command" || name == "run" {
		return "cmd"
	}
	return name
}

// section returns the entries of a mapping, which may be left empty.
func (p *parser) section(e entry, standard func(string) string, advice string) []entry {
	if e.value.Kind == yaml.MappingNode {
		return p.entries(e.value, standard)
	}
	if !isEmpty(e.value) {
		p.fail(e.value, advice, "%s must be a mapping", e.name)
	}
	return nil
}

// entries returns a mapping's entries in file order, with merges in place.
// Keys are the same if standard gives them the same name.
func (p *parser) entries(n *yaml.Node, standard func(string) string) []entry {
	// Most mappings are small, and share one map. A large one costs more for each key.
	if keys := len(n.Content) / 2; keys > smallMapping || len(p.owners) > smallMapping || p.owners == nil {
		p.owners = make(map[string]owner, keys)
		p.spend(positionOf(n), 2*keys)
	}
	clear(p.owners)
	m := merger{parser: p, top: n, standard: standard}
	m.entries = make([]entry, 0, len(n.Content)/2)
	m.collect(n)
	if p.aborted {
		return nil
	}
	return m.entries
}

// merger flattens one mapping. Own keys beat merged ones, and earlier merges later ones.
type merger struct {
	*parser
	top      *yaml.Node
	standard func(string) string
	entries  []entry
	// merging is true for a mapping that is being merged, and false once it has been.
	merging map[*yaml.Node]bool
}

type owner struct{ mapping, key *yaml.Node }

func (m *merger) collect(n *yaml.Node) {
	own := make([]entry, 0, smallMapping)
	for i := 0; i < len(n.Content) && !m.aborted; i += 2 {
		key := m.resolve(n.Content[i])
		if key.Kind != yaml.ScalarNode {
			m.fail(key, quoteHint, "YAML reads this as a key that is a list or a mapping")
			continue
		}
		e := entry{m.standard(key.Value), key, n.Content[i+1]}
		switch first, taken := m.owners[e.name]; {
		case key.Tag == "!!merge":
			own = append(own, e)
		case !taken:
			m.owners[e.name] = owner{n, key}
			own = append(own, e)
		case first.mapping == n:
			m.fail(key, hint.Sprintf(`line %d has %.60q already: remove one, or start a new job with "- "`,
				first.key.Line, first.key.Value),
				"duplicate key %.60q", key.Value)
		}
	}
	for _, e := range own {
		e.value = m.resolve(e.value)
		if e.key.Tag == "!!merge" {
			m.merge(e)
		} else {
			m.entries = append(m.entries, e)
		}
	}
}

func (m *merger) merge(e entry) {
	if m.merging == nil {
		m.merging = map[*yaml.Node]bool{m.top: true}
	}
	for _, mapping := range m.items(e.value) {
		switch active, seen := m.merging[mapping]; {
		case mapping.Kind != yaml.MappingNode:
			m.fail(e.key, "write <<: *name or <<: [*one, *two], where each anchor is on a mapping",
				"only mappings can be merged")
		case active:
			m.fail(e.key, "merge another anchor", "this mapping is merged into itself")
		case !seen && m.spend(positionOf(e.key), len(mapping.Content)):
			m.merging[mapping] = true
			m.collect(mapping)
			m.merging[mapping] = false
		}
	}
}

func (p *parser) unknownKey(e entry, known []string, otherwise string) {
	if before, after, ok := strings.Cut(e.key.Value, ":"); ok {
		otherwise = hint.Sprintf("put a space after the colon: %.60s: %.60s", before, after)
	}
	// Aliases can repeat one mistake without ever filling the list.
	if p.failures < 10*mostProblems {
		otherwise = suggest(e.name, known, otherwise)
	}
	p.fail(e.key, otherwise, "unknown key %.60q", e.key.Value)
}
