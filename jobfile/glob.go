package jobfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// globPattern reads {glob: PATTERN}.
func (p *parser) globPattern(variable entry) string {
	entries := p.entries(variable.value, keyName)
	if len(entries) != 1 || entries[0].name != "glob" {
		p.fail(variable.value, `write a list, or {glob: "PATTERN"}`, "%.60s must be a list of values, or a glob", variable.name)
		return ""
	}
	pattern, ok := p.word(entries[0])
	if ok && !doublestar.ValidatePattern(pattern) {
		p.fail(entries[0].value, `close the bracket or brace, or write \ before a literal one`, "%.60q is not a valid glob", pattern)
	}
	return pattern
}

// matchGlobs gives values to the axes that are globs. It waits for all of the
// job's keys, since dir may follow the matrix.
func (p *parser) matchGlobs(d *draft) {
	for i := range d.axes {
		a := &d.axes[i]
		if a.glob == "" {
			continue
		}
		paths, err := p.glob(p.globDir(d, a), a.glob)
		switch {
		case err != nil:
			p.failAt(d.at, "narrow the glob, or make that readable", "cannot match %.60q: %v", a.glob, err)
		case len(paths) == 0:
			d.UnmatchedGlob = a.glob
		case d.size*len(paths) > mostJobs:
			p.abort(d.at, streamHint, "this matrix makes more than the limit of 200,000 jobs")
		}
		if len(paths) == 0 || p.aborted {
			d.axes, d.size = nil, 1
			return
		}
		d.size *= len(paths)
		for _, path := range paths {
			a.pairs = append(a.pairs, a.name+"="+path)
		}
	}
}

// glob returns the sorted matches, as the job would name them from dir. It walks
// once for each pattern, however many aliases repeat it.
func (p *parser) glob(dir, pattern string) ([]string, error) {
	base, rest := doublestar.SplitPattern(strings.TrimSuffix(pattern, "/"))
	root := base
	if !filepath.IsAbs(base) {
		root = filepath.Join(dir, base)
	}
	key := [2]string{dir, pattern}
	if paths, known := p.globs[key]; known {
		return paths, nil
	}
	var paths []string
	// As in a shell, a wildcard passes over hidden names, and a final slash asks for directories.
	options := []doublestar.GlobOption{doublestar.WithNoHidden(), doublestar.WithFailOnIOErrors()}
	if strings.Contains(rest, "**") {
		options = append(options, doublestar.WithNoFollow()) // A link may lead in a circle.
	}
	err := doublestar.GlobWalk(os.DirFS(root), rest, func(path string, _ fs.DirEntry) error {
		if len(paths) > mostJobs {
			return errTooManyMatches
		}
		if path != "." && (!strings.HasSuffix(pattern, "/") || isDirectory(filepath.Join(root, path))) {
			paths = append(paths, filepath.Join(base, path))
		}
		return nil
	}, options...)
	if err != nil {
		return nil, err
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	if p.globs == nil {
		p.globs = map[[2]string][]string{}
	}
	p.globs[key] = paths
	return paths, nil
}

var errTooManyMatches = errors.New("it matches more than the limit of 200,000 jobs")

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
