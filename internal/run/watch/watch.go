// Package watch says which sets of files may have changed, once a burst of
// changes is over. It knows nothing of jobs, and never reads a file's contents.
package watch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/text/hint"
)

const (
	// Quiet ends a burst, such as a checkout or the steps of an editor's save.
	Quiet = 60 * time.Millisecond
	// longestBurst keeps a file that is written all the time from hiding the others.
	longestBurst = 2 * time.Second
	// shortestPoll is the least time between two looks at all sets, where events cannot be relied on.
	shortestPoll = time.Second
)

// Watcher is for one goroutine. It refers to a set by its index.
type Watcher struct {
	// Renew, if set, is asked after a burst whether a set that it touched is now another.
	Renew func(index int) (set tree.Set, replaces bool)

	notifier *fsnotify.Watcher
	sets     []tree.Set
	// interests is keyed by a directory's real path, since the system has one watch for all of its names.
	interests map[string][]interest
	// polls is set once a watch has failed, and from the start with kqueue. There, fsnotify misses
	// new files that sort after a dangling link, and those in a directory that was made anew.
	polls bool
	// scanTime is how long the last walk took.
	scanTime time.Duration
}

// interest is why a directory is watched.
type interest struct {
	set int
	// name, if set, is the one entry that matters. Otherwise dir is what the set calls the directory.
	name, dir string
}

// New starts to watch. Close ends that.
func New(sets []tree.Set) (*Watcher, error) {
	notifier, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, explain(err)
	}
	w := &Watcher{notifier: notifier, sets: sets, interests: map[string][]interest{}}
	w.polls = runtime.GOOS != "linux"
	if err := w.follow(w.all()); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Close releases the watches.
func (w *Watcher) Close() { w.notifier.Close() }

// selection holds the indexes of some sets.
type selection map[int]bool

func (w *Watcher) all() selection {
	all := selection{}
	for i := range w.sets {
		all[i] = true
	}
	return all
}

// Next waits for the end of a burst, or of ctx, and returns the sets that it
// touched. After an error, it finds some changes only by polling.
func (w *Watcher) Next(ctx context.Context) (touched []int, err error) {
	changed, rescan := selection{}, selection{}
	var quiet, overdue, poll <-chan time.Time
	if w.polls {
		poll = time.After(max(shortestPoll, 20*w.scanTime))
	}
	for over := false; !over; {
		matters := false
		select {
		case <-ctx.Done():
			return nil, nil
		case event := <-w.notifier.Events:
			matters = w.note(event, changed, rescan)
		case <-w.notifier.Errors: // Events were lost, so anything may have happened.
			changed, rescan, matters = w.all(), w.all(), true
		case <-poll:
			changed, rescan, matters = w.all(), w.all(), true
		case <-quiet:
			over = true
		case <-overdue:
			over = true
		}
		if matters {
			quiet = time.After(Quiet)
		}
		if matters && overdue == nil {
			overdue = time.After(longestBurst)
		}
	}
	for i := range changed {
		if w.Renew == nil {
			break
		}
		if set, replaces := w.Renew(i); replaces {
			w.sets[i], rescan[i] = set, true
		}
	}
	began := time.Now()
	err = w.follow(rescan)
	w.polls, w.scanTime = w.polls || err != nil, time.Since(began)
	return slices.Sorted(maps.Keys(changed)), err
}

// note adds the sets whose files the event may concern to changed, and those whose
// directories it may concern to rescan too. It reports whether there were any.
func (w *Watcher) note(event fsnotify.Event, changed, rescan selection) (matters bool) {
	movesDirs := event.Op&(fsnotify.Create|fsnotify.Remove|fsnotify.Rename) != 0 && w.isDirOrLink(event.Name)
	name := filepath.Base(event.Name)
	for _, i := range w.interests[filepath.Dir(event.Name)] {
		set, file := w.sets[i.set], path.Join(i.dir, name)
		if i.name == name || i.name == "" && (set.Contains(file) || movesDirs && set.LeadsInto(file)) {
			changed[i.set], matters = true, true
			if movesDirs {
				rescan[i.set] = true
			}
		}
	}
	return matters
}

// isDirOrLink reports whether a path is a directory or a link, or was a directory.
func (w *Watcher) isDirOrLink(path string) bool {
	if _, watched := w.interests[path]; watched {
		return true
	}
	info, err := os.Lstat(path)
	return err == nil && !info.Mode().IsRegular()
}

// follow moves the watches of some sets to the directories that they have now.
func (w *Watcher) follow(sets selection) error {
	// A directory may gain another after it was listed and before it is watched, so
	// this goes on until it finds no more than the time before.
	for before := map[string]bool(nil); len(sets) > 0; {
		found := w.scan(sets)
		// Those that are gone go first: a renamed directory would keep its old name.
		for _, dir := range w.notifier.WatchList() {
			if w.interests[dir] == nil {
				_ = w.notifier.Remove(dir) // It may have removed itself.
			}
		}
		grew := false
		for dir := range found {
			grew = grew || !before[dir]
			err := w.notifier.Add(dir)
			if err != nil && !errors.Is(err, os.ErrNotExist) && !errors.Is(err, os.ErrPermission) {
				return explain(err)
			}
		}
		if !grew {
			break
		}
		before = found
	}
	return nil
}

// scan renews the interests of some sets, and returns their directories.
func (w *Watcher) scan(sets selection) (found map[string]bool) {
	for dir, interests := range w.interests {
		w.interests[dir] = slices.DeleteFunc(interests, func(i interest) bool { return sets[i.set] })
		if len(w.interests[dir]) == 0 {
			delete(w.interests, dir)
		}
	}
	found, realPaths := map[string]bool{}, map[string]string{}
	add := func(dir string, i interest) (exists bool) {
		if _, known := realPaths[dir]; !known {
			realPaths[dir] = realPath(dir)
		}
		if dir = realPaths[dir]; dir != "" {
			w.interests[dir], found[dir] = append(w.interests[dir], i), true
		}
		return dir != ""
	}
	for index := range sets {
		set := w.sets[index]
		addName := func(path string) (parentExists bool) {
			return add(filepath.Dir(path), interest{set: index, name: filepath.Base(path)})
		}
		listing := set.List()
		for _, dir := range listing.Dirs {
			add(set.Locate(dir), interest{set: index, dir: dir})
		}
		// Any directory above a base may be made, removed or replaced by a rename. Outside
		// the current directory, they are watched only up to the first that exists.
		for _, base := range listing.Bases {
			for path := filepath.Clean(set.Locate(base)); path != filepath.Dir(path); path = filepath.Dir(path) {
				if addName(path) && !filepath.IsLocal(path) {
					break
				}
			}
		}
		for _, link := range slices.Concat(listing.Links, listing.Bases) {
			if target := realPath(set.Locate(link)); target != "" {
				addName(target)
			}
		}
	}
	return found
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

// explain names the limit behind an error, since the system's message blames disk space or open files.
func explain(err error) error {
	const narrow = `, or leave directories out of inputs, as with "!node_modules"`
	switch {
	case errors.Is(err, syscall.ENOSPC):
		return hint.Errorf("raise the sysctl fs.inotify.max_user_watches"+narrow,
			"cannot watch every directory: there are too few inotify watches")
	case errors.Is(err, syscall.EMFILE) && runtime.GOOS == "linux":
		return hint.Errorf("end another program that watches files, or raise the sysctl fs.inotify.max_user_instances",
			"cannot watch files: there are too few inotify instances")
	case errors.Is(err, syscall.EMFILE):
		return hint.Errorf("raise ulimit -n"+narrow, "cannot watch every file: %w", err)
	}
	return fmt.Errorf("cannot watch files: %w", err)
}
