package tree

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// pattern is split where its first wildcard's part begins.
type pattern struct {
	text string
	// base is a plain path. If glob is empty, that is all there is.
	base, glob string
}

func parse(text string) pattern {
	clean := path.Clean(text)
	var plain []byte
	baseEnd, globStart := 0, 0
	for i := 0; i < len(clean); i++ {
		switch c := clean[i]; {
		case c == '\\' && i+1 < len(clean):
			i++
		case c == '/':
			baseEnd, globStart = len(plain)+1, i+1
		case strings.IndexByte("*?[{", c) >= 0:
			return pattern{text, path.Clean(string(plain[:baseEnd])), clean[globStart:]}
		}
		plain = append(plain, clean[i])
	}
	return pattern{text: text, base: string(plain)}
}

// below returns the part of a path that is under the base: "" for the base itself.
func (p pattern) below(file string) (rest string, isBelow bool) {
	switch {
	case file == p.base:
		return "", true
	case p.base == ".":
		return file, !path.IsAbs(file) && file != ".." && !strings.HasPrefix(file, "../")
	case p.base == "/":
		return strings.CutPrefix(file, "/")
	case len(file) > len(p.base) && file[len(p.base)] == '/' && strings.HasPrefix(file, p.base):
		return file[len(p.base)+1:], true
	}
	return "", false
}

// covers reports whether the pattern matches the path, or a directory above it.
func (p pattern) covers(file string) bool {
	rest, isBelow := p.below(file)
	if !isBelow || p.glob == "" {
		return isBelow
	}
	for ; rest != ""; rest = rest[:max(strings.LastIndexByte(rest, '/'), 0)] {
		if doublestar.MatchUnvalidated(p.glob, rest) {
			return true
		}
	}
	return false
}

// passesOver reports whether a walk from the base would leave out the path, as one in .git.
func (p pattern) passesOver(file string) bool {
	rest, _ := p.below(file)
	return slices.ContainsFunc(strings.Split(rest, "/"), isPassedOver)
}

// matchesAnywhere lets an exclusion such as **/*.tmp reach outside the set's
// directory. A .. on the way there is no name, which **/.* would match.
func (p pattern) matchesAnywhere(file string) bool {
	if _, isBelow := p.below(file); isBelow || p.base != "." || !strings.HasPrefix(p.glob, "**") {
		return false
	}
	return path.Base(file) != ".." && doublestar.MatchUnvalidated(p.glob, path.Join("/", file)[1:])
}

// leadsInto reports whether a match can lie in this directory under the base.
func (p pattern) leadsInto(dir string) bool {
	glob := p.glob
	for name := range strings.SplitSeq(dir, "/") {
		part, rest, hasMore := strings.Cut(glob, "/")
		switch {
		case strings.Contains(part, "**"), !doublestar.ValidatePattern(part): // Braces can hold a slash.
			return true
		case !hasMore || !doublestar.MatchUnvalidated(part, name):
			return false
		}
		glob = rest
	}
	return true
}
