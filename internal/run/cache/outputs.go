package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/taskq/taskq/internal/files/cas"
	"github.com/taskq/taskq/internal/files/tree"
)

// Outputs is the outputs of one job, during one attempt.
type Outputs struct {
	Set    tree.Set
	Hasher *tree.Hasher
	Ledger Ledger
	// Known, which may be nil, spares the hashing of the files that are still as it has them.
	Known []tree.Entry

	// before is what Clean has left, and linked says when each of its links was made.
	before cas.Manifest
	linked map[string]int64
	// special is as in the latest tree.Listing.
	special string
}

// list takes a link as it is, where the set would follow it. known is as for Hasher.Hash.
func (o *Outputs) list(ctx context.Context, known []tree.Entry) (m cas.Manifest, err error) {
	found := o.Set.List()
	o.special = found.Special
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

// Clean comes before the job runs. It removes what the job made before, or else
// a file that it no longer makes would be stored with the rest. What it has only rewritten
// stays, since it may edit that in place.
func (o *Outputs) Clean(ctx context.Context) error {
	present, err := o.list(ctx, o.Known)
	if err != nil {
		return err
	}
	made, _, _ := o.Ledger.sort(contentsOf(present))
	for _, name := range made {
		if mode, isDir := present.Modes[name]; isDir && mode&0o200 == 0 {
			_ = os.Chmod(o.Set.Locate(name), mode|0o200) // Or what is in it stays.
		}
	}
	for _, name := range slices.Backward(made) {
		os.Remove(o.Set.Locate(name)) // A directory stays if something else is in it.
	}
	if o.before = present; len(made) > 0 {
		o.before, err = o.list(ctx, o.Known)
	}
	o.linked = map[string]int64{}
	for link := range o.before.Links {
		o.linked[link] = o.changeTime(link)
	}
	return err
}

func (o *Outputs) changeTime(link string) int64 {
	var stat unix.Stat_t
	_ = unix.Lstat(o.Set.Locate(link), &stat) // One that has gone has no time.
	return stat.Ctim.Nano()
}

// unwritten returns a file or link of m that is as Clean has left it, or "".
func (o *Outputs) unwritten(m cas.Manifest) string {
	for _, file := range m.Files {
		if i, found := tree.Search(o.before.Files, file.Path); found && o.before.Files[i].File == file.File {
			return file.Path
		}
	}
	for _, link := range slices.Sorted(maps.Keys(m.Links)) {
		if at, found := o.linked[link]; found && at == o.changeTime(link) {
			return link
		}
	}
	return ""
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
	made, unwritten := contentsOf(m), o.unwritten(m)
	for name := range contentsOf(o.before) {
		if content, stays := made[name]; stays && unwritten == "" {
			made[name] = rewritten + content
		} else {
			made[name] = unsure
		}
	}
	for _, name := range slices.Backward(slices.Sorted(slices.Values(m.Replaces()))) {
		if other := rival(name); other != "" {
			delete(made, name)
			err = fmt.Errorf("%s is also among the outputs of %s; use ! to exclude it from one of them", name, other)
		}
	}
	if o.Ledger.write(made); err != nil {
		return m, err
	}
	if unwritten != "" {
		return m, fmt.Errorf("it did not write its output %s; delete or exclude that file", unwritten)
	}
	if o.special != "" {
		return m, fmt.Errorf("its output %s is no plain file or directory, or has a set-id or sticky bit", o.special)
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

// errDoubtful is no fault of the cache. Only a run can tell whether such a file is to stay.
var errDoubtful = errors.New("a file may be left over from an earlier run")

// restore puts a tree in place of the job's earlier outputs, whole or not at all.
func (o *Outputs) restore(ctx context.Context, m cas.Manifest, held cas.Held, from cas.Source) error {
	present, err := o.list(ctx, o.Known)
	if err != nil {
		return err
	}
	wanted, was, leaving := contentsOf(m), contentsOf(present), contents{}
	made, rewrote, doubtful := o.Ledger.sort(was)
	if slices.ContainsFunc(doubtful, func(name string) bool { return wanted[name] == "" }) {
		return errDoubtful
	}
	m.Removed = nil
	for _, name := range slices.Concat(made, rewrote) {
		if _, stays := wanted[name]; !stays || (wanted[name] == directory) != (was[name] == directory) {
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
	o.Ledger.write(wanted, leaving) // A KILL may leave some of each.
	o.Hasher.Expect(o.Set.Dir, staging.Manifest.Files)
	return staging.Install()
}
