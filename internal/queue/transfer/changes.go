package transfer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/queue"
)

// snapshot has every file, link and directory under a job's directory, by path.
type snapshot map[string]tree.File

func takeSnapshot(dir string) (snapshot, error) {
	found := snapshot{}
	err := filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == dir {
			return err
		}
		var stat unix.Stat_t
		if err := unix.Lstat(name, &stat); errors.Is(err, fs.ErrNotExist) {
			return nil // A process that the job left behind has removed it.
		} else if err != nil {
			return tree.Explain(name, err)
		}
		file := tree.File{Path: name[len(dir)+1:], Mode: entry.Type() | fs.FileMode(stat.Mode).Perm()}
		if !entry.IsDir() {
			file.Stamp = tree.Stamp{
				Size: stat.Size, Modified: stat.Mtim.Nano(), Changed: stat.Ctim.Nano(), Inode: stat.Ino,
			}
		}
		found[file.Path] = file
		return nil
	})
	return found, err
}

// changes sorts what a job has done to its directory into what goes back and what does not.
type changes struct {
	declared tree.Set
	// outputs are those that it made or changed.
	outputs *listing
	removed []string
	strays
}

// strays are the changes to files that are not among a job's outputs.
type strays struct {
	// Changed were sent to the job, and Made were not.
	Changed []queue.Text `json:"changed,omitempty"`
	Made    []queue.Text `json:"made,omitempty"`
}

// findChanges compares the job's directory with what it held at the start.
func (w *Workspace) findChanges(ctx context.Context, outputs []string) (*changes, error) {
	after, err := takeSnapshot(w.root.Name())
	if err != nil {
		return nil, err
	}
	c := &changes{declared: tree.New("", outputs), outputs: newListing(w.root)}
	for _, name := range slices.Sorted(maps.Keys(w.before)) {
		switch was := w.before[name].Mode; {
		case after[name].Path != "" && after[name].Mode.Type() == was.Type():
		case c.declared.Contains(name):
			c.removed = append(c.removed, name)
		case !was.IsDir():
			c.Changed = append(c.Changed, queue.Text(name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		now, was := after[name], w.before[name]
		switch {
		case now == was:
		case c.declared.Contains(name):
			c.addOutput(now)
			for dir := path.Dir(name); dir != "." && after[dir] != w.before[dir]; dir = path.Dir(dir) {
				c.addOutput(after[dir])
			}
		case path.Base(name) == ".git" && c.declared.Contains(path.Dir(name)) && !isExcluded(name, outputs):
			return nil, fmt.Errorf("%s comes back only by name: add it to outputs, or with a ! leave it out", name)
		case now.Mode.IsDir():
		case was.Path == "":
			if len(outputs) == 0 && !isHidden(name) { // Beside declared outputs, new files are by-products.
				c.Made = append(c.Made, queue.Text(name))
			}
		case now.Mode.Type() == was.Mode.Type() && !w.isAsSent(ctx, now):
			c.Changed = append(c.Changed, queue.Text(name))
		}
	}
	for link := range c.outputs.links {
		if _, err := w.root.Stat(link); errors.Is(tree.Explain(link, err), tree.ErrEscapes) {
			return nil, tree.Explain(link, err)
		}
	}
	return c, c.outputs.finish()
}

func (c *changes) addOutput(file tree.File) {
	switch file.Mode.Type() {
	case fs.ModeDir:
		c.outputs.dirs[file.Path] = file.Mode.Perm()
	case fs.ModeSymlink:
		c.outputs.links[file.Path], _ = c.outputs.targetOf(file.Path)
	case 0: // A pipe or a socket has no contents to send.
		c.outputs.files = append(c.outputs.files, file)
	}
}

// isAsSent is true of an input that was only touched, or written again as it was.
func (w *Workspace) isAsSent(ctx context.Context, now tree.File) bool {
	if target, wasLink := w.sent.Links[now.Path]; wasLink {
		present, _ := w.root.Readlink(now.Path)
		return present == target
	}
	i, found := slices.BinarySearchFunc(w.sent.Files, now.Path, func(e tree.Entry, name string) int {
		return strings.Compare(e.Path, name)
	})
	hashed, err := new(tree.Hasher).Hash(ctx, tree.Confined(w.root), []tree.File{now}, nil)
	return found && err == nil && hashed[0].Digest == w.sent.Files[i].Digest && now.Mode == w.sent.Files[i].Mode
}

// isExcluded reports whether a pattern with a ! covers the path.
func isExcluded(name string, patterns []string) bool {
	return !tree.New("", append([]string{tree.Escape(name)}, patterns...)).Contains(name)
}

func isHidden(name string) bool { return strings.Contains("/"+name, "/.") }

// check fails if work would be lost with the job's directory.
func (s strays) check(ctx context.Context, root string) error {
	if len(s.Changed) > 0 {
		return fmt.Errorf("it changed %s, which would be lost: add that to its outputs", someOf(s.Changed))
	}
	if made := notIgnored(ctx, root, s.Made); len(made) > 0 {
		return fmt.Errorf("it made %s, which would be lost: declare its outputs, as [] if none is wanted", someOf(made))
	}
	return nil
}

// notIgnored leaves out the paths that git ignores. Without git or a repository, that is none.
func notIgnored(ctx context.Context, root string, paths []queue.Text) []queue.Text {
	if len(paths) == 0 {
		return nil
	}
	git := exec.CommandContext(ctx, "git", "check-ignore", "-z", "--stdin")
	git.Dir, git.Stdin = root, strings.NewReader("./"+strings.Join(convert[string](paths), "\x00./"))
	printed, _ := git.Output()
	ignored := map[string]bool{}
	for name := range strings.SplitSeq(string(printed), "\x00") {
		ignored[path.Clean(name)] = true
	}
	return slices.DeleteFunc(paths, func(name queue.Text) bool { return ignored[string(name)] })
}

func someOf(paths []queue.Text) string {
	const shown = 5
	text := strings.Join(convert[string](paths[:min(len(paths), shown)]), ", ")
	if len(paths) > shown {
		text += fmt.Sprintf(" and %d more", len(paths)-shown)
	}
	return text
}
