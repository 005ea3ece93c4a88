package jobfile

import (
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"gopkg.in/yaml.v3"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/text/hint"
)

const (
	matrixHint     = "give each variable its values, as in matrix: {os: [linux, darwin]}"
	matrixTooLarge = "this matrix makes more than the limit of 200,000 jobs"
)

// matrix holds the variables that make one job for each combination of their values.
type matrix []axis

// axis is one variable of a matrix.
type axis struct {
	name string
	// pairs holds NAME=value for each value.
	pairs []string
	// glob, if set, gives the values once the job's directory is known.
	glob string
	// columns are the other variables of a table, and rows has their pairs for each value.
	columns []string
	rows    [][]string
	// missing is set if the table does not exist, which matters only if the job is to run.
	missing error
}

// size is the number of jobs, capped just over the limit. A glob counts once it has been matched.
func (m matrix) size() int {
	size := int64(1)
	for _, a := range m {
		size = min(size*int64(max(len(a.pairs), 1)), mostJobs+1)
	}
	return int(size)
}

func (m matrix) has(name string) bool {
	return slices.ContainsFunc(m, func(a axis) bool { return a.name == name || slices.Contains(a.columns, name) })
}

func (m matrix) varies(text string) bool {
	return m != nil && slices.ContainsFunc(variablesIn(text), m.has)
}

// width is the number of variables that each member has.
func (m matrix) width() int {
	width := len(m)
	for _, a := range m {
		width += len(a.columns)
	}
	return width
}

// combinations yields the pairs of each member, the last axis varying fastest. Those
// of the axes come last, after any columns. The slice is reused.
func (m matrix) combinations() iter.Seq2[int, []string] {
	return func(yield func(int, []string) bool) {
		pairs := make([]string, m.width())
		for member := range m.size() {
			rest, columns, axes := member, pairs, pairs[len(pairs)-len(m):]
			for i, a := range slices.Backward(m) {
				value := rest % len(a.pairs)
				axes[i], rest = a.pairs[value], rest/len(a.pairs)
				if a.rows != nil {
					columns = columns[copy(columns, a.rows[value]):]
				}
			}
			if !yield(member, pairs) {
				return
			}
		}
	}
}

// patternsFor escapes each value, which is a path and never a pattern.
func (m matrix) patternsFor(patterns, pairs []string) []string {
	if !slices.ContainsFunc(patterns, m.varies) {
		return patterns
	}
	own := make([]string, 0, len(patterns))
	for _, pattern := range patterns {
		if path := substitute(pattern, pairs, tree.Escape); path != "" && path != "!" {
			own = append(own, path)
		}
	}
	return own
}

// matrix returns nil if anything is wrong.
func (p *parser) matrix(section entry) (m matrix) {
	if section.value.Kind != yaml.MappingNode || len(section.value.Content) == 0 {
		p.fail(section.key, matrixHint, "matrix must be a mapping of variables to lists")
		return nil
	}
	before := p.failures
	for _, e := range p.entries(section.value, asTyped) {
		if !isShellName(e.name) {
			p.fail(e.key, "use letters, digits and _, and no digit first",
				"a shell cannot read a variable named %.60q", e.name)
		}
		a := p.axis(e)
		if taken := slices.IndexFunc(append(a.columns, a.name), m.has); taken >= 0 {
			p.fail(e.key, "rename the column", "a table and the rest of the matrix have a variable in common")
		}
		m = append(m, a)
	}
	if m.size() > mostJobs {
		p.abort(positionOf(section.key), streamHint, matrixTooLarge)
	}
	if p.aborted || p.failures > before {
		return nil
	}
	return m
}

func (p *parser) axisPairs(e entry) []string {
	if isEmpty(e.value) || e.value.Kind == yaml.SequenceNode && len(e.value.Content) == 0 {
		p.fail(e.key, matrixHint, "%.60s has no values, so the job would never run", e.name)
		return nil
	}
	if e.value.Kind == yaml.ScalarNode && e.value.Style == 0 && strings.Contains(e.value.Value, ",") {
		p.fail(e.value, "put [ ] around a list, or quotes around a single value",
			"%.60s has one value, with a comma in it", e.name)
	}
	if list := e.value.Content; (e.name == "include" || e.name == "exclude") && len(list) > 0 &&
		list[0].Kind == yaml.MappingNode {
		p.fail(e.key, "write a job for each group of combinations",
			"a matrix has no %s: it makes every combination", e.name)
		return nil
	}
	var pairs []string
	seen := map[string]bool{}
	for _, item := range p.items(e.value) {
		value := p.variable(entry{"a value of a matrix", item, item})
		if !p.spend(positionOf(item), 1+len(e.name)/bytesPerValue) {
			return nil
		}
		if seen[value] && item.Kind == yaml.ScalarNode {
			p.fail(item, "remove one", "%.60s has the value %.60q twice", e.name, value)
		}
		seen[value], pairs = true, append(pairs, e.name+"="+value)
	}
	return pairs
}

// axis reads a list of values, {glob: PATTERN} or {table: PATH}.
func (p *parser) axis(variable entry) axis {
	if variable.value.Kind != yaml.MappingNode {
		return axis{name: variable.name, pairs: p.axisPairs(variable)}
	}
	entries := p.entries(variable.value, keyName)
	if len(entries) != 1 || entries[0].name != "glob" && entries[0].name != "table" {
		p.fail(variable.value, `write a list, {glob: "PATTERN"} or {table: FILE}`,
			"%.60s must be a list of values, or a glob or a table", variable.name)
		return axis{}
	}
	if entries[0].name == "table" {
		return p.tableAxis(variable.name, entries[0])
	}
	pattern, ok := p.word(entries[0])
	if ok && !doublestar.ValidatePattern(pattern) {
		p.fail(entries[0].value, `close the bracket or brace, or write \ before a literal one`,
			"%.60q is not a valid glob", pattern)
	}
	return axis{name: variable.name, glob: pattern}
}

// matchGlobs gives values to the axes that are globs, or else drops the matrix.
func (p *parser) matchGlobs(d *draft) {
	for i := range d.matrix {
		a := &d.matrix[i]
		if a.glob == "" {
			continue
		}
		paths, err := p.glob(p.globDir(d, a), a.glob)
		for _, path := range paths {
			a.pairs = append(a.pairs, a.name+"="+path)
		}
		switch {
		case err != nil:
			p.failAt(d.at, "narrow the glob, or make that readable", "cannot match %.60q: %v", a.glob, err)
		case len(paths) == 0:
			d.NoMembers = hint.Errorf("a glob is matched as the jobfile is read, in the job's dir",
				"no file matches %q", a.glob)
		case d.matrix.size() > mostJobs:
			p.abort(d.at, streamHint, matrixTooLarge)
		}
		if len(paths) == 0 || p.aborted {
			d.matrix = nil
			return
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
	remember(&p.globs, key, paths)
	return paths, nil
}

var errTooManyMatches = errors.New("it matches more than the limit of 200,000 jobs")

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// globDir is where the globs of the matrix are matched: in dir, or if dir is made
// of their matches, in the part of it that comes before them.
func (p *parser) globDir(d *draft, a *axis) string {
	if !d.dirVaries {
		return d.Dir
	}
	if !slices.Contains(variablesIn(d.Dir), a.name) {
		p.failAt(d.at, hint.Sprintf("use $%.60s in dir, or start the command with cd instead", a.name),
			"%.60q has no one directory to be matched in, as dir holds a matrix variable", a.glob)
	}
	own := strings.TrimPrefix(d.Dir, p.folder) // A $ in the file's folder is no variable.
	fixed, _, _ := strings.Cut(own, "$")
	return filepath.Dir(strings.TrimSuffix(d.Dir, own) + fixed + "x")
}
