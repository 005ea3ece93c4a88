package tree

import (
	"slices"
	"strings"
)

// exclusions finds the patterns that may match a path by the plain text at either of
// their ends, so that thousands of them cost little more than one.
type exclusions struct{ byHead, byTail index }

// index holds patterns by a text, and the lengths of those texts.
type index struct {
	patterns map[string][]pattern
	lengths  []int
}

func (x *index) add(text string, p pattern) {
	if x.patterns == nil {
		x.patterns = map[string][]pattern{}
	}
	if !slices.Contains(x.lengths, len(text)) {
		x.lengths = append(x.lengths, len(text))
	}
	x.patterns[text] = append(x.patterns[text], p)
}

func (e *exclusions) add(p pattern) {
	head, tail := p.head(), p.tail()
	if tail != "" && len(e.byTail.patterns[tail]) < len(e.byHead.patterns[head]) {
		e.byTail.add(tail, p)
	} else {
		e.byHead.add(head, p)
	}
}

func (e *exclusions) match(file string) bool {
	matches := func(p pattern) bool { return p.covers(file) || p.matchesAnywhere(file) }
	for _, n := range e.byHead.lengths {
		if n <= len(file) && slices.ContainsFunc(e.byHead.patterns[file[:n]], matches) {
			return true
		}
	}
	for _, n := range e.byTail.lengths {
		for end := len(file); end >= n; end = strings.LastIndexByte(file[:end], '/') {
			if slices.ContainsFunc(e.byTail.patterns[file[end-n:end]], matches) {
				return true
			}
		}
	}
	return false
}

// head begins every path that the pattern covers.
func (p pattern) head() string {
	if p.glob == "" && p.base != "." {
		return p.base
	}
	return asPrefix(p.base) + p.glob[:max(strings.IndexAny(p.glob, `*?[{\`), 0)]
}

// tail ends every path that the pattern covers, or a directory above it.
func (p pattern) tail() string {
	glob := strings.TrimSuffix(p.glob, "/**")
	return strings.TrimPrefix(glob[strings.LastIndexAny(glob, `*?]}\`)+1:], "/")
}
