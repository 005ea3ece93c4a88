// Package uptodate decides whether a job has to run. It is skipped only if all that
// taskq can see of it is as at its last success: its key, its inputs, the scripts that
// it runs, its outputs, and what its direct and indirect needs pass on. The package
// knows nothing of scheduling, of processes or of the display.
package uptodate

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taskq/taskq/internal/files/state"
	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
)

// Checker serves the jobs of one input, from any number of goroutines.
type Checker struct {
	// Ask returns what one of a job's Probes prints. It is called many times for each.
	Ask func(ctx context.Context, j *job.Job, probe string) (string, error)

	*home
	files  Files
	hasher tree.Hasher
	scan   atomic.Pointer[scan]
	// shared holds a *sharedList by name, and changes a needChange by the ID of a job that has run.
	shared, changes sync.Map
	// roots serves once, for rootOf.
	roots sync.Map
	// homes holds a *home for each included jobfile.
	homes sync.Map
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
	return &Checker{home: newHome(records, path), files: files}
}

// RecordName identifies a job by its name, or if it has none by its definition.
func (c *Checker) RecordName(j *job.Job) string {
	parts := job.Name
	if j.Name == "" {
		parts = job.Command | job.Directory | job.Variables | job.Patterns
	}
	return "job-" + c.portableJob(j).Digest(c.homeOf(j).jobfile, parts).String()
}

// keyOf returns all but files that decides what a job makes.
func (c *Checker) keyOf(j *job.Job) job.Key {
	return c.portableJob(j).Key(job.Command, job.Shell, job.Directory, job.Variables, job.Inherited, job.Options).
		With("use of --remote or --transfer", strconv.Itoa(int(c.files)))
}

func (c *Checker) keyWithAnswers(ctx context.Context, j *job.Job) (job.Key, error) {
	if len(j.Probes) == 0 {
		return c.keyOf(j), nil
	}
	answers, err := c.AnswersOf(ctx, j)
	return c.keyOf(j).With("{sh: …} input", answers), err
}

// Stdout is what a job without outputs has printed, which is its result.
type Stdout struct {
	Text string
	// HasStderr is set if both streams went through one pipe.
	HasStderr bool
	// Lost is set if it could not be kept.
	Lost bool
}

// Check is how a job stood before it ran.
type Check struct {
	// Reason says why the job has to run. It is empty if the job is up to date.
	Reason string
	// Unmatched holds the patterns of its inputs that match nothing, and are not optional.
	Unmatched []string
	// Stdout is that of its last success.
	Stdout Stdout

	checker *Checker
	node    *job.Node
	name    string
	outputs tree.Set
	// stored is the past record as it was read.
	stored    []byte
	past, now record
	// seen is from before the job ran, which was at began, and after from its success.
	seen, after *reading
	began       time.Time
	// outputsRead is the latest list of the job's outputs, or nil.
	outputsRead []tree.Entry
	// changed is Reason, but for a need that declares no files.
	changed string
}

// reading is all that goes into a job, at one time.
type reading struct {
	scan                   *scan
	inputs, scripts, found *fileList
	// probeErr is from an {sh: …} input.
	probeErr error
	needs    upstream
}

func (r *reading) err() error {
	return cmp.Or(r.inputs.err, r.scripts.err, r.found.err, r.probeErr, r.needs.err)
}

// Check compares a job that CanBeUpToDate with its last success. It writes nothing.
func (c *Checker) Check(ctx context.Context, n *job.Node) *Check {
	check := &Check{checker: c, node: n, name: c.RecordName(n.Job), outputs: tree.New(n.Dir, n.Outputs)}
	check.stored = c.homeOf(n.Job).read(check.name)
	check.past = decode(check.stored)
	check.now, check.Stdout = check.past, check.past.stdout
	check.seen = check.read(ctx, nil)
	check.Unmatched = required(n.Job, check.seen.inputs.unmatched)
	check.changed = check.compare(ctx)
	check.Reason = cmp.Or(check.changed, check.seen.needs.undeclared)
	return check
}

// Changed reports whether Check finds a reason to run the job, other than a need that declares no files.
func (c *Checker) Changed(ctx context.Context, n *job.Node) bool {
	return c.Check(ctx, n).changed != ""
}

func required(j *job.Job, patterns []string) []string {
	return slices.DeleteFunc(slices.Clone(patterns), func(p string) bool { return slices.Contains(j.Optional, p) })
}

// read looks at all that goes into the job, and notes it in c.now. It lists the inputs unless it is given them.
func (c *Check) read(ctx context.Context, inputs *fileList) *reading {
	s, n := c.checker.currentScan(), c.node
	if inputs == nil {
		inputs = s.list(ctx, n.Dir, n.Inputs, c.now.inputs.entries)
	}
	r := &reading{
		scan:    s,
		inputs:  inputs,
		scripts: s.list(ctx, n.Dir, scriptsOf(n.Job), c.now.scripts.entries),
		found:   s.list(ctx, n.Dir, escapeAll(Found(n.Job)), c.now.found.entries),
		needs:   s.upstreamOf(ctx, n),
	}
	if c.seen == nil { // A later answer says nothing of what the job has used.
		c.now.key, r.probeErr = c.checker.keyWithAnswers(ctx, n.Job)
	}
	c.now.graph, c.now.found = r.needs.digest, r.found.toStore(c.outputs)
	c.now.inputs, c.now.scripts = r.inputs.toStore(c.outputs), r.scripts.toStore(c.outputs)
	return r
}

func (c *Check) compare(ctx context.Context) (reason string) {
	const unreadable = "its files cannot be checked: "
	past, now, seen := &c.past, &c.now, c.seen
	switch {
	case seen.err() != nil:
		return unreadable + seen.err().Error()
	case past.outcome == unknown:
		return "no earlier success is known"
	case past.outcome == begun:
		return "its last run did not succeed"
	case past.outcome != succeeded:
		return past.note + " while it last ran"
	case len(c.Unmatched) > 0:
		return "no file matches its input " + tree.Unescape(c.Unmatched[0])
	case past.stdout.Lost:
		return "what it printed was too long to keep, or held a secret"
	}
	reason = cmp.Or(now.key.Change(past.key), seen.inputs.changeSince(past.inputs, "input", c.outputs),
		seen.scripts.changeSince(past.scripts, "script", c.outputs), seen.needs.unmatched)
	if reason != "" {
		return reason
	}
	if now.graph != past.graph && c.digestOfNeeds(ctx, seen) != past.needs {
		return c.changeOfNeeds(ctx)
	}
	outputs := c.readOutputs(ctx, seen.scan)
	switch {
	case outputs.err != nil:
		return unreadable + outputs.err.Error()
	case len(outputs.unmatched) > 0:
		return "output " + tree.Unescape(outputs.unmatched[0]) + " is missing"
	case len(seen.found.unmatched) > 0: // It may have lain in an isolated directory, and stand for a file here.
		return "its depfile names " + tree.Unescape(seen.found.unmatched[0]) + ", which is missing"
	}
	return cmp.Or(outputs.changeSince(past.outputs, "output", tree.Set{}),
		seen.found.changeSince(past.found, "input", c.outputs))
}

func (c *Check) readOutputs(ctx context.Context, s *scan) *fileList {
	outputs := s.list(ctx, c.node.Dir, c.node.Outputs, c.now.outputs.entries)
	c.now.outputs, c.outputsRead = outputs.toStore(tree.Set{}), outputs.entries
	return outputs
}

// OutputsOfSuccess returns the job's outputs as Succeed has found them. It is nil unless that has recorded a success.
func (c *Check) OutputsOfSuccess() []tree.Entry {
	if c.after == nil {
		return nil
	}
	return c.outputsRead
}

// Outputs returns the job's outputs as they were when they were last hashed, which may be in an earlier run.
func (c *Check) Outputs() []tree.Entry {
	if c.outputsRead != nil {
		return c.outputsRead
	}
	if shared := c.checker.sharedListOf(c.node.Dir, c.node.Outputs).all()[0]; shared != nil {
		return shared
	}
	return c.past.outputs.entries
}

// Skip is for a job that is up to date. It notes the files that have only been
// touched or copied, so that the next check need not hash them again.
func (c *Check) Skip() {
	if data := c.now.encode(); !bytes.Equal(data, c.stored) {
		_ = c.checker.Records(c.node.Job).Write(c.name, data) // The old record still holds.
	}
}

// Begin must come before the job runs. It invalidates the last success, so that
// neither a failure nor a KILL can leave the job up to date.
func (c *Check) Begin() error {
	c.began = time.Now()
	c.now.outcome, c.now.note, c.now.stdout = begun, rand.Text(), Stdout{}
	err := c.checker.Records(c.node.Job).Write(c.name, c.now.encode())
	if err != nil {
		c.checker.Records(c.node.Job).Remove(c.name)
	}
	return err
}

// Succeed records the success, and whether what the job read is still as Check found it.
func (c *Check) Succeed(ctx context.Context, stdout Stdout) { c.succeed(ctx, stdout, true) }

// Restored is Succeed for a job whose outputs have come from a cache.
func (c *Check) Restored(ctx context.Context, stdout Stdout) { c.succeed(ctx, stdout, false) }

func (c *Check) succeed(ctx context.Context, stdout Stdout, ran bool) {
	c.checker.Rescan()
	var inputs *fileList
	if !ran { // What was restored belongs to the inputs that gave the key, whatever they are now.
		inputs = c.seen.inputs
	}
	records, now, after := c.checker.Records(c.node.Job), &c.now, c.read(ctx, inputs)
	outputs := c.readOutputs(ctx, after.scan)
	// If another run has begun the same job meanwhile, there is no telling whose result this is.
	if cmp.Or(c.seen.err(), after.err(), outputs.err) != nil || decode(records.Read(c.name)).note != now.note {
		records.Remove(c.name)
		return
	}
	now.needs, now.stdout = c.digestOfNeeds(ctx, c.seen), stdout
	if c.digestOfNeeds(ctx, after) != now.needs {
		now.graph = tree.Digest{}
	}
	c.after = after
	now.outcome, now.note = c.outcome(ctx, after, ran)
	c.noteChange(outputs)
	_ = records.Write(c.name, now.encode()) // If not, the record of Begin makes it run again.
}

// outcome looks for a change, while the job ran, in what it may have read.
func (c *Check) outcome(ctx context.Context, after *reading, ran bool) (_ outcome, note string) {
	before := c.seen
	note = cmp.Or(after.inputs.touchSince(before.inputs, "input", c.outputs),
		after.scripts.touchSince(before.scripts, "script", c.outputs), c.touchOfNeeds(ctx, after),
		c.touchOfFound(after))
	if note != "" {
		return invalidated, note
	} else if !ran {
		return succeeded, ""
	}
	// A job that makes temporary files among its inputs does so each time, so two runs in a row tell.
	dir := after.inputs.transientSince(before.inputs)
	isKnown := c.past.outcome == transient || c.past.makesTemporaries
	c.now.makesTemporaries = dir != "" && isKnown && c.now.key.Change(c.past.key) == ""
	if dir != "" && !c.now.makesTemporaries {
		return transient, "a file came and went in " + dir
	}
	return succeeded, ""
}

// MissingOutput returns the first of the job's outputs that matches nothing, or "".
func MissingOutput(j *job.Job) string {
	// What cannot be read is there, as far as anyone can tell.
	if unmatched := tree.New(j.Dir, j.Outputs).List().Unmatched; len(unmatched) > 0 {
		return tree.Unescape(unmatched[0])
	}
	return ""
}
