// Package uptodate decides whether a job has to run, by comparing its command,
// its variables and the contents of its files with those of its last success.
// It knows nothing of scheduling, of processes or of the output.
package uptodate

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/taskq/taskq/internal/files/state"
	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
)

// Checker serves the jobs of one input, from any number of goroutines.
type Checker struct {
	records *state.Dir
	jobfile string
	files   Files
	// here is the current directory as seen from .taskq, so that records stay true when the project moves.
	here   func() string
	hasher tree.Hasher
}

// Files says whose files the jobs work on. A success on the one says nothing of the other.
type Files byte

// The jobs work on the files that are checked, or on those that the workers have.
const (
	Ours Files = iota
	Workers
)

// New returns a Checker for the jobfile at path, which is empty for other input.
// It touches no file.
func New(records *state.Dir, path string, files Files) *Checker {
	return &Checker{records: records, jobfile: filepath.Base(path), files: files, here: sync.OnceValue(func() string {
		// If either fails, so does the job.
		home, _ := filepath.Abs(records.Path())
		here, _ := os.Getwd()
		relative, _ := filepath.Rel(home, here)
		return relative
	})}
}

// recordName identifies a job by its name, or if it has none by its definition.
func (c *Checker) recordName(j *job.Job) string {
	parts := job.Name
	if j.Name == "" {
		parts = job.Command | job.Directory | job.Variables | job.Patterns
	}
	return "job-" + j.Digest(c.jobfile, parts).String()
}

// keyOf returns all but files that decides what a job makes.
func (c *Checker) keyOf(j *job.Job) job.Key {
	portable := *j
	if !filepath.IsAbs(j.Dir) {
		portable.Dir = filepath.Join(c.here(), j.Dir)
	}
	return portable.Key(job.Command, job.Shell, job.Directory, job.Variables, job.Inherited, job.Options).
		With("use of --remote or --transfer", strconv.Itoa(int(c.files)))
}

// Check is how a job stood before it ran.
type Check struct {
	// Reason says why the job has to run. It is empty if the job is up to date.
	Reason string
	// Unmatched holds the patterns of its inputs that match nothing.
	Unmatched []string

	checker *Checker
	node    *job.Node
	name    string
	past    record
	// now is nil if a file could not be read.
	now *record
}

// Check compares a job that CanBeUpToDate with its last success. It writes nothing.
func (c *Checker) Check(ctx context.Context, n *job.Node) *Check {
	check := &Check{checker: c, node: n, name: c.recordName(n.Job)}
	if c.records.Writable() { // Or else a failure could not have replaced the success before it.
		check.past = decode(c.records.Read(check.name))
	}
	now, err := check.scanInputs(ctx, &check.past)
	if err == nil {
		check.now = &now
		check.Reason, err = check.compare(ctx)
	}
	if err != nil {
		check.Reason = "its files cannot be checked: " + err.Error()
	}
	return check
}

// scanInputs lists all that goes into the job. It hashes only the files whose stamps are not in known.
func (c *Check) scanInputs(ctx context.Context, known *record) (now record, err error) {
	now.key = c.checker.keyOf(c.node.Job)
	inputs := tree.New(c.node.Dir, c.node.Inputs)
	files, unmatched, err := inputs.Files()
	if err != nil {
		return now, err
	}
	c.Unmatched = unmatched
	now.inputs, err = c.checker.hasher.Hash(ctx, inputs.Dir, withoutOutputs(c.node.Job, files), known.inputs)
	if err != nil {
		return now, err
	}
	files, err = outputsOfNeeds(c.node)
	if err != nil {
		return now, err
	}
	now.needed, err = c.checker.hasher.Hash(ctx, tree.Dir{}, files, known.needed)
	return now, err
}

func (c *Check) compare(ctx context.Context) (reason string, err error) {
	past, now := &c.past, c.now
	switch past.outcome {
	case unknown:
		return "no earlier success is known", nil
	case begun:
		return "its last run did not succeed", nil
	case invalidated:
		return past.note + " while it last ran", nil
	}
	reason = cmp.Or(now.key.Change(past.key), now.readChange(past, tree.SameContents))
	if reason != "" {
		return reason, nil
	}
	missing, err := c.scanOutputs(ctx)
	if missing != "" {
		return fmt.Sprintf("output %s is missing", missing), nil
	}
	return change("output", past.outputs, now.outputs, tree.SameContents), err
}

func (c *Check) scanOutputs(ctx context.Context) (missing string, err error) {
	outputs := tree.New(c.node.Dir, c.node.Outputs)
	files, unmatched, err := outputs.Files()
	if len(unmatched) > 0 {
		return tree.Unescape(unmatched[0]), nil
	} else if err != nil {
		return "", err
	}
	c.now.outputs, err = c.checker.hasher.Hash(ctx, outputs.Dir, files, c.past.outputs)
	return "", err
}

// Skip is for a job that is up to date. It notes the files that have only been
// touched or copied, so that the next check need not hash them again.
func (c *Check) Skip() {
	if c.now.hasNewerStamps(&c.past) {
		c.now.outcome = succeeded
		_ = c.checker.records.Write(c.name, c.now.encode()) // The old record still holds.
	}
}

// Begin must come before the job runs. It invalidates the last success, so that
// neither a failure nor a KILL can leave the job up to date.
func (c *Check) Begin() error {
	begin := cmp.Or(c.now, &record{})
	begin.outcome, begin.note = begun, rand.Text()
	err := c.checker.records.Write(c.name, begin.encode())
	if err != nil {
		c.checker.records.Remove(c.name)
	}
	return err
}

// Succeed records the success, if what the job read is still as Check found it.
func (c *Check) Succeed(ctx context.Context) {
	records := c.checker.records
	if c.now == nil || !c.complete(ctx) {
		records.Remove(c.name)
		return
	}
	_ = records.Write(c.name, c.now.encode()) // If not, the record of Begin makes it run again.
}

// complete fills in the record, and reports whether it can be trusted.
func (c *Check) complete(ctx context.Context) bool {
	after, err := c.scanInputs(ctx, c.now)
	if err != nil {
		return false
	}
	missing, err := c.scanOutputs(ctx)
	// If another run has begun the same job meanwhile, there is no telling whose outputs these are.
	if missing != "" || err != nil || decode(c.checker.records.Read(c.name)).note != c.now.note {
		return false
	}
	edit := after.readChange(c.now, untouched)
	c.now.inputs, c.now.needed = after.inputs, after.needed
	c.now.outcome, c.now.note = succeeded, edit
	if edit != "" {
		c.now.outcome = invalidated
	}
	return true
}

// MissingOutput returns the first of the job's outputs that matches nothing, or "".
func MissingOutput(j *job.Job) string {
	// What cannot be read is there, as far as anyone can tell.
	if _, unmatched, _ := tree.New(j.Dir, j.Outputs).Files(); len(unmatched) > 0 {
		return tree.Unescape(unmatched[0])
	}
	return ""
}
