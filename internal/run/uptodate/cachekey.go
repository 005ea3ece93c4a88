package uptodate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/jobfile"
)

// cacheFormat changes with the way in which a key is made, or an entry is written.
const cacheFormat = "taskq cache 2"

// CacheKey covers all that goes into the job but what its depfile names, in a form that is the
// same in any checkout and under any jobfile. An error says why the job cannot be cached.
func (c *Check) CacheKey(ctx context.Context, salt string) (tree.Digest, error) {
	if err := c.whyNotCached(ctx, c.seen); err != nil {
		return tree.Digest{}, err
	}
	var needs []string
	for need := range c.node.AllNeeds() {
		p := c.seen.scan.passedBy(ctx, need)
		if need.OnlyGathers() && len(need.Outputs) == 0 {
			continue
		}
		if need.Computes && !need.PassesOutputs() { // Its definition holds the command, and not the value.
			return tree.Digest{}, errors.New("its need " + need.Name + " has a computed variable, and no outputs")
		}
		data := appendText(nil, c.checker.placeOf(need.Dir))
		if !need.PassesOutputs() {
			data = appendText(c.checker.appendDefinition(ctx, data, need.Job), p.pending)
		}
		for _, l := range p.lists {
			data = append(data, l.digest[:]...)
		}
		needs = append(needs, string(data))
	}
	slices.Sort(needs)
	data := appendText(nil, strings.Join([]string{cacheFormat, runtime.GOOS, runtime.GOARCH, salt}, " "))
	data = c.checker.appendDefinition(ctx, appendText(data, c.checker.placeOf(c.node.Dir)), c.node.Job)
	data = slices.Concat(data, c.now.inputs.digest[:], c.now.scripts.digest[:])
	for _, need := range needs {
		data = appendText(data, need)
	}
	return sha256.Sum256(data), nil
}

// appendDefinition takes only the last part of the name, which is the same from inside a package.
func (c *Checker) appendDefinition(ctx context.Context, data []byte, j *job.Job) []byte {
	digest := j.Digest(path.Base(j.Name), job.Command|job.Shell|job.Variables|job.Inherited|job.Options|job.Patterns)
	answers, _ := c.AnswersOf(ctx, j) // The reading has met any error.
	return appendText(append(data, digest[:]...), answers)
}

var errOverlap = errors.New("its outputs overlap what it reads")

func (c *Check) whyNotCached(ctx context.Context, r *reading) error {
	switch {
	case r.err() != nil:
		return r.err()
	case len(c.Unmatched) > 0:
		return errors.New("no file matches its input " + tree.Unescape(c.Unmatched[0]))
	case r.needs.undeclared+r.needs.unmatched != "":
		return errors.New(strings.TrimSpace(r.needs.undeclared + " " + r.needs.unmatched))
	}
	lists := []*fileList{r.inputs, r.scripts, r.found}
	for _, need := range Producers(c.node) {
		lists = append(lists, r.scan.passedBy(ctx, need).lists...)
	}
	for _, l := range lists {
		if len(c.outputs.Subtract(l.dir, l.entries)) < len(l.entries) {
			return errOverlap
		}
	}
	return nil
}

// WhyNotStored follows Succeed. It is nil if the result is that of CacheKey.
func (c *Check) WhyNotStored(ctx context.Context) error {
	if c.after == nil || c.now.outcome != succeeded {
		return errors.New("its files changed while it ran")
	}
	return c.whyNotCached(ctx, c.after)
}

// KeyWith returns a key that also covers the files that a depfile has named. After Succeed, it must be the new one.
func (c *Check) KeyWith(ctx context.Context, key tree.Digest, paths []string) (_ tree.Digest, readable bool) {
	set, data := tree.New(c.node.Dir, escapeAll(paths)), key[:]
	root := c.checker.rootOf(c.node.Dir)
	realRoot, _ := filepath.EvalSymlinks(root)
	for _, name := range paths {
		// In another checkout, the job would read another file.
		if strings.HasPrefix(name, root+"/") || strings.HasPrefix(name, cmp.Or(realRoot, root)+"/") {
			name = "in " + root + ": " + name
		}
		data = appendText(data, name)
	}
	if c.after != nil { // They may have been edited since the job ended.
		return sha256.Sum256(append(data, c.after.found.digest[:]...)), len(c.after.found.unmatched) == 0
	}
	found := set.List()
	entries, err := c.checker.hasher.Hash(ctx, set.Dir, found.Files, c.seen.found.entries)
	digest := digestOf(entries)
	return sha256.Sum256(append(data, digest[:]...)), err == nil && found.Err == nil && len(found.Unmatched) == 0
}

// Hasher is the one that has read the checker's files.
func (c *Checker) Hasher() *tree.Hasher { return &c.hasher }

// placeOf names a directory from the root of its project.
func (c *Checker) placeOf(dir string) string {
	absolute, _ := filepath.Abs(dir) // If this fails, so does the job.
	place, _ := filepath.Rel(c.rootOf(dir), absolute)
	return place
}

// rootOf returns the nearest directory above with a .git, else the topmost with a taskq.yaml, else the jobfile's.
func (c *Checker) rootOf(dir string) string {
	return once(&c.roots, dir, func() string {
		root, _ := filepath.Abs(filepath.Dir(c.records.Path()))
		at, _ := filepath.Abs(dir)
		has := func(name string) bool {
			_, err := os.Lstat(filepath.Join(at, name))
			return err == nil
		}
		for ; !has(".git"); at = filepath.Dir(at) {
			if slices.ContainsFunc(jobfile.ProjectNames(), has) {
				root = at
			}
			if at == filepath.Dir(at) {
				return root
			}
		}
		return at
	})
}

// AnswersOf returns what the job's {sh: …} inputs print.
func (c *Checker) AnswersOf(ctx context.Context, j *job.Job) (string, error) {
	var all []byte
	for _, probe := range j.Probes {
		text, err := c.Ask(ctx, j, probe)
		if err != nil {
			return "", err
		}
		all = appendText(appendText(all, probe), text)
	}
	return string(all), nil
}
