package watch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"github.com/taskq/taskq/internal/text/hint"
)

// survey renews the interests of some sets, and returns their directories.
func (w *Watcher) survey(sets selection) map[string]bool {
	for dir, interests := range w.interests {
		w.interests[dir] = slices.DeleteFunc(interests, func(i interest) bool { return sets[i.set] })
		if len(w.interests[dir]) == 0 {
			delete(w.interests, dir)
		}
	}
	s := surveyor{w.interests, map[string]string{}, map[string]bool{}}
	for index := range sets {
		set := w.sets[index]
		places := set.Places()
		for _, dir := range places.Directories {
			s.add(set.Locate(dir), interest{set: index, dir: dir})
		}
		for _, base := range places.Bases {
			s.addWayTo(set.Locate(base), index)
		}
		for _, link := range slices.Concat(places.Links, places.Bases) {
			if target := realPath(set.Locate(link)); target != "" {
				s.add(filepath.Dir(target), interest{set: index, name: filepath.Base(target)})
			}
		}
	}
	return s.found
}

type surveyor struct {
	interests map[string][]interest
	realPaths map[string]string
	found     map[string]bool
}

// add reports whether the directory exists.
func (s surveyor) add(dir string, i interest) bool {
	if _, known := s.realPaths[dir]; !known {
		s.realPaths[dir] = realPath(dir)
	}
	dir = s.realPaths[dir]
	if dir != "" {
		s.interests[dir], s.found[dir] = append(s.interests[dir], i), true
	}
	return dir != ""
}

// addWayTo watches each step of a path, since any may be made, removed or replaced
// by a rename. Outside the current directory, it stops at the first that exists.
func (s surveyor) addWayTo(path string, set int) {
	for path = filepath.Clean(path); path != filepath.Dir(path); path = filepath.Dir(path) {
		exists := s.add(filepath.Dir(path), interest{set: set, name: filepath.Base(path)})
		if exists && !filepath.IsLocal(path) {
			return
		}
	}
}

// realPath is absolute and free of links, or "" if there is no such file.
func realPath(path string) string {
	if !filepath.IsAbs(path) {
		here, _ := os.Getwd()
		path = here + "/" + path // Abs would take the .. of a linked directory for its parent.
	}
	resolved, _ := filepath.EvalSymlinks(path)
	return resolved
}

// explain names the limit behind an error, since the system's own words speak of disk space or open files.
func explain(err error) error {
	const narrow = `, or leave directories out of inputs, as with "!node_modules"`
	switch {
	case errors.Is(err, syscall.ENOSPC):
		return hint.Errorf("raise the sysctl fs.inotify.max_user_watches"+narrow, "cannot watch every directory: there are too few inotify watches")
	case errors.Is(err, syscall.EMFILE) && runtime.GOOS == "linux":
		return hint.Errorf("end another program that watches files, or raise the sysctl fs.inotify.max_user_instances", "cannot watch files: there are too few inotify instances")
	case errors.Is(err, syscall.EMFILE):
		return hint.Errorf("raise ulimit -n"+narrow, "cannot watch every file: %w", err)
	}
	return fmt.Errorf("cannot watch files: %w", err)
}
