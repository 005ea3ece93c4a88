package transfer

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/taskq/taskq/internal/files/tree"
)

// Patterns are those of inputs or outputs, with the directory that they are relative to.
type Patterns struct {
	Dir      string
	Patterns []string
}

// Order is the files that one command needs and makes.
type Order struct {
	// Dir is where the command would run on this machine.
	Dir string
	// Inputs are separate lists, since an exclusion holds only within its own.
	Inputs []Patterns
	// Extras are plain paths from the current directory. Those that could not be inputs are left out.
	Extras []string
	// Outputs are relative to Dir. Those that exist are sent too, and what the command does to them comes back.
	// If the list is empty but not nil, all that it does to its files is discarded.
	Outputs []string
}

// plan is an Order with every path relative to root, the directory for which
// the worker's fresh one stands.
type plan struct {
	root, dir string
	inputs    [][]string
	outputs   []string
}

func (o *Order) discards() bool { return o.Outputs != nil && len(o.Outputs) == 0 }

// Check refuses an order that names a path which cannot be transferred.
func (o *Order) Check() error {
	_, err := o.plan()
	return err
}

// CheckFiles refuses the inputs as they now are, if they could not be sent. It reads none of them.
func (o *Order) CheckFiles() error {
	p, err := o.plan()
	if err != nil {
		return unsendable(err)
	}
	root, err := os.OpenRoot(p.root)
	if err != nil {
		return unsendable(tree.Explain(p.root, err))
	}
	defer root.Close()
	if _, err := p.list(root); err != nil {
		return unsendable(err)
	}
	return nil
}

// plan roots the order in the current directory, unless the command runs outside it.
func (o *Order) plan() (p plan, err error) {
	here, err := os.Getwd()
	if err != nil {
		return p, err
	}
	fromRoot := func(name string) string {
		if !filepath.IsAbs(name) {
			name = filepath.Join(here, name)
		}
		name, _ = filepath.Rel(p.root, name) // It cannot fail on two absolute paths.
		return name
	}
	p.root = here
	p.dir = fromRoot(o.Dir)
	if !filepath.IsLocal(p.dir) {
		p.root, p.dir = filepath.Join(here, p.dir), "."
	}
	for _, list := range o.Inputs {
		patterns, err := p.rebase(fromRoot(list.Dir), list.Patterns)
		if err != nil {
			return p, err
		}
		p.inputs = append(p.inputs, patterns)
	}
	for _, extra := range o.Extras {
		if name := fromRoot(extra); filepath.IsLocal(name) {
			p.inputs = append(p.inputs, []string{tree.Escape(name)})
		}
	}
	p.outputs, err = p.rebase(p.dir, o.Outputs)
	return p, err
}

func (p *plan) rebase(dir string, patterns []string) (rebased []string, err error) {
	for _, pattern := range patterns {
		excluded, isExclusion := strings.CutPrefix(pattern, "!")
		joined := "./" + path.Join(tree.Escape(dir), excluded)
		switch {
		case tree.Variable(pattern) != "":
		case isExclusion && !path.IsAbs(excluded):
			rebased = append(rebased, "!"+joined)
		case isExclusion:
		case path.IsAbs(pattern):
			return nil, fmt.Errorf("%s is an absolute path", tree.Unescape(pattern))
		case !filepath.IsLocal(joined):
			return nil, fmt.Errorf("%s is outside %s", tree.Unescape(path.Clean(joined)), p.root)
		default:
			rebased = append(rebased, joined)
		}
	}
	return rebased, nil
}

// list finds what the fresh directory is to hold. It makes the plan's directory
// real, and adds the real places of outputs that lie behind links.
func (p *plan) list(root *os.Root) (sent *listing, err error) {
	if _, err := root.Stat(p.dir); err != nil {
		return nil, tree.Explain(p.dir, err)
	}
	sent = newListing(root)
	if p.dir, err = sent.resolve(p.dir); err != nil {
		return nil, err
	}
	for _, pattern := range p.outputs {
		if err := p.locateOutput(sent, pattern); err != nil {
			return nil, err
		}
	}
	for _, patterns := range append(p.inputs, p.outputs) {
		if err := sent.include(patterns); err != nil {
			return nil, err
		}
	}
	return sent, sent.finish()
}

// locateOutput also lists the nearest directory that the output goes into, since a command may count on that.
func (p *plan) locateOutput(sent *listing, pattern string) error {
	pattern, isExclusion := strings.CutPrefix(pattern, "!")
	base, glob := doublestar.SplitPattern(path.Clean(pattern))
	if !filepath.IsLocal(base) { // Only an exclusion can lie outside.
		return nil
	}
	if name := tree.Unescape(glob); tree.Escape(name) == glob {
		base, glob = path.Join(base, name), ""
	}
	resolved, err := sent.resolve(base)
	moved := "./" + path.Join(tree.Escape(resolved), glob)
	switch {
	case isExclusion && err == nil && resolved != base:
		p.outputs = append(p.outputs, "!"+moved)
		return nil
	case isExclusion:
		return nil
	case err != nil:
		return err
	case resolved != base:
		p.outputs = append(p.outputs, moved)
	}
	for !sent.addDir(resolved) && resolved != "." {
		resolved = path.Dir(resolved)
	}
	return nil
}
