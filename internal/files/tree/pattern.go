package tree

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/taskq/taskq/internal/text/hint"
)

// pattern is split before the first path element that has a wildcard.
type pattern struct {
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
			return pattern{path.Clean(string(plain[:baseEnd])), clean[globStart:]}
		}
		plain = append(plain, clean[i])
	}
	return pattern{base: string(plain)}
}

// Variable returns the name in a pattern $NAME or ${NAME}, which stands for no file, or "".
func Variable(pattern string) string {
	name, found := strings.CutPrefix(pattern, "$")
	if strings.HasPrefix(name, "{") && strings.HasSuffix(name, "}") {
		name = name[1 : len(name)-1]
	}
	const inNames = "_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	if !found || strings.Trim(name, inNames) != "" {
		return ""
	}
	return name
}

// Check returns what is wrong with a pattern, in words that follow its name.
func Check(pattern string) error {
	pattern = strings.TrimPrefix(pattern, "!")
	if pattern == "" || !doublestar.ValidatePattern(pattern) {
		return hint.Errorf(`give a path or a glob: close the bracket or brace, or write \ before a literal one`,
			"is not a valid glob")
	}
	if _, fits := writeOut(pattern); !fits {
		return hint.Errorf("give ., .. and each absolute path a pattern of its own",
			"has braces that stand for more than the limit of 64 KiB")
	}
	return nil
}

// Escape returns the pattern that matches just this text.
func Escape(text string) string {
	var escaped strings.Builder
	for i := range len(text) {
		if strings.IndexByte(`\*?[]{}!$`, text[i]) >= 0 {
			escaped.WriteByte('\\')
		}
		escaped.WriteByte(text[i])
	}
	return escaped.String()
}

// From returns the pattern that means from the current directory what this one does from dir.
func From(dir, pattern string) string {
	if excluded, isExclusion := strings.CutPrefix(pattern, "!"); isExclusion {
		return "!" + From(dir, excluded)
	} else if path.IsAbs(pattern) {
		return pattern
	}
	return path.Join(Escape(dir), pattern)
}

// Unescape returns a pattern as people would name it: if it has no wildcard, as its path.
func Unescape(pattern string) string {
	if p := parse(pattern); p.glob == "" {
		return p.base
	}
	return pattern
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

// skips reports whether a walk from the base would leave out the path, as one in .git.
func (p pattern) skips(file string) bool {
	rest, _ := p.below(file)
	return slices.ContainsFunc(strings.Split(rest, "/"), IsSkipped)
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
