// Package jobfile reads jobs from every input format: YAML and
// JSON jobfiles, command lines and JSON Lines. It knows nothing of processes
// or the terminal.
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
		return nil, problemIn(name, "", problem{message: "the jobfile is larger than the limit of 8 MiB", hint: streamHint})
	}
	var text strings.Builder
	text.Grow(len(data))
	if _, err := io.Copy(&text, records.Text(bytes.NewReader(data))); err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	p := newParser(name, newSource(text.String(), 1, lineBreaks))
	p.resources = d.Resources
	file := &File{}
	if root := p.document(data); root != nil {
		drafts := p.file(root, file, d)
		file.Resources = p.resources
		p.releaseTree()
		file.Jobs = p.expand(drafts)
		p.blameNoBreakSpaces()
	}
	if err := p.err(); err != nil {
		return nil, err
	}
	return file, nil
}

// releaseTree drops the nodes, which take 30 times the room of their text. Their
// memory goes back to the system, since the one slice of jobs fits none of its gaps.
func (p *parser) releaseTree() {
	p.root, p.aliased, p.longCommands, p.winners = nil, nil, nil, nil
	if len(p.source.text) > largestFile/4 {
		debug.FreeOSMemory()
	}
}

func topLevelKeys() []string {
	return []string{"jobs", "default", "defaults", "concurrency", "order", "resources"}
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

func (p *parser) file(root *yaml.Node, file *File, d Defaults) []*draft {
	switch {
	case root.Kind == yaml.SequenceNode:
		return p.jobs(root, d.job())
	case !hasTopLevelKey(root) && p.notJobfile():
		return nil
	case root.Kind != yaml.MappingNode:
		p.fail(root, `start each job's line with "- "`, "a jobfile is a list of jobs, or a mapping with the key jobs")
		return nil
	}
	base := job.Job{Backoff: standardBackoff}
	var jobs *yaml.Node
	for _, e := range p.entries(root, keyName) {
		switch {
		case e.name == "jobs":
			jobs = e.value
		case e.name == "default":
			p.defaultJobs = p.defaultNames(e)
			for _, n := range p.defaultJobs {
				file.Default = append(file.Default, n.name)
			}
		case e.name == "defaults":
			p.defaults(e, &base)
		case e.name == "concurrency":
			if !isNull(e.value) {
				file.Concurrency = new(p.count(e, 0))
			}
		case e.name == "order":
			file.Order = p.order(e)
		case e.name == "resources":
			p.declareResources(e)
		case isExtension(e.name):
		case keyHas(e.name, inDefaults):
			p.unknownKey(e, nil, "put it under defaults, or in a job")
		case findKey(e.name) != nil:
			p.unknownKey(e, nil, `it belongs in a job: start the job's first line with "- "`)
		default:
			p.unknownKey(e, topLevelKeys(), "the top level takes jobs, default, defaults, concurrency, order, resources and x-… keys; jobs go under jobs")
		}
	}
	if jobs == nil || isNull(jobs) || isEmpty(jobs) {
		return nil
	}
	return p.jobs(jobs, d.over(base))
}

func (p *parser) defaults(section entry, base *job.Job) {
	if isNull(section.value) || isEmpty(section.value) {
		return
	}
	if section.value.Kind != yaml.MappingNode {
		p.fail(section.value, "indent keys under it, such as timeout: 10m", "defaults must be a mapping")
		return
	}
	d := draft{Job: *base, isDefaults: true}
	for _, e := range p.entries(section.value, keyName) {
		switch {
		case keyHas(e.name, inDefaults):
			p.set(&d, e)
		case findKey(e.name) != nil:
			p.fail(e.key, "set it in each job, or share it with an anchor and <<", "%s cannot have a default", e.name)
		default:
			p.unknownKey(e, defaultKeys(), "defaults takes "+strings.Join(defaultKeys(), ", "))
		}
	}
	*base = d.Job
}

// jobs reads the list or the mapping of jobs.
func (p *parser) jobs(node *yaml.Node, base job.Job) []*draft {
	drafts := make([]*draft, 0, min(len(node.Content), mostJobs))
	total := 0
	add := func(d *draft) bool {
		total += d.size
		if total > mostJobs {
			p.abort(d.at, streamHint, "more than the limit of 200,000 jobs, counting aliases and matrices")
		}
		drafts = append(drafts, d)
		return !p.aborted
	}
	switch node.Kind {
	case yaml.SequenceNode:
		if len(node.Content) > mostJobs {
			add(&draft{at: positionOf(node.Content[mostJobs]), size: len(node.Content)})
			return nil
		}
		for _, item := range node.Content {
			if !add(p.job(p.resolve(item), base)) {
				return nil
			}
		}
	case yaml.MappingNode:
		for _, e := range p.entries(node, asTyped) {
			if !add(p.namedJob(e, base)) {
				return nil
			}
		}
	default:
		p.fail(node, `start each job's line with "- ", a dash and a space`, "jobs must be a list or a mapping")
	}
	return drafts
}

// expand checks the drafts against each other and makes jobs of them.
func (p *parser) expand(drafts []*draft) []job.Job {
	names, total := &nameIndex{targets: make(map[string]target, len(drafts))}, 0
	for _, d := range drafts {
		p.declare(d, names)
		total += d.size
	}
	for _, d := range drafts {
		p.link(d, names)
	}
	for _, n := range p.defaultJobs {
		if _, known := names.targets[n.name]; !known {
			p.failAt(n.at, names.hintFor(n.name), "no job is named %.60q", n.name)
		}
	}
	p.findCycles(drafts)
	if len(p.list) > 0 || total == 0 {
		return nil
	}
	jobs := make([]job.Job, 0, total)
	for _, d := range drafts {
		jobs = d.appendJobs(jobs)
	}
	return jobs
}
