// Package watch says which sets of files may have changed, once a burst of
// changes is over. It knows nothing of jobs, and never reads a file's contents.
package watch

import (
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/taskq/taskq/internal/files/tree"
)

const (
	// Quiet ends a burst, such as a checkout or the steps of an editor's save.
	Quiet = 60 * time.Millisecond
	// longestBurst keeps a file that is written all the time from hiding the others.
	longestBurst = 2 * time.Second
)

// Watcher is for one goroutine. It refers to a set by its index.
type Watcher struct {
	notifier *fsnotify.Watcher
	sets     []tree.Set
	// interests is keyed by a directory's real path, since the system has one watch for all of its names.
	interests map[string][]interest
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
// touched. An error says that some later changes will be missed.
func (w *Watcher) Next(ctx context.Context) (touched []int, err error) {
	changed, reshaped := selection{}, selection{}
	var calm, overdue <-chan time.Time
	for over := false; !over; {
		matters := false
		select {
		case <-ctx.Done():
			return nil, nil
		case event := <-w.notifier.Events:
			matters = w.note(event, changed, reshaped)
		case <-w.notifier.Errors: // Events were lost, so anything may have happened.
			changed, reshaped, matters = w.all(), w.all(), true
		case <-calm:
			over = true
		case <-overdue:
			over = true
		}
		if matters {
			calm = time.After(Quiet)
		}
		if matters && overdue == nil {
			overdue = time.After(longestBurst)
		}
	}
	return slices.Sorted(maps.Keys(changed)), w.follow(reshaped)
}

// note adds the sets whose files the event may concern to changed, and those whose
// directories it may concern to reshaped too. It reports whether there were any.
func (w *Watcher) note(event fsnotify.Event, changed, reshaped selection) (matters bool) {
	reshapes := event.Op&(fsnotify.Create|fsnotify.Remove|fsnotify.Rename) != 0 && w.leadsFurther(event.Name)
	name := filepath.Base(event.Name)
	for _, i := range w.interests[filepath.Dir(event.Name)] {
		set, file := w.sets[i.set], path.Join(i.dir, name)
		if i.name == name || i.name == "" && (set.Contains(file) || reshapes && set.LeadsInto(file)) {
			changed[i.set], matters = true, true
			if reshapes {
				reshaped[i.set] = true
			}
		}
	}
	return matters
}

// leadsFurther reports whether a path is a directory or a link, or was a directory.
func (w *Watcher) leadsFurther(path string) bool {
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
		found := w.survey(sets)
		// Those that are gone go first: a renamed directory would keep its old name.
		for _, dir := range w.notifier.WatchList() {
			if w.interests[dir] == nil {
				_ = w.notifier.Remove(dir) // It may have removed itself.
			}
		}
		grew := false
		for dir := range found {
			grew = grew || !before[dir]
			if err := w.notifier.Add(dir); err != nil && !errors.Is(err, os.ErrNotExist) && !errors.Is(err, os.ErrPermission) {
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
