package jobfile

import (
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/job/schedule"
	"github.com/taskq/taskq/internal/text/hint"
)

const (
	// mostValues bounds what aliases and matrices multiply: keys, list items,
	// variables and needs. Each costs a few bytes and a little time.
	mostValues = 5_000_000
	// bytesPerValue converts text into values: the size of a string's header.
	bytesPerValue = 16
)

// parser walks the node tree of one input. Decoding into Go values instead
// would take quadratic time and lose positions.
type parser struct {
	problems
	place
	root   *yaml.Node
	isJSON bool
	// aliased holds the nodes that an alias points to. It is filled on first use.
	aliased map[*yaml.Node]bool
	// schedules saves loading a zone or searching a calendar for each job.
	schedules map[schedule.Spec]error
	// globs holds the matches of each directory and pattern.
	globs map[[2]string][]string
	// longCommands holds those that have been compared with their source.
	longCommands map[*yaml.Node]bool
	// owners holds the keys of the mapping that is being flattened.
	owners map[string]owner
	// resources are those that jobs may use.
	resources   job.Resources
	anyResource bool
	// readSheet is that of the Defaults, and sheets holds the paths that it has read.
	readSheet func(path, column string) (*Sheet, error)
	sheets    []string
	// flagEnv holds the pairs that beat those of any env.
	flagEnv []string
	// isStream is set for JSON Lines, whose values are never expanded.
	isStream bool
	// values counts against mostValues, and failures the calls of failAt.
	values, failures int
	// aborted is set once a limit is passed. Nothing is read or reported after that.
	aborted bool
}

func newParser(name string, source *source, d Defaults) *parser {
	return &parser{
		problems: problems{name: name, source: source}, resources: d.Resources, anyResource: d.AnyResource,
		flagEnv: d.Env, readSheet: d.ReadSheet,
	}
}

// remember makes the map on first use, since a stream has a parser for each line.
func remember[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

func positionOf(n *yaml.Node) position { return position{n.Line, n.Column} }

func (p *parser) fail(n *yaml.Node, advice, format string, args ...any) {
	p.failAt(positionOf(n), advice, format, args...)
}

// report makes a problem of an error that has a hint. It does nothing with nil.
func (p *parser) report(n *yaml.Node, err error) {
	if err != nil {
		p.fail(n, hint.Of(err), "%.200v", err)
	}
}

// failAt counts each problem against the limit of values, as aliases can repeat one millions of times.
func (p *parser) failAt(at position, advice, format string, args ...any) {
	p.failures++
	if p.spend(at, mostValues/mostJobs/2) {
		p.add(problem{at: at, message: hint.Sprintf(format, args...), hint: advice})
	}
}

func (p *parser) abort(at position, advice, message string) {
	if !p.aborted {
		p.list = append(p.list, problem{at: at, message: message, hint: advice})
	}
	p.aborted = true
}

// spend counts values against the limit and reports whether to go on.
func (p *parser) spend(at position, values int) bool {
	p.values += values
	if p.values > mostValues {
		p.abort(at, "share less through aliases; to make many jobs wait for many, put one job between them",
			"aliases, matrices and needs expand to more than the limit of 5,000,000 values")
	}
	return !p.aborted
}

// resolve follows an alias, and refuses a tag, for which YAML would drop a word.
func (p *parser) resolve(n *yaml.Node) *yaml.Node {
	use := positionOf(n)
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if !p.spend(use, 1+len(n.Value)/bytesPerValue) || p.isJSON {
		return n
	}
	// A block mapping begins where its first key does, so the text there is the key's.
	if n.Kind == yaml.MappingNode && n.Style&(yaml.FlowStyle|yaml.TaggedStyle) == 0 {
		return n
	}
	if text := p.afterAnchor(n); strings.HasPrefix(text, "!") && !isStandardTag(n) {
		tag, _ := cutWhile(text, func(r rune) bool { return r > ' ' })
		p.fail(n, quoteHint, "YAML reads %.60q as a tag and drops it", tag)
	}
	return n
}

func isStandardTag(n *yaml.Node) bool {
	switch n.Tag {
	case "!!str", "!!int", "!!float", "!!bool", "!!null", "!!seq", "!!map", "!!merge":
		return n.Style&yaml.TaggedStyle != 0
	}
	return false
}

// afterAnchor returns the source from a node on, less its anchor.
func (p *parser) afterAnchor(n *yaml.Node) string {
	text := p.source.from(positionOf(n))
	if n.Anchor != "" && strings.HasPrefix(text, "&") {
		return strings.TrimLeft(text[1+len(n.Anchor):], " \t"+lineBreaks)
	}
	return text
}

func (p *parser) isAliased(n *yaml.Node) bool {
	if p.aliased == nil {
		p.aliased = map[*yaml.Node]bool{}
		p.noteAliases(p.root)
	}
	return p.aliased[n]
}

func (p *parser) noteAliases(n *yaml.Node) {
	if n.Alias != nil {
		p.aliased[n.Alias] = true
	}
	for _, child := range n.Content {
		p.noteAliases(child)
	}
}

// items returns the members of a list, or a single value as a list of one.
func (p *parser) items(n *yaml.Node) []*yaml.Node {
	if n.Kind != yaml.SequenceNode {
		return []*yaml.Node{n}
	}
	var items []*yaml.Node
	for _, item := range n.Content {
		items = append(items, p.resolve(item))
		if p.aborted {
			return nil
		}
	}
	return items
}

// isEmpty reports whether nothing at all was written for a value.
func isEmpty(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Style == 0 && n.Value == "" }

// isNull reports whether a value is spelled out as null, which leaves it unset.
func isNull(n *yaml.Node) bool { return n.Tag == "!!null" && n.Value != "" }
