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
	// Sources are the other files that were read: included ones, and tables.
	Sources []string
	// Includes are patterns for the jobfiles that the includes take in, now or once they exist.
	Includes []string
}

// Read reads a YAML or JSON jobfile, and those that it includes. The error lists all
// that is wrong with them, each with name, line and column, the line itself and a hint.
func Read(name string, r io.Reader, d Defaults) (*File, error) {
	data, err := readAll(name, r)
	if err != nil {
		return nil, err
	}
	pr := &project{defaults: d}
	if err := pr.add(name, data, place{}, false); err != nil {
		return nil, err
	}
	if err := pr.reachOutside(); err != nil {
		return nil, err
	}
	drafts := pr.link()
	file := pr.files[0].File
	file.Resources = pr.resources()
	if err := pr.err(); err != nil {
		return nil, err
	}
	for i, u := range pr.files {
		if i > 0 {
			file.Sources = append(file.Sources, u.name)
		}
		file.Sources, file.Includes = append(file.Sources, u.sheets...), append(file.Includes, u.includePatterns()...)
	}
	file.Jobs = slices.Grow(file.Jobs, pr.jobs)
	for _, d := range drafts {
		file.Jobs = d.appendJobs(file.Jobs)
	}
	return &file, nil
}

func readAll(name string, r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, largestFile+1))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	if len(data) > largestFile {
		tooLarge := problem{message: "the jobfile is larger than the limit of 8 MiB", hint: streamHint}
		return nil, problemIn(name, "", tooLarge)
	}
	return data, nil
}

// parse makes the drafts of one file. What is wrong with them is among its problems.
func parse(name string, data []byte, at place, d Defaults) (*unit, error) {
	var text strings.Builder
	text.Grow(len(data))
	if _, err := io.Copy(&text, records.Text(bytes.NewReader(data))); err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	u := &unit{parser: newParser(name, newSource(text.String(), 1, lineBreaks), d)}
	p, f := u.parser, &u.fileDraft
	p.place, f.defaults = at, draft{Job: job.Job{Backoff: standardBackoff}, isDefaults: true}
	if at.folder != "" {
		f.defaults.From = &job.Included{Path: name, Prefix: at.prefix}
	}
	if root := p.document(data); root != nil {
		p.topLevel(root, f)
		u.drafts, u.isRead = p.jobs(f.jobs, d.over(f.defaults.Job)), true
		p.releaseTree(f)
	}
	u.checkCacheIsUsed()
	if !f.listsJobs && len(f.includes) == 0 && len(p.list) == 0 {
		p.add(problem{message: "the jobfile has no jobs", hint: "write some under jobs, or jobs: [] if there are none"})
	}
	return u, nil
}

// checkCacheIsUsed refuses a file that turns the cache on for none of its jobs.
func (u *unit) checkCacheIsUsed() {
	canBeCached := func(d *draft) bool { return d.CanBeCached() }
	if !u.fileDraft.defaults.asksForCache || len(u.list) > 0 || slices.ContainsFunc(u.drafts, canBeCached) {
		return
	}
	advice := cacheHint
	if len(u.includes) > 0 {
		advice = "included files inherit nothing: write it in each of them, or add --cache"
	}
	u.add(problem{message: "cache is true, but no job of this file can be cached", hint: advice})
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
	// includes are folders, or globs of them.
	includes    []need
	resourcesAt position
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
		func(p *parser, f *fileDraft, e entry) { p.cache(&f.defaults, e) }},
	{"concurrency", "The most jobs that run at once. 0 is no limit.", concurrencySchema,
		func(p *parser, f *fileDraft, e entry) { f.Concurrency = new(p.count(e, 0, "")) }},
	{"order", "Which ready job starts first: fifo, or longest for the longest remaining path by past durations.",
		orderSchema, func(p *parser, f *fileDraft, e entry) { f.Order = p.order(e) }},
	{"resources", "What jobs take turns with: for each name a count, or a list of its units.", resourcesSchema,
		func(p *parser, f *fileDraft, e entry) {
			f.resourcesAt = positionOf(e.key)
			p.declareResources(e)
		}},
	{"include", "Folders, or globs of them, whose taskq.yaml is taken in. Its jobs are named by their path.",
		textsSchema, func(p *parser, f *fileDraft, e entry) { f.includes = p.names(e, "an include") }},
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
	f.defaultJobs = p.names(e, "a default job")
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
