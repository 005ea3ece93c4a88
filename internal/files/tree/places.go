package tree

import (
	"path"
	"slices"
)

// Places are where a change to a set would show. Their paths are as in File.
type Places struct {
	// Bases are the paths that the patterns begin with, which need not exist.
	Bases []string
	// Directories are those whose entries a pattern looks at, and Links the links among those it takes.
	Directories, Links []string
}

// Places walks as Files does. It passes over what it cannot read.
func (s Set) Places() (places Places) {
	for _, p := range s.included {
		places.Bases = append(places.Bases, p.base)
		w := walk{set: s, pattern: p, lenient: true, places: &places}
		_ = w.start()
	}
	return places
}

// IsEmpty reports whether the set has no pattern that could match a file.
func (s Set) IsEmpty() bool { return len(s.included) == 0 }

// LeadsInto reports whether files of the set could lie below a directory that is itself below a base.
func (s Set) LeadsInto(dir string) bool {
	leads := func(p pattern) bool {
		rest, isBelow := p.below(dir)
		return isBelow && p.leadsInto(rest)
	}
	return slices.ContainsFunc(s.included, leads) && !isPassedOver(path.Base(dir)) && !s.excludes(dir)
}
