package jobfile

import (
	"cmp"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
)

// ProjectNames returns the names that the jobfile of a folder may have.
func ProjectNames() []string { return []string{"taskq.yaml", "taskq.yml"} }

// project is a jobfile and those that it reaches, by include or by a need in another folder.
type project struct {
	defaults Defaults
	// files are in the order in which they were read, the top one first.
	files []*unit
	// byPath has them by absolute path. It is nil until there is a second.
	byPath map[string]*unit
	// byFolder has the name of each taskq.yaml by its folder, which links may give several paths.
	byFolder map[folderID]string
	// probed holds the folders and globs in which needs have been looked for.
	probed map[string]bool
	// chain holds the included files that are open.
	chain []os.FileInfo
	jobs  int
}

// folderID is a device and an inode.
type folderID [2]uint64

// unit is one file of a project.
type unit struct {
	*parser
	fileDraft
	drafts []*draft
	// isRead is set if YAML could read it.
	isRead bool
	// isOpen is set while its includes are being read.
	isOpen bool
	// isOutside marks one that no include reaches. Only those of its jobs that are needed count.
	isOutside bool
}

// place is where a file stands in its project. All is empty for a file that stands alone.
type place struct {
	// folder is the one in which an included file's jobs run, and prefix is what their names begin with.
	folder, prefix string
	// base is the file's absolute directory and a slash. With it, a name is the same from every file.
	base string
}

// keyOf returns what a name that is written in the file is looked up by.
func (pl *place) keyOf(name string) string {
	dir := pl.base
	for dir != "" && strings.HasPrefix(name, "../") {
		dir, name = withSlash(path.Dir(strings.TrimSuffix(dir, "/"))), name[len("../"):]
	}
	return dir + name
}

func withSlash(dir string) string { return strings.TrimSuffix(dir, "/") + "/" }

// inFolder returns a path of the file as the current directory sees it.
func (pl *place) inFolder(name string) string {
	switch {
	case pl.folder == "" || filepath.IsAbs(name):
		return name
	case strings.Contains(name, "$"): // Cleaning would change a form such as ${a//b}.
		return pl.folder + "/" + name
	}
	return filepath.Join(pl.folder, name)
}

// add reads a file's jobs, and then the files that it includes.
func (pr *project) add(name string, data []byte, at place, isOutside bool) error {
	u, err := parse(name, data, at, pr.defaults)
	if err != nil {
		return err
	}
	u.isOutside, u.isOpen, pr.files = isOutside, true, append(pr.files, u)
	defer func() { u.isOpen = false }()
	if pr.byPath != nil {
		pr.byPath[u.base+filepath.Base(name)] = u
	}
	for _, d := range u.drafts {
		if pr.jobs += d.matrix.size(); pr.jobs > mostJobs {
			u.abort(d.at, streamHint, "more than the limit of 200,000 jobs in all the files")
			return nil
		}
	}
	for _, folder := range u.includes {
		if err := pr.include(u, folder); err != nil {
			return err
		}
	}
	return nil
}

func (pr *project) include(from *unit, folder need) (failure error) {
	paths, err := pr.find(from, folder.name)
	if err != nil {
		from.failAt(folder.at, "name a folder, or a glob of folders", "cannot include %.60q: %v", folder.name, err)
	} else if len(paths) == 0 {
		from.failAt(folder.at, "name a folder that has one, starting from this file's",
			"%.60q has no taskq.yaml", folder.name)
	}
	for _, path := range paths {
		switch known := pr.byPath[path]; {
		case known == from && isGlob(folder.name):
		case pr.isOpen(path):
			from.failAt(folder.at, "remove one of these includes", "includes form a cycle: %s includes this file",
				pr.nameOf(path))
		case known == nil:
			failure = cmp.Or(failure, pr.open(from, folder.at, path, from.isOutside))
		}
	}
	return failure
}

// jobfilesIn turns a glob of folders into one of their jobfiles.
func jobfilesIn(folders string) string {
	return withSlash(folders) + "{" + strings.Join(ProjectNames(), ",") + "}"
}

// includePatterns are relative to the current directory.
func (u *unit) includePatterns() (patterns []string) {
	for _, folder := range u.includes {
		pattern := jobfilesIn(folder.name)
		if !path.IsAbs(pattern) {
			pattern = path.Join(tree.Escape(filepath.Dir(u.name)), pattern)
		}
		patterns = append(patterns, pattern)
	}
	return patterns
}

// isOpen also knows a file by another path, since a link may lead in a circle.
func (pr *project) isOpen(path string) bool {
	if known := pr.byPath[path]; known != nil {
		return known.isOpen
	}
	info, _ := os.Stat(path)
	return slices.ContainsFunc(pr.chain, func(open os.FileInfo) bool { return os.SameFile(open, info) })
}

// find returns the absolute paths of the jobfiles in the folders that a glob matches.
func (pr *project) find(from *unit, folders string) (paths []string, err error) {
	if pr.byPath == nil {
		top := pr.files[0]
		dir, err := filepath.Abs(filepath.Dir(top.name))
		if err != nil {
			return nil, err
		}
		top.base = withSlash(dir)
		pr.byPath = map[string]*unit{top.base + filepath.Base(top.name): top}
		if slices.Contains(ProjectNames(), filepath.Base(top.name)) {
			pr.claimFolder(top.name)
		}
	}
	start := from.base
	if exact := filepath.Join(start, folders); !path.IsAbs(folders) && isDirectory(exact) {
		start, folders = exact, "." // A folder may really be named [id].
	}
	matches, err := from.glob(start, jobfilesIn(folders))
	for _, match := range matches {
		if !filepath.IsAbs(match) {
			match = filepath.Join(start, match)
		}
		paths = append(paths, match)
	}
	return paths, err
}

// nameOf returns a path from the current directory, unless .. leads elsewhere from there, as it does behind a link.
func (pr *project) nameOf(absolute string) string {
	relative, _ := filepath.Rel(pr.files[0].base, absolute) // Both are absolute.
	name := filepath.Join(filepath.Dir(pr.files[0].name), relative)
	if strings.HasPrefix(name, "../") && folderOf(name) != folderOf(absolute) {
		return absolute
	}
	return name
}

// folderOf is zero if the file's folder cannot be reached.
func folderOf(file string) folderID {
	var stat syscall.Stat_t
	if syscall.Stat(filepath.Dir(file), &stat) != nil {
		return folderID{}
	}
	return folderID{uint64(stat.Dev), stat.Ino} //nolint:unconvert // Its type differs between systems.
}

// claimFolder returns the jobfile that has been read from the same folder, or "".
func (pr *project) claimFolder(name string) (earlier string) {
	id := folderOf(name)
	if earlier = pr.byFolder[id]; earlier == "" && id != (folderID{}) {
		remember(&pr.byFolder, id, name)
	}
	return earlier
}

// open reads a file that another names, and reports there why it cannot.
func (pr *project) open(from *unit, named position, absolute string, isOutside bool) error {
	name, dir := pr.nameOf(absolute), filepath.Dir(absolute)
	relative, _ := filepath.Rel(pr.files[0].base, dir)
	if strings.Contains(relative, ":") { // A glob such as **/test would pass over its jobs.
		from.failAt(named, "rename it: in a job's name, a colon begins the values of a matrix",
			"the folder %.60q has a colon in its name", relative)
		return nil
	}
	if earlier := pr.claimFolder(name); earlier != "" {
		from.failAt(named, "keep one jobfile in a folder, and name the folder by one path",
			"%s is in the same folder as %s", name, earlier)
		return nil
	}
	file, err := os.Open(name)
	if err != nil {
		from.failAt(named, "check the file's permissions", "cannot read %s: %v", name, errors.Unwrap(err))
		return nil
	}
	defer file.Close()
	data, err := readAll(name, file)
	if err != nil {
		return err
	}
	at := place{folder: filepath.Dir(name), prefix: strings.TrimPrefix(relative+"/", "./"), base: withSlash(dir)}
	info, _ := file.Stat() // Without it, a circle of links ends at the system's limit.
	pr.chain = append(pr.chain, info)
	defer func() { pr.chain = pr.chain[:len(pr.chain)-1] }()
	return pr.add(name, data, at, isOutside)
}

// reachOutside reads the files of the folders that needs such as ../lib/build name.
func (pr *project) reachOutside() error {
	for next := 0; next < len(pr.files); { // The list grows as files are reached.
		u := pr.files[next]
		next++
		for _, d := range u.drafts {
			for n := range d.needsOutside() {
				if err := pr.reach(u, n); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// reach tries each folder that the name may be in, the deepest first.
func (pr *project) reach(from *unit, n need) error {
	name, _, _ := strings.Cut(n.name, ":")
	for folder := path.Dir(name); strings.HasPrefix(folder, ".."); folder = path.Dir(folder) {
		key := from.keyOf(folder + "/")
		if pr.probed[key] {
			return nil
		}
		paths, _ := pr.find(from, folder) // The need is then reported as unknown.
		for _, path := range paths {
			if pr.byPath[path] != nil {
				continue
			}
			if err := pr.open(from, n.at, path, true); err != nil {
				return err
			}
		}
		if len(paths) > 0 {
			remember(&pr.probed, key, true)
			return nil
		}
	}
	return nil
}

// link checks the drafts of all the files against each other, and returns those that count.
func (pr *project) link() (drafts []*draft) {
	names := &nameIndex{targets: make(map[string]target, pr.jobs)}
	for _, u := range pr.files {
		for _, d := range u.drafts {
			d.file, d.order, drafts = u, len(drafts), append(drafts, d)
			u.declare(d, names)
		}
	}
	for _, d := range drafts {
		d.file.link(d, names)
	}
	for _, u := range pr.files {
		for _, n := range u.fileDraft.defaultJobs {
			if _, known := names.targets[u.keyOf(n.name)]; !known && names.matching(&u.place, n.name) == nil {
				u.failAt(n.at, names.hintFor(&u.place, n.name), "no job is named %.60q", n.name)
			}
		}
	}
	refuseCycles(drafts)
	if !pr.files[len(pr.files)-1].isOutside {
		return drafts
	}
	return withoutUnneeded(drafts)
}

// withoutUnneeded drops the jobs of outside files that no other job needs.
func withoutUnneeded(drafts []*draft) []*draft {
	kept := make([]bool, len(drafts))
	next := slices.DeleteFunc(slices.Clone(drafts), func(d *draft) bool { return d.file.isOutside })
	for ; len(next) > 0; next = next[1:] {
		if d := next[0]; !kept[d.order] {
			kept[d.order] = true
			for _, e := range d.edges {
				if !e.onlyOrders {
					next = append(next, e.to)
				}
			}
		}
	}
	return slices.DeleteFunc(drafts, func(d *draft) bool { return !kept[d.order] })
}

// resources joins those of all the files. Two that declare one name share it, and must agree on it.
func (pr *project) resources() job.Resources {
	all := pr.files[0].resources
	if len(pr.files) == 1 {
		return all
	}
	all, owners := job.Resources{}, map[string]string{}
	for _, u := range pr.files {
		for name, units := range u.resources {
			if earlier, known := all[name]; known && !slices.Equal(earlier, units) {
				u.failAt(u.resourcesAt, "give it the same units in both, or another name",
					"resource %.60s has other units in %s", name, owners[name])
			}
			all[name], owners[name] = units, cmp.Or(owners[name], u.name)
		}
	}
	return all
}

func (pr *project) err() error {
	var all []error
	for _, u := range pr.files {
		if u.isRead {
			u.hintAtNoBreakSpaces()
		}
		all = append(all, u.err())
	}
	return errors.Join(all...)
}
