package cache

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/taskq/taskq/internal/files/cas"
	"github.com/taskq/taskq/internal/files/state"
	"github.com/taskq/taskq/internal/files/tree"
)

// Outputs is the outputs of one job, during one attempt.
type Outputs struct {
	Set    tree.Set
	Hasher *tree.Hasher
	// Records keeps, under Name, what the job has made or had restored. Nothing else is ever removed.
	Records *state.Dir
	Name    string
	// Known, which may be nil, spares the hashing of the files that are still as it has them.
	Known []tree.Entry

	// before is what Clean has left.
	before cas.Manifest
}

// list takes a link as it is, where the set would follow it. known is as for Hasher.Hash.
func (o *Outputs) list(ctx context.Context, known []tree.Entry) (m cas.Manifest, err error) {
	found := o.Set.List()
	m.Links, m.Modes = map[string]string{}, map[string]fs.FileMode{}
	isOwn := func(name string) bool {
		for dir := name; dir != path.Dir(dir); dir = path.Dir(dir) {
			if _, isLink := m.Links[dir]; isLink {
				return false
			}
		}
		return o.Set.Contains(name)
	}
	for _, name := range slices.Sorted(slices.Values(slices.Concat(found.Bases, found.Links))) {
		if target, err := os.Readlink(o.Set.Locate(name)); err == nil && isOwn(name) {
			m.Links[name] = target
		}
	}
	for _, dir := range found.Searched {
		if dir.Path != "." && isOwn(dir.Path) {
			m.Modes[dir.Path] = dir.Mode
		}
	}
	m.Dirs = slices.Sorted(maps.Keys(m.Modes))
	files := slices.DeleteFunc(found.Files, func(f tree.File) bool { return !isOwn(f.Path) })
	m.Files, err = o.Hasher.Hash(ctx, o.Set.Dir, files, known)
	return m, cmp.Or(found.Err, err)
}

// contentsOf returns, by path, a text that differs unless the file, link or directory is the same.
func contentsOf(m cas.Manifest) map[string]string {
	contents := make(map[string]string, len(m.Files))
	for _, dir := range m.Dirs {
		contents[dir] = "directory"
	}
	for link, target := range m.Links {
		contents[link] = "link to " + target
	}
	for _, file := range m.Files {
		contents[file.Path] = file.Digest.String()
	}
	return contents
}

// made returns the paths of m that the job has made, and that nobody has changed since.
func (o *Outputs) made(m cas.Manifest) (paths []string) {
	now, fields := contentsOf(m), strings.Split(string(o.Records.Read(o.Name)), "\x00")
	for ; len(fields) >= 2; fields = fields[2:] {
		if now[fields[0]] == fields[1] {
			paths = append(paths, fields[0])
			delete(now, fields[0])
		}
	}
	return paths
}

func (o *Outputs) remember(contents ...map[string]string) {
	var data []byte
	for _, some := range contents {
		for name, content := range some {
			data = append(data, name+"\x00"+content+"\x00"...)
		}
	}
	_ = o.Records.Write(o.Name, data) // Those files are then taken for someone else's, and stay.
}

// Clean comes before the job runs. It removes what the job made before, or else
// a file that it no longer makes would be stored with the rest.
func (o *Outputs) Clean(ctx context.Context) error {
	present, err := o.list(ctx, o.Known)
	if err != nil {
		return err
	}
	made := o.made(present)
	slices.Sort(made)
	for _, name := range slices.Backward(made) {
		os.Remove(o.Set.Locate(name)) // A directory stays if something else is in it.
	}
	if o.before = present; len(made) > 0 {
		o.before, err = o.list(ctx, o.Known)
	}
	return err
}

// Collect follows the run that followed Clean, however it ended. It returns the outputs, or why they cannot be stored.
// hashed, which may be nil, has the files as they were when the job had just ended. rival
// names another job that may have written a file meanwhile, or is "".
func (o *Outputs) Collect(ctx context.Context, hashed []tree.Entry, rival func(string) string) (cas.Manifest, error) {
	ctx, cancel := outlasting(ctx, collectAfterStop)
	defer cancel()
	hashed = slices.Clone(hashed)
	for i := range hashed {
		hashed[i].Settled = true // Store checks all that it reads against these digests.
	}
	m, err := o.list(ctx, hashed)
	if err != nil {
		return m, err
	}
	made := contentsOf(m)
	for name := range contentsOf(o.before) {
		delete(made, name)
	}
	for _, name := range slices.Backward(slices.Sorted(slices.Values(m.Replaces()))) {
		if other := rival(name); other != "" {
			delete(made, name)
			err = fmt.Errorf("%s is also among the outputs of %s; use ! to exclude it from one of them", name, other)
		}
	}
	if o.remember(made); err != nil {
		return m, err
	}
	for _, file := range m.Files {
		if i, found := tree.Search(o.before.Files, file.Path); found && o.before.Files[i].File == file.File {
			return m, fmt.Errorf("it did not write its output %s; delete or exclude that file", file.Path)
		}
	}
	return m, checkTree(m, o.Set, m.Links)
}

// collectAfterStop is the time for learning what a job has made before it was stopped. Files
// that are not known as its own would never be cleaned, and would keep it from being stored.
const collectAfterStop = 2 * time.Second

// outlasting returns a context that ends some time after its parent.
func outlasting(parent context.Context, by time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	ignore := context.AfterFunc(parent, func() { time.AfterFunc(by, cancel) })
	return ctx, func() {
		ignore()
		cancel()
	}
}

// restore puts a tree in place of the job's earlier outputs, whole or not at all.
func (o *Outputs) restore(ctx context.Context, m cas.Manifest, held cas.Held, from cas.Source) error {
	present, err := o.list(ctx, o.Known)
	if err != nil {
		return err
	}
	wanted, was, leaving := contentsOf(m), contentsOf(present), map[string]string{}
	m.Removed = nil
	for _, name := range o.made(present) {
		if _, stays := wanted[name]; !stays || (wanted[name] == "directory") != (was[name] == "directory") {
			m.Removed, leaving[name] = append(m.Removed, name), was[name]
			delete(present.Links, name)
		}
	}
	maps.Copy(present.Links, m.Links)
	for dir, mode := range m.Modes {
		if _, isLink := present.Links[dir]; isLink {
			return fmt.Errorf("%s is a link here", dir)
		}
		m.Modes[dir] = mode.Perm()
	}
	if err := checkTree(m, o.Set, present.Links); err != nil || len(wanted)+len(leaving) == 0 {
		return err
	}
	root, err := os.OpenRoot(o.Set.Locate("."))
	if err != nil {
		return err
	}
	defer root.Close()
	staging, err := cas.Stage(ctx, root, m, held, from)
	if err != nil {
		return err
	}
	defer staging.Close()
	o.remember(wanted, leaving) // A KILL may leave some of each.
	o.Hasher.Expect(o.Set.Dir, staging.Manifest.Files)
	return staging.Install()
}
