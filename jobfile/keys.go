package jobfile

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/job/schedule"
	"github.com/taskq/taskq/internal/text/hint"
)

// draft is a job before its needs are looked up and its matrix is expanded.
type draft struct {
	job.Job
	at, nameAt position
	axes       []axis
	// size is the number of jobs that it stands for.
	size int
	// members holds their names, if they have any.
	members []string
	needs   []need
	// memberNeeds is nil unless a need holds a matrix variable, and dirVaries false unless dir does.
	memberNeeds [][]string
	dirVaries   bool
	visit       visit
	// isDefaults marks the draft that holds a file's defaults, and is no job.
	isDefaults bool
}

// job reads an item of a list of jobs.
func (p *parser) job(n *yaml.Node, base job.Job) *draft {
	d := newDraft(n, base)
	p.fill(d, n)
	return d
}

// namedJob reads an entry of a mapping of jobs.
func (p *parser) namedJob(e entry, base job.Job) *draft {
	d := newDraft(e.key, base)
	name, _ := p.word(entry{"name", e.key, e.key})
	if isUnlikelyName(name) && e.value.Kind != yaml.MappingNode {
		p.fail(e.key, `indent it under its job, or start the job's first line with "- "; if it is a job, give it the key cmd`,
			"this would be a job named %q", name)
		return d
	}
	d.Name = name
	p.fill(d, e.value)
	if d.Name != name {
		p.failAt(d.nameAt, "in a mapping of jobs the key is the name: remove this line", "job %.60q has a second name", name)
		d.Name = name
	}
	return d
}

// isUnlikelyName reports whether a job's name is rather a key that is not indented enough.
func isUnlikelyName(name string) bool {
	switch strings.ToLower(name) {
	case "run", "cleanup", "env", "ready", "service", "shell", "rerun":
		return false
	}
	return isReserved(name)
}

func newDraft(n *yaml.Node, base job.Job) *draft {
	base.Line = n.Line
	return &draft{Job: base, at: positionOf(n), nameAt: positionOf(n), size: 1}
}

func (p *parser) fill(d *draft, n *yaml.Node) {
	if n.Kind != yaml.MappingNode {
		d.Cmd = p.command(entry{"the command", n, n})
		p.checkBareCommand(n)
		return
	}
	entries := p.entries(n, keyName)
	hasCommand := find(entries, "cmd") != nil
	if !hasCommand && !p.isJSON && len(entries) == 1 && !resemblesJobKey(entries[0]) {
		p.fail(n, quoteHint+`; to name a job, give it the keys name and cmd`, "YAML reads this command as a mapping")
		return
	}
	before := p.failures
	for _, e := range entries {
		p.set(d, e)
	}
	p.checkVariables(d, entries)
	p.matchGlobs(d)
	if d.axes != nil {
		p.spend(d.at, d.size*d.valuesPerMember())
	}
	if p.failures > before {
		return
	}
	if gathers := len(d.needs) > 0 && d.Name != ""; !hasCommand && !gathers {
		p.fail(n, `add cmd; if these keys belong to the job above, remove the "- "`, "this job has no command")
	}
	p.checkCombination(d, entries)
}

func find(entries []entry, name string) *entry {
	if i := slices.IndexFunc(entries, func(e entry) bool { return e.name == name }); i >= 0 {
		return &entries[i]
	}
	return nil
}

func resemblesJobKey(e entry) bool {
	name, _, _ := strings.Cut(e.name, ":")
	return hint.Closest(name, append(jobKeys(), "command")) != "" || foreignKey(e.name) != ""
}

// foreignKey gives our key for one that other tools have.
func foreignKey(name string) string {
	switch name {
	case "script", "cmds", "commands", "exec":
		return "cmd"
	case "depends_on", "depends", "deps", "dependencies", "after", "requires":
		return "needs"
	case "cwd", "workdir", "working_dir", "working_directory", "directory":
		return "dir"
	case "environment", "variables", "vars":
		return "env"
	case "continue_on_error", "ignore_error", "ignore_errors":
		return "allow_failure"
	case "retry", "attempts":
		return "retries"
	case "description", "summary":
		return "desc"
	case "dotenv", "env_files":
		return "env_file"
	case "sources", "input":
		return "inputs"
	case "generates", "output":
		return "outputs"
	case "when", "condition":
		return "if"
	case "schedule":
		return "cron"
	case "interval":
		return "every"
	case "timezone", "time_zone":
		return "tz"
	}
	return ""
}

func (p *parser) set(d *draft, e entry) {
	switch key := findKey(e.name); {
	case key == nil:
		p.unknownJobKey(e)
	case isNull(e.value) && e.name != "cmd" && e.value.Value != "~":
	default:
		key.read(p, d, e)
	}
}

func (p *parser) unknownJobKey(e entry) {
	switch ours := foreignKey(e.name); {
	case e.name == "jobs":
		p.unknownKey(e, nil, "jobs belongs at the top of a jobfile, which on stdin takes --format yaml")
	case ours != "":
		p.unknownKey(e, nil, `did you mean "`+ours+`"?`)
	case isEmpty(e.value) && !strings.Contains(e.name, ":"):
		p.unknownKey(e, jobKeys(), "inside {…} a comma ends a value: quote a command that holds one")
	default:
		p.unknownKey(e, append(jobKeys(), "command"), "a job takes "+strings.Join(jobKeys(), ", "))
	}
}

func (p *parser) checkSchedule(n *yaml.Node, spec schedule.Spec) {
	if p.schedules == nil {
		p.schedules = map[schedule.Spec]error{}
	}
	err, known := p.schedules[spec]
	if !known && !p.full() {
		_, err = schedule.New(spec)
		p.schedules[spec] = err
	}
	if err != nil {
		p.fail(n, hint.Of(err), "%.200v", err)
	}
}

// checkCombination refuses keys that exclude each other or would do nothing.
func (p *parser) checkCombination(d *draft, entries []entry) {
	refuse := func(when bool, key, message, hint string) {
		if when {
			p.fail(find(entries, key).key, hint, "%s", message)
		}
	}
	refuse(d.Service && d.OnlyGathers() && len(d.needs) > 0, "service", "a service needs a command", "add cmd, or remove service")
	refuse(d.Ready != "" && !d.Service, "ready", "ready is only for a service", "add service: true")
	refuse(d.Times != 0 && !d.Repeats(), "times", "times is only for a job that repeats", "add every or cron; to try again after a failure, use retries")
	refuse(d.TZ != "" && d.At == "" && !d.Repeats(), "tz", "tz is only for a job with a schedule", "add at or cron; to give the command a zone, set TZ in env")
	refuse(d.Repeats() && len(d.needs) > 0, "needs", "a job that repeats cannot have needs", "let its command wait for what it needs")
	refuse(d.Repeats() && d.Service, "service", "a service cannot repeat", "remove service, or every and cron")
	refuse(d.Service && d.Interactive, "interactive", "a service cannot be interactive: it would keep the terminal for the whole run",
		"use tty: true, or remove service")
	refuse(d.Service && len(d.Outputs) > 0, "outputs", "a service has no outputs, as it never finishes making them", "remove outputs, or let a job that it needs make them")
	refuse(d.Service && d.Slots != 0, "slots", "a service takes no slot", "remove slots")
	refuse(d.Service && len(d.Uses) > 0, "uses", "a service cannot use a resource: the jobs that need it could wait for ever",
		"give it its units in env, and leave them out of resources")
	if d.Cron != "" && d.Every != 0 {
		p.checkSchedule(find(entries, "every").key, schedule.Spec{Cron: d.Cron, Every: d.Every})
	}
	if d.At != "" && d.Delay != 0 {
		p.checkSchedule(find(entries, "delay").key, schedule.Spec{At: d.At, Delay: d.Delay})
	}
}
