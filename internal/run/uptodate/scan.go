package uptodate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
)

// fewFiles is the most that a job's own record lists. A longer list is read and stored once for all jobs.
const fewFiles = 32

// scan is one look at the files. Checks share it until a command ends, so a run
// with nothing to do reads each long list, and each need, once.
type scan struct {
	checker *Checker
	began   time.Time
	// spent is the time that its lists took, in nanoseconds.
	spent atomic.Int64
	// lists go by directory and patterns, and needs by ID. The values are those of once.
	lists, needs sync.Map
}

func once[T any](in *sync.Map, key any, compute func() T) T {
	get, known := in.Load(key)
	if !known {
		get, _ = in.LoadOrStore(key, sync.OnceValue(compute))
	}
	return get.(func() T)()
}

// Rescan must follow whatever may have changed files that a later check has to see.
func (c *Checker) Rescan() { c.scan.Store(nil) }

// currentScan also ends a scan that is old, since a stream can last for days.
func (c *Checker) currentScan() *scan {
	s := c.scan.Load()
	if s == nil || time.Since(s.began) > time.Second+10*time.Duration(s.spent.Load()) {
		s = &scan{checker: c, began: time.Now()}
		c.scan.Store(s)
	}
	return s
}

// fileList is the files of some patterns. It does not change once it is made.
type fileList struct {
	dir       tree.Dir
	entries   []tree.Entry
	digest    tree.Digest
	unmatched []string
	searched  []tree.File
	// shared is nil if the files are few.
	shared *sharedList
	err    error
}

var noFiles = &fileList{digest: digestOf(nil)}

// list hashes only the files whose stamps are neither in known nor in a shared list.
func (s *scan) list(ctx context.Context, dir string, patterns []string, known []tree.Entry) *fileList {
	if len(patterns) == 0 {
		return noFiles
	}
	c, key := s.checker, [2]string{dir, strings.Join(patterns, "\x00")}
	return once(&s.lists, key, func() *fileList {
		began, set := time.Now(), tree.New(dir, patterns)
		found := set.List()
		l := &fileList{dir: set.Dir, unmatched: found.Unmatched, searched: found.Searched}
		if len(found.Files) <= fewFiles {
			s.lists.Delete(key)
		} else {
			l.shared = c.sharedListOf(dir, patterns)
			known = l.shared.all()[0]
		}
		entries, err := c.hasher.Hash(ctx, set.Dir, found.Files, known)
		l.entries, l.digest, l.err = entries, digestOf(entries), cmp.Or(found.Err, err)
		if l.shared != nil && l.err == nil {
			l.shared.add(entries)
			s.spent.Add(int64(time.Since(began)))
		}
		return l
	})
}

// scriptsOf returns patterns for the files that the job's command runs.
func scriptsOf(j *job.Job) (patterns []string) {
	dir := tree.New(j.Dir, nil).Dir
	for _, script := range j.Scripts() {
		if info, err := os.Stat(dir.Locate(script)); err != nil || !info.IsDir() {
			patterns = append(patterns, tree.Escape(script))
		}
	}
	return patterns
}

// digestOf covers what tree.SameContents compares, and the paths.
func digestOf(entries []tree.Entry) tree.Digest {
	sum, buffer := sha256.New(), make([]byte, 0, 256)
	for i := range entries {
		e := &entries[i]
		sum.Write(append(append(appendText(buffer, e.Path), e.Digest[:]...), byte(e.Mode&tree.RunBit)))
	}
	return tree.Digest(sum.Sum(nil))
}

// without leaves out what a job itself writes, which is compared as its output.
// Otherwise a formatter, or a job whose input is **, would never be up to date.
func (l *fileList) without(outputs tree.Set) ([]tree.Entry, tree.Digest) {
	if rest := outputs.Subtract(l.dir, l.entries); len(rest) < len(l.entries) {
		return rest, digestOf(rest)
	}
	return l.entries, l.digest
}

func (l *fileList) toStore(outputs tree.Set) (stored storedList) {
	if _, stored.digest = l.without(outputs); l.shared == nil {
		stored.entries = l.entries
	}
	return stored
}

// changeSince describes a difference from a stored list, or is "". It names a file if the old list is at hand.
func (l *fileList) changeSince(past storedList, kind string, outputs tree.Set) string {
	now, digest := l.without(outputs)
	if digest == past.digest {
		return ""
	}
	for _, old := range append(l.shared.all(), past.entries) {
		if old = outputs.Subtract(l.dir, old); digestOf(old) == past.digest {
			return change(kind, old, now, tree.SameContents)
		}
	}
	return "its " + kind + "s changed"
}

// touchSince also sees an edit that was undone, which a running job may have read.
func (l *fileList) touchSince(before *fileList, kind string, outputs tree.Set) string {
	untouched := func(a, b tree.Entry) bool { return a.Digest == b.Digest && a.Stamp == b.Stamp }
	return change(kind, outputs.Subtract(l.dir, before.entries), outputs.Subtract(l.dir, l.entries), untouched)
}

// change describes the first difference between two lists of files, or is "".
func change(kind string, before, after []tree.Entry, same func(a, b tree.Entry) bool) string {
	for was, is := range tree.Diff(before, after, same) {
		switch {
		case is == nil:
			return kind + " " + was.Path + " was removed"
		case was == nil:
			return kind + " " + is.Path + " was added"
		default:
			return kind + " " + is.Path + " changed"
		}
	}
	return ""
}

// transientSince returns a directory in which a file has been made and removed again, or "".
// That leaves a new time on the directory, which none of its entries accounts for.
func (l *fileList) transientSince(before *fileList) string {
	was := map[string]int64{}
	for _, dir := range before.searched {
		was[dir.Path] = dir.Modified
	}
	for _, dir := range l.searched {
		if old, known := was[dir.Path]; known && old != dir.Modified && !l.accountsFor(dir, before) {
			return dir.Path
		}
	}
	return ""
}

// accountsFor reports whether an entry of the directory, such as an output, is as new as the directory.
func (l *fileList) accountsFor(dir tree.File, before *fileList) bool {
	const clockStep = int64(20 * time.Millisecond)
	entries, _ := os.ReadDir(l.dir.Locate(dir.Path)) // If it has gone, nothing accounts for it.
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		var stat unix.Stat_t
		name := path.Join(dir.Path, entry.Name())
		if tree.IsSkipped(entry.Name()) || unix.Lstat(l.dir.Locate(name), &stat) != nil {
			return false
		}
		i, isListed := tree.Search(before.entries, name)
		changed := stat.Ctim.Nano()
		return changed >= dir.Modified-clockStep && (!isListed || before.entries[i].Changed != changed)
	})
}

// sharedList is a long list of files, in a file of its own. No result rests on it:
// it spares the hashing, and lets a reason name the file that has changed.
type sharedList struct {
	mu sync.Mutex
	// versions holds the latest first, and the one that was stored last.
	versions [][]tree.Entry
}

func (c *Checker) sharedListOf(dir string, patterns []string) *sharedList {
	key := c.portable(dir) + "\x00" + strings.Join(patterns, "\x00")
	name := "files-" + tree.Digest(sha256.Sum256([]byte(key))).String()
	return once(&c.shared, name, func() *sharedList {
		return &sharedList{versions: [][]tree.Entry{decodeList(c.records.Read(name))}}
	})
}

// all may be called on nil.
func (s *sharedList) all() [][]tree.Entry {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.versions)
}

func (s *sharedList) add(entries []tree.Entry) {
	const mostVersions = 3
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.Equal(entries, s.versions[0]) {
		return
	}
	if len(s.versions) == mostVersions {
		s.versions = slices.Delete(s.versions, 1, 2)
	}
	s.versions = slices.Insert(s.versions, 0, entries)
}

// Save stores the shared lists that have changed. Call it when the jobs have ended.
func (c *Checker) Save() {
	for name, get := range c.shared.Range {
		if versions := get.(func() *sharedList)().all(); len(versions) > 1 {
			_ = c.records.Write(name.(string), appendList([]byte{format}, versions[0])) // They are hashed again.
		}
	}
}
