package jobfile

import (
	"cmp"
	"time"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/job/schedule"
)

// jobKeys is the table of a job's keys. Reading a value consults the table, so init has to fill it.
var jobKeys []*key

func init() {
	const (
		localOnly   = "uses service or cleanup, which need a local run"
		ownTerminal = "is interactive, which needs a local run"
	)
	var (
		scriptIt = reason{localOnly, "drop --remote, or start and clean up in a script around the run"}
		runHere  = reason{localOnly, "run the file here with `taskq run FILE`"}
		noFiles  = reason{
			"has inputs or outputs, which a queued job cannot have",
			"run the file on the workers with `taskq run --remote FILE`",
		}
	)
	jobKeys = []*key{{
		name: "cmd", traits: reserved | shellText, identity: job.Command,
		about:   "The command, as for sh -c.",
		value:   requiredCommand.in(func(d *draft) *string { return &d.Cmd }),
		foreign: []string{"script", "cmds", "commands", "exec"},
	}, {
		name: "name", traits: reserved, identity: job.Name,
		about: "A unique name, for needs, --only and the output.",
		value: value{textSchema, (*parser).jobName},
	}, {
		name: "delay", traits: reserved,
		about: "How long to wait before starting: from the start of the run, or from the end of the last need.",
		value: duration.in(func(d *draft) *time.Duration { return &d.Delay }),
		check: func(d *draft) error { return schedule.Spec{At: d.At, Delay: d.Delay}.Conflict() },
	}, {
		name: "timeout", traits: reserved | inDefaults,
		about: "Stop an attempt after this long. 0 is no limit.",
		value: duration.in(func(d *draft) *time.Duration { return &d.Timeout }),
	}, {
		name: "needs", traits: reserved,
		about:   "The jobs that must succeed first: names, or globs of names.",
		value:   value{textsSchema, func(p *parser, d *draft, e entry) { d.needs = p.names(e, "a need") }},
		foreign: []string{"depends_on", "depends", "deps", "dependencies", "requires"},
		check: func(d *draft) error {
			return forbid(d.Repeats() && len(d.needs) > 0,
				"a job that repeats cannot have needs", "let its command wait for what it needs")
		},
	}, {
		name: "after", traits: commonName,
		about: "The jobs that must end first, in whatever way, if they are in the run.",
		value: value{textsSchema, func(p *parser, d *draft, e entry) { d.after = p.names(e, "a name in after") }},
		check: func(d *draft) error {
			return forbid(d.Repeats() && len(d.after) > 0, "a job that repeats cannot have after", "remove it")
		},
		usedBy:    func(j *job.Job) bool { return len(j.After) > 0 },
		notQueued: reason{"has after, which a queued job cannot have", "use needs"},
	}, {
		name: "retries", traits: reserved | inDefaults,
		about:   "Extra attempts after a failure or a timeout, or forever.",
		value:   retries.in(func(d *draft) *int { return &d.Retries }),
		foreign: []string{"retry", "attempts"},
	}, {
		name: "backoff", traits: reserved | inDefaults,
		about: "The pause before the first retry. It doubles each time.",
		value: duration.in(func(d *draft) *time.Duration { return &d.Backoff }),
	}, {
		name: "allow_failure", traits: reserved,
		about:   "A failure fails neither the run nor the jobs that need this one.",
		value:   boolean.in(func(d *draft) *bool { return &d.AllowFailure }),
		foreign: []string{"continue_on_error", "ignore_error", "ignore_errors"},
	}, {
		name: "env", traits: reserved | commonName | inDefaults, identity: job.Variables,
		about: "Variables to add to the environment. $NAME, ${NAME:-default} and a leading ~/ are expanded, " +
			"and {sh: COMMAND} is its output.",
		value:     value{envSchema, (*parser).addEnv},
		foreign:   []string{"environment", "variables", "vars"},
		usedBy:    func(j *job.Job) bool { return j.Computes },
		notQueued: reason{"has {sh: …} in its env, which a queued job cannot have", "use $(…) in its command"},
	}, {
		name: "dir", traits: reserved | inDefaults, identity: job.Directory,
		about:   "The working directory, relative to the current one. It is expanded as env is.",
		value:   value{textSchema, func(p *parser, d *draft, e entry) { d.Dir, _ = p.word(e) }},
		foreign: []string{"cwd", "workdir", "working_dir", "working_directory", "directory"},
	}, {
		name: "shell", traits: reserved | commonName | inDefaults, identity: job.Shell,
		about: "A shell and its flags, such as bash -o pipefail.",
		value: value{stringSchema, func(p *parser, d *draft, e entry) { d.Shell, _ = p.word(e) }},
	}, {
		name: "tty", traits: inDefaults, identity: job.Options,
		about: "Give the job a terminal of its own, with a stdin that stays open.",
		value: boolean.in(func(d *draft) *bool { return &d.TTY }),
	}, {
		name: "interactive", identity: job.Options,
		about: "Give the job the real terminal, while the output of the others waits.",
		value: boolean.in(func(d *draft) *bool { return &d.Interactive }),
		check: func(d *draft) error {
			return forbid(d.Interactive && d.Service,
				"a service cannot be interactive: it would keep the terminal for the whole run",
				"use tty: true, or remove service")
		},
		usedBy:    func(j *job.Job) bool { return j.Interactive },
		notQueued: reason{ownTerminal, "use tty: true if it needs no keyboard"},
		notRemote: reason{ownTerminal, "drop --remote, or use tty: true if it needs no keyboard"},
	}, {
		name: "stop_signal", traits: inDefaults,
		about: "The signal that stops the job, whatever the reason.",
		value: signal.in(func(d *draft) *string { return &d.StopSignal }),
	}, {
		name: "grace", traits: inDefaults,
		about: "How long the job gets to stop before it is killed. It beats --grace.",
		value: value{durationSchema, func(p *parser, d *draft, e entry) { d.Grace = new(p.duration(e)) }},
	}, {
		name: "service", traits: reserved | commonName,
		about: "Run in the background, without a slot, for as long as other jobs need it.",
		value: boolean.in(func(d *draft) *bool { return &d.Service }),
		check: func(d *draft) error {
			return cmp.Or(
				forbid(d.Service && d.OnlyGathers() && len(d.needs) > 0,
					"a service needs a command", "add cmd, or remove service"),
				forbid(d.Service && d.Repeats(), "a service cannot repeat", "remove service, or every and cron"))
		},
		usedBy:    func(j *job.Job) bool { return j.Service },
		notQueued: runHere, notRemote: scriptIt,
	}, {
		name: "ready", traits: reserved | shellText,
		about: "A command that succeeds, or an http://, https:// or tcp:// address that answers, " +
			"once the service can be used.",
		value: commandOrAddress.in(func(d *draft) *string { return &d.Ready }),
		check: func(d *draft) error { return forbid(!d.Service, "ready is only for a service", "add service: true") },
	}, {
		name:  "reuse",
		about: "Use the service of a stack that is running in this directory, if it is ready and the same.",
		value: boolean.in(func(d *draft) *bool { return &d.Reuse }),
		check: func(d *draft) error {
			return forbid(d.Reuse && !d.Service, "reuse is only for a service", "add service: true")
		},
	}, {
		name: "cleanup", traits: reserved | commonName | shellText,
		about:     "A command to run at the end of the run if this job started.",
		value:     optionalCommand.in(func(d *draft) *string { return &d.Cleanup }),
		usedBy:    func(j *job.Job) bool { return j.Cleanup != "" },
		notQueued: runHere, notRemote: scriptIt,
	}, {
		name: "matrix", traits: reserved, identity: job.Name | job.Variables,
		about: "Variables and their values: one job for each combination.",
		value: value{matrixSchema, func(p *parser, d *draft, e entry) { d.matrix = p.matrix(e) }},
	}, {
		name:    "desc",
		about:   "What the job is for, as --list shows it.",
		value:   value{textSchema, func(p *parser, d *draft, e entry) { d.Desc, _ = p.word(e) }},
		foreign: []string{"description", "summary"},
	}, {
		name: "if", traits: shellText,
		about:     "A command whose failure leaves the job out. Its dependants go on.",
		value:     optionalCommand.in(func(d *draft) *string { return &d.If }),
		foreign:   []string{"when", "condition"},
		usedBy:    func(j *job.Job) bool { return j.If != "" },
		notQueued: reason{"has an if, which a queued job cannot have", "begin its command with: CONDITION || exit 0"},
	}, {
		name: "inputs", identity: job.Patterns,
		about: "Paths, globs, !exclusions, $VARIABLES, {sh: COMMAND} for what it prints, " +
			"and {optional: PATTERN} for one that may match nothing. " +
			"The job is skipped while nothing has changed since it succeeded.",
		value:     value{inputsSchema, (*parser).inputs},
		foreign:   []string{"sources", "input"},
		usedBy:    func(j *job.Job) bool { return j.Inputs != nil },
		notQueued: noFiles,
	}, {
		name: "outputs", identity: job.Patterns,
		about:   "The paths or globs that the job makes. It fails if one is missing.",
		value:   patterns.in(func(d *draft) *[]string { return &d.Outputs }),
		foreign: []string{"generates", "output"},
		check: func(d *draft) error {
			return forbid(d.Service && len(d.Outputs) > 0, "a service has no outputs, as it never finishes making them",
				"remove outputs, or let a job that it needs make them")
		},
		usedBy:    func(j *job.Job) bool { return j.Outputs != nil },
		notQueued: noFiles,
	}, {
		name: "depfile", identity: job.Patterns,
		about: "A file that the job writes, as cc -MMD does, and that names further inputs.",
		value: value{stringSchema, (*parser).depfile},
		check: (*draft).declareDepfile,
	}, {
		name: "cache", traits: inDefaults,
		about: "Restore the job's outputs if it has succeeded before with the same inputs. It must declare both.",
		value: value{booleanSchema, (*parser).cache},
		check: (*draft).checkCache,
	}, {
		name: "env_file", traits: inDefaults, identity: job.Variables,
		about:   "Files of NAME=value lines. env beats them, and a later file an earlier one.",
		value:   value{envFilesSchema, (*parser).addEnvFiles},
		foreign: []string{"dotenv", "env_files"},
	}, {
		name: "at", traits: reserved,
		about: "When to start: 14:30, 2027-01-05 14:30 or RFC 3339.",
		value: timeOrDate.in(func(d *draft) *string { return &d.At }),
	}, {
		name: "every", traits: reserved,
		about:   "Repeat at this interval, 100ms or more.",
		value:   interval.in(func(d *draft) *time.Duration { return &d.Every }),
		foreign: []string{"interval"},
		check:   func(d *draft) error { return schedule.Spec{Cron: d.Cron, Every: d.Every}.Conflict() },
	}, {
		name: "cron", traits: reserved,
		about:   "Repeat by a rule of five fields, or @hourly, @daily, @weekly, @monthly or @yearly.",
		value:   cronRule.in(func(d *draft) *string { return &d.Cron }),
		foreign: []string{"schedule"},
	}, {
		name: "tz", traits: reserved,
		about:   "The IANA time zone of at and cron, such as Europe/Berlin.",
		value:   timeZone.in(func(d *draft) *string { return &d.TZ }),
		foreign: []string{"timezone", "time_zone"},
		check: func(d *draft) error {
			return forbid(d.At == "" && !d.Repeats(),
				"tz is only for a job with a schedule", "add at or cron; to give the command a zone, set TZ in env")
		},
	}, {
		name: "times", traits: reserved,
		about: "End a repeat after this many runs.",
		value: count.in(func(d *draft) *int { return &d.Times }),
		check: func(d *draft) error {
			return forbid(!d.Repeats(),
				"times is only for a job that repeats", "add every or cron; to try again after a failure, use retries")
		},
	}, {
		name:  "priority",
		about: "Among ready jobs, the higher starts first. A job's needs inherit it.",
		value: priority.in(func(d *draft) *int { return &d.Priority }),
	}, {
		name:      "slots",
		about:     "How much of -j the job takes, or all if there is less.",
		value:     count.in(func(d *draft) *int { return &d.Slots }),
		check:     func(d *draft) error { return forbid(d.Service, "a service takes no slot", "remove slots") },
		usedBy:    func(j *job.Job) bool { return j.Slots > 1 },
		notRemote: reason{"takes several slots, but a worker gives each job one", "drop slots or --remote"},
	}, {
		name: "memory", traits: inDefaults,
		about: "How much memory to reserve for the job, such as 2G. It starts only when that fits in --memory-limit.",
		value: value{sizeSchema, func(p *parser, d *draft, e entry) { d.Memory = p.size(e) }},
	}, {
		name:  "uses",
		about: "The resources that the job holds: a name, a list, or a mapping of name to number of units.",
		value: value{usesSchema, func(p *parser, d *draft, e entry) { d.Uses = p.uses(e) }},
		check: func(d *draft) error {
			return forbid(d.Service && len(d.Uses) > 0,
				"a service cannot use a resource: the jobs that need it could wait for ever",
				"give it its units in env, and leave them out of resources")
		},
	}, {
		name: "pool", traits: inDefaults,
		about: "With --remote, the pool whose workers run the job.",
		value: poolName.in(func(d *draft) *string { return &d.Pool }),
	}, {
		name: "rerun", traits: reserved | commonName,
		about: "In the queue, false fails a job whose worker died instead of restarting it.",
		value: value{booleanSchema, func(p *parser, d *draft, e entry) { d.NoRerun = !p.boolean(e) }},
	}, {
		name: "late", traits: commonName,
		about: "In the queue, raise an alarm if the job has not started so long after it was due.",
		value: value{durationSchema, func(p *parser, d *draft, e entry) {
			d.Late = p.durationAboveZero(e, "say how long it may wait, as in 30m")
		}},
	}, {
		name: "keep", traits: inDefaults,
		about: "In the queue, how long its runs are remembered; 7d unless set.",
		value: value{durationSchema, func(p *parser, d *draft, e entry) {
			d.Keep = p.durationAboveZero(e, "say for how long, as in 1h or 30d")
		}},
	}}
}
