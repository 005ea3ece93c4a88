// Package jobfile reads jobs from every input format: YAML and JSON jobfiles, command
// lines, JSON Lines, crontabs and Procfiles. It knows nothing of processes or the terminal.
package jobfile

import (
	"bytes"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/records"
)

const (
	largestFile = 8 << 20
	mostJobs    = 200_000
	streamHint  = "stream a larger set of jobs: generate | taskq run --format jsonl"
)

// File is a valid jobfile.
type File struct {
	// Jobs are in file order. Their needs exist and form no cycle.
	Jobs []job.Job
	// Concurrency is nil if the file does not set it. Zero is no limit.
	Concurrency *int
	// Default names the jobs that run when none is named. If it is empty, all do.
	Default []string
	// Resources are those of the file and of the Defaults, which beat them.
	Resources job.Resources
	// Order is empty if the file does not set it.
	Order job.Order
}

// Read reads a YAML or JSON jobfile. The error lists all that is wrong with
// it, each with name, line and column, the line itself and a hint.
func Read(name string, r io.Reader, d Defaults) (*File, error) {
	data, err := io.ReadAll(io.LimitReader(r, largestFile+1))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	if len(data) > largestFile {
		tooLarge := problem{message: "the jobfile is larger than the limit of 8 MiB", hint: streamHint}
		return nil, problemIn(name, "", tooLarge)
	}
	var text strings.Builder
	text.Grow(len(data))
	if _, err := io.Copy(&text, records.Text(bytes.NewReader(data))); err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	p := newParser(name, newSource(text.String(), 1, lineBreaks), d)
	f := &fileDraft{defaults: draft{Job: job.Job{Backoff: standardBackoff}, isDefaults: true}}
	if root := p.document(data); root != nil {
		p.topLevel(root, f)
		drafts := p.jobs(f.jobs, d.over(f.defaults.Job))
		p.releaseTree(f)
		f.Jobs, f.Resources = p.expand(drafts, f.defaultJobs), p.resources
		p.hintAtNoBreakSpaces()
	}
	if !f.listsJobs && len(p.list) == 0 {
		p.add(problem{message: "the jobfile has no jobs", hint: "write some under jobs, or jobs: [] if there are none"})
	}
	if err := p.err(); err != nil {
		return nil, err
	}
	return &f.File, nil
}

// releaseTree drops the nodes, which take 30 times the room of their text. Their
// memory goes back to the system, since the one slice of jobs fits none of its gaps.
func (p *parser) releaseTree(f *fileDraft) {
	f.jobs, p.root, p.aliased, p.longCommands, p.owners = nil, nil, nil, nil, nil
	if len(p.source.text) > largestFile/4 {
		debug.FreeOSMemory()
	}
}

// fileDraft is what the top level says, before the jobs are read.
type fileDraft struct {
	File
	jobs        *yaml.Node
	defaultJobs []need
	defaults    draft
	// listsJobs is set if the file says what its jobs are, even that it has none.
	listsJobs bool
}

// fileKey is a key of a jobfile's top level.
type fileKey struct {
	name, about, schema string
	read                func(*parser, *fileDraft, entry)
}

var fileKeys = []fileKey{
	{"jobs", "The jobs: a list, or a mapping of name to job.", jobsSchema,
		func(_ *parser, f *fileDraft, e entry) { f.jobs = e.value }},
	{"default", "The jobs that run when none is named.", textsSchema, (*parser).defaultJobs},
	{"defaults", "Values for jobs that do not set their own.", defaultsSchema, (*parser).defaults},
	{"cache", "Cache the jobs that declare both inputs and outputs.", booleanSchema,
		func(p *parser, f *fileDraft, e entry) { f.defaults.Cache = new(p.boolean(e)) }},
	{"concurrency", "The most jobs that run at once. 0 is no limit.", concurrencySchema,
		func(p *parser, f *fileDraft, e entry) { f.Concurrency = new(p.count(e, 0, "")) }},
	{"order", "Which ready job starts first: fifo, or longest for the longest remaining path by past durations.",
		orderSchema, func(p *parser, f *fileDraft, e entry) { f.Order = p.order(e) }},
	{"resources", "What jobs take turns with: for each name a count, or a list of its units.", resourcesSchema,
		func(p *parser, _ *fileDraft, e entry) { p.declareResources(e) }},
}

func topLevelKeys() (names []string) {
	for _, k := range fileKeys {
		names = append(names, k.name)
	}
	return names
}

// hasTopLevelKey reports whether root is a mapping that is meant as a jobfile.
func hasTopLevelKey(root *yaml.Node) bool {
	for i := 0; i < len(root.Content); i += 2 {
		if slices.Contains(topLevelKeys(), keyName(root.Content[i].Value)) {
			return true
		}
	}
	return root.Kind == yaml.MappingNode && len(root.Content) == 0
}

func (p *parser) topLevel(root *yaml.Node, f *fileDraft) {
	switch {
	case root.Kind == yaml.SequenceNode:
		f.jobs, f.listsJobs = root, true
	case !hasTopLevelKey(root) && p.notJobfile():
	case root.Kind != yaml.MappingNode:
		p.fail(root, `start each job's line with "- "`, "a jobfile is a list of jobs, or a mapping with the key jobs")
	default:
		for _, e := range p.entries(root, keyName) {
			p.setTopLevel(f, e)
		}
	}
}

func (p *parser) setTopLevel(f *fileDraft, e entry) {
	f.listsJobs = f.listsJobs || e.name == "jobs" && !isEmpty(e.value)
	switch i := slices.Index(topLevelKeys(), e.name); {
	case strings.HasPrefix(e.name, "x_"), i >= 0 && isNull(e.value):
	case i >= 0:
		fileKeys[i].read(p, f, e)
	case findKey(e.name).has(inDefaults):
		p.unknownKey(e, nil, "put it under defaults, or in a job")
	case findKey(e.name) != nil:
		p.unknownKey(e, nil, `it belongs in a job: start the job's first line with "- "`)
	default:
		p.unknownKey(e, topLevelKeys(),
			"the top level takes "+strings.Join(topLevelKeys(), ", ")+" and x-… keys; jobs go under jobs")
	}
}

func (p *parser) defaultJobs(f *fileDraft, e entry) {
	if e.value.Kind == yaml.MappingNode {
		p.fail(e.key, `did you mean "defaults"?`, "default names jobs, and cannot be a mapping")
		return
	}
	f.defaultJobs = p.needs(e)
	for _, n := range f.defaultJobs {
		f.Default = append(f.Default, n.name)
	}
}

func (p *parser) defaults(f *fileDraft, section entry) {
	for _, e := range p.section(section, keyName, "indent keys under it, such as timeout: 10m") {
		switch k := findKey(e.name); {
		case k.has(inDefaults):
			p.set(&f.defaults, e)
		case k != nil:
			p.fail(e.key, "set it in each job, or share it with an anchor and <<", "%s cannot have a default", e.name)
		default:
			p.unknownKey(e, keyNames(inDefaults), "defaults takes "+strings.Join(keyNames(inDefaults), ", "))
		}
	}
}

// jobs reads the list or the mapping of jobs, if there is one.
func (p *parser) jobs(node *yaml.Node, base job.Job) []*draft {
	if node == nil || isEmpty(node) {
		return nil
	}
	const tooMany = "more than the limit of 200,000 jobs, counting aliases and matrices"
	drafts, total := make([]*draft, 0, min(len(node.Content), mostJobs)), 0
	add := func(d *draft) bool {
		drafts, total = append(drafts, d), total+d.matrix.size()
		if total > mostJobs {
			p.abort(d.at, streamHint, tooMany)
		}
		return !p.aborted
	}
	switch {
	case node.Kind == yaml.MappingNode:
		for _, e := range p.entries(node, asTyped) {
			if !add(p.namedJob(e, base)) {
				return nil
			}
		}
	case node.Kind != yaml.SequenceNode:
		p.fail(node, `start each job's line with "- ", a dash and a space`, "jobs must be a list or a mapping")
	case len(node.Content) > mostJobs:
		p.abort(positionOf(node.Content[mostJobs]), streamHint, tooMany)
	default:
		for _, item := range node.Content {
			if !add(p.job(p.resolve(item), base)) {
				return nil
			}
		}
	}
	return drafts
}

// expand checks the drafts against each other and makes jobs of them.
func (p *parser) expand(drafts []*draft, defaultJobs []need) []job.Job {
	names, total := &nameIndex{targets: make(map[string]target, len(drafts))}, 0
	for _, d := range drafts {
		p.declare(d, names)
		total += d.matrix.size()
	}
	for _, d := range drafts {
		p.link(d, names)
	}
	for _, n := range defaultJobs {
		if _, known := names.targets[n.name]; !known {
			p.failAt(n.at, names.hintFor(n.name), "no job is named %.60q", n.name)
		}
	}
	p.refuseCycles(drafts)
	if len(p.list) > 0 || total == 0 {
		return nil
	}
	jobs := make([]job.Job, 0, total)
	for _, d := range drafts {
		jobs = d.appendJobs(jobs)
	}
	return jobs
}
