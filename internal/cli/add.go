package cli

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/console"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/shell"
	"github.com/taskq/taskq/jobfile"
)

func addCommand() *cli.Command {
	return &cli.Command{
		Name:      "add",
		Usage:     "add jobs to the queue",
		UsageText: "taskq add [flags] COMMAND\ntaskq add [flags] -f FILE",
		Description: `Stores jobs for taskq worker to run, and prints their names. A job replaces any
of the same name. A file is added whole or not at all, and its repeats replace
those that it added before. With a queue file, jobs get your environment.

Examples:
  taskq add './backup.sh /home'
  taskq add --name report --cron '30 2 * * *' --retries 2 'make report'
  taskq add --needs build --priority 10 'make test'
  taskq add -f jobs.yaml --prune --dry-run
  crontab -l | taskq add -f - --format crontab`,
		Flags: slices.Concat([]cli.Flag{
			general.textOr("name", "call the job `NAME`", "a random one"),
			general.text("file f", "add the jobs of `FILE`; - is stdin"),
			formatFlag(),
			general.list("needs", "start once the queued job `NAME` has succeeded, and skip it if that does not"),
			general.toggle("prune", "remove the jobs that an earlier add of FILE made, and that it no longer has"),
			general.toggle("allow-empty", "let --prune remove all the jobs of a FILE that has none left"),
			general.toggle("force", "take over the jobs of the same names that another file added"),
			general.toggle("dry-run", "show what would be added, replaced, kept and removed, and change nothing"),
		}, specFlags(), jobFlags(), queueFlags()),
		Action: action(add),
	}
}

func add(c *invocation) error {
	if c.isOn("allow-empty") && !c.isOn("prune") {
		return hint.Errorf("add --prune to remove the jobs that the file has lost", "--allow-empty is only for --prune")
	}
	read := commandToAdd
	if c.given("file") {
		read = fileToAdd
	}
	batch, err := read(c)
	switch {
	case err != nil:
		return err
	case batch.Empty():
		note("no jobs to add")
		return nil
	case c.isOn("dry-run"):
		return withAnyQueue(c, func(q *console.Console) error { return q.PreviewAdd(c.ctx, batch) })
	}
	return withAnyQueue(c, func(q *console.Console) error { return q.Add(c.ctx, batch) })
}

func commandToAdd(c *invocation) (console.Batch, error) {
	command, name := c.parsed.Args().First(), c.nonEmpty("name")
	isYAML := strings.HasSuffix(command, ".yaml") || strings.HasSuffix(command, ".yml")
	switch {
	case len(c.operands) == 0:
		c.refuse("as in `taskq add 'make test'`; for a file or piped jobs, `taskq add -f FILE` or -f -",
			"add needs a command")
	case len(c.operands) > 1:
		c.refuse(adviseOneCommand(c.commandLine), "add takes one command, not %d operands", len(c.operands))
	case c.isOn("prune"):
		c.refuse("name the file with -f FILE", "--prune is only for -f")
	case c.isOn("force"):
		c.refuse("--name replaces any job without it", "--force is only for -f")
	case c.given("format"):
		c.refuse("name the input with -f FILE, or -f - for stdin", "--format is only for -f")
	case isYAML && !areWholeCommands(c.operands):
		c.refuse("did you mean "+pasteable(append([]string{"add", "-f", command}, c.flags...)...)+"?",
			"%s looks like a jobfile, not a command", command)
	}
	change := c.change()
	if c.err != nil {
		return console.Batch{}, c.err
	}
	return console.BatchOfCommand(name, command, c.list("needs"), change)
}

func adviseOneCommand(line commandLine) string {
	if areWholeCommands(line.operands) {
		line.operands = line.operands[:1]
		return "add them one by one, beginning with " + line.spell()
	}
	line.operands = []string{shell.Join(line.operands)}
	return "quote it whole: " + line.spell()
}

func fileToAdd(c *invocation) (console.Batch, error) {
	if len(c.operands) > 0 {
		c.refuse("give either a command or -f", "unexpected %q beside -f", c.operands[0])
	}
	for _, name := range []string{c.firstGiven(specFlags()), "name", "needs"} {
		if c.given(name) {
			c.refuse("set it for each job in the file", "--%s is for a single command, not for -f", name)
		}
	}
	request := c.requestOfFile(c.text("file"), nil)
	request.All = true
	in, err := request.Load() // This returns c.err before it reads anything.
	if err != nil {
		return console.Batch{}, err
	}
	pruning := console.NoPruning
	if c.isOn("allow-empty") {
		pruning = console.PruneEvenIfEmpty
	} else if c.isOn("prune") {
		pruning = console.Prune
	}
	batch, err := console.BatchOf(in.All())
	if err == nil {
		err = batch.From(in.Path, c.text("format") == "crontab", pruning)
		batch.Force = c.isOn("force")
	}
	if valueOr(in.Concurrency, 0) > 0 {
		batch.Limit(*in.Concurrency)
	}
	return batch, err
}

func editCommand() *cli.Command {
	changes := slices.Concat([]cli.Flag{general.text("cmd", "run `COMMAND` instead")}, specFlags(), jobFlags())
	return &cli.Command{
		Name:      "edit",
		Usage:     "change a queued job",
		UsageText: "taskq edit NAME [flags]",
		Description: `Changes what the flags name, from the job's next attempt on. Any of --at,
--delay, --every and --cron replaces the whole schedule.
` + aboutNames + `

Examples:
  taskq edit report --cron '0 4 * * *'
  taskq edit report --cmd 'make report FULL=1' --timeout 1h`,
		Flags: queueFlags(changes...),
		Before: takes(1, 1, "the name of a job",
			"give one name, as `taskq ls` lists them; a new command goes after --cmd"),
		Action: action(func(c *invocation) error {
			if c.firstGiven(changes) == "" {
				return hint.Errorf("say what to change, as in --cmd 'make test' or --delay 5m", "nothing to edit")
			}
			if _, err := jobfile.Command(c.text("cmd"), jobfile.Defaults{}); err != nil && c.given("cmd") {
				return err
			}
			change := c.change()
			return withQueue(c, func(q *console.Console) error { return q.EditAll(c.ctx, c.operands[0], change) })
		}),
	}
}

// specFlags describe one queued job, beyond the job defaults that run has too.
func specFlags() []cli.Flag {
	const when, job group = "Schedule", "Job"
	return []cli.Flag{
		when.text("delay", "start after `DURATION`"),
		when.text("at", "start at `TIME`: 14:30, '2030-01-05 14:30' or RFC 3339"),
		when.text("every", "repeat every `DURATION`"),
		when.text("cron", "repeat by `RULE`: five cron fields, or such as @daily"),
		when.textOr("tz", "read --at and --cron in `ZONE`, such as Europe/Berlin", "this machine's"),
		when.text("times", "end a repeat after `N` runs"),
		job.text("dir",
			"run in `DIRECTORY` (a new job's default: this one with a queue file, the worker's with Redis)"),
		job.textOr("priority", "start before ready jobs of a lower `N`, from -100 to 100", "0"),
		job.toggle("allow-failure", "do not let a failure fail wait"),
		job.textOr("keep", "remember its runs, and the job once it has finished, for `DURATION`", "7d"),
		job.list("uses", "hold a unit of a worker's resource `NAME`, or with NAME=N so many"),
		job.text("slots", "take `N` of a worker's slots"),
		job.text("memory", "reserve `SIZE` of a worker's memory"),
		job.text("late", "raise an alarm if it has not started `DURATION` after it was due"),
		job.toggle("no-rerun", "fail the job if its worker dies, instead of starting it again"),
	}
}

// change returns what the flags of add or edit set in a job.
func (c *invocation) change() console.Change {
	defaults := c.jobDefaults()
	change := console.Change{
		Cmd:          optional(c, "cmd", c.text),
		Dir:          optional(c, "dir", c.text),
		Shell:        optional(c, "shell", c.text),
		Timeout:      defaults.Timeout,
		Backoff:      defaults.Backoff,
		Retries:      defaults.Retries,
		TTY:          defaults.TTY,
		Env:          slices.Concat(defaults.FileEnv, defaults.Env),
		AllowFailure: optional(c, "allow-failure", c.isOn),
		NoRerun:      optional(c, "no-rerun", c.isOn),
		Schedule:     c.schedule(),
		TZ:           optional(c, "tz", c.text),
		Times:        c.count("times"),
		Late:         c.duration("late"),
		Keep:         c.duration("keep"),
		Priority: parse(c, "priority", parsePriority,
			"for example --priority 10, or --priority -10 for work that can wait"),
	}
	change.Slots, change.Memory = c.count("slots"), c.size("memory")
	for _, text := range c.list("uses") {
		name, count, hasCount := strings.Cut(text, "=")
		units, err := strconv.Atoi(count)
		if name == "" || hasCount && (err != nil || units < 1) {
			c.refuse("as in --uses GPU, or --uses GPU=2", "--uses %q: not a resource and its units", text)
		}
		if change.Uses == nil {
			change.Uses = map[string]int{}
		}
		change.Uses[name] = max(units, 1)
	}
	if change.Keep != nil && *change.Keep == 0 {
		c.reject("keep", "no time at all", "say for how long, as in --keep 1h or --keep 30d")
	}
	return change
}

func parsePriority(text string) (int, error) {
	priority, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || priority < -queue.MostPriority || priority > queue.MostPriority {
		return 0, errors.New("not a whole number from -100 to 100")
	}
	return priority, nil
}

// schedule returns nil if no flag gives one.
func (c *invocation) schedule() *queue.When {
	if !slices.ContainsFunc([]string{"at", "delay", "every", "cron"}, c.given) {
		return nil
	}
	when := &queue.When{At: c.text("at"), Cron: c.text("cron")}
	when.Delay, when.Every = valueOr(c.duration("delay"), 0), valueOr(c.duration("every"), 0)
	for name, missing := range map[string]bool{"at": when.At == "", "cron": when.Cron == "", "every": when.Every == 0} {
		if missing && c.given(name) {
			c.reject(name, "not a schedule", "give it a value, or leave it out")
		}
	}
	return when
}
