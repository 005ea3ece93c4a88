package cli

import (
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/cli/manual"
	"github.com/taskq/taskq/internal/queue/console"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/shell"
)

func addCommand() command {
	return command{manual.Command{
		Name:     "add",
		Summary:  "add jobs to the queue",
		Synopsis: "taskq add [flags] COMMAND\ntaskq add [flags] -f FILE",
		Description: `Stores jobs for taskq worker to run, and prints their names. A job replaces any of the same name. A file is added whole or not at all.

Examples:
  taskq add './backup.sh /home'
  taskq add --name report --cron '30 2 * * *' --retries 2 'make report'
  taskq add --needs build --priority 10 'make test'
  taskq add -f jobs.yaml --prune --dry-run
  crontab -l | taskq add -f - --format crontab`,
		Flags: queueFlags(slices.Concat([]flag{
			{Long: "name", Placeholder: "NAME", Usage: "call the job NAME", Default: "a random one"},
			{Long: "file", Short: "f", Placeholder: "FILE", Takes: manual.File, Usage: "add the jobs of FILE; - is stdin"},
			formatFlag(),
			{Long: "needs", Placeholder: "NAME", Repeatable: true, Usage: "start once the queued job NAME has succeeded, and skip it if that does not"},
			{Long: "prune", Usage: "remove the jobs that an earlier add of FILE made, and that it no longer has"},
			{Long: "allow-empty", Usage: "let --prune remove all the jobs of a FILE that has none left"},
			{Long: "dry-run", Usage: "show what would be added, replaced, kept and removed, and change nothing"},
		}, specFlags(), jobFlags())...),
		Operands: manual.Operands{Most: manual.Many},
	}, add}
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
		return withQueue(c, func(q *console.Console) error { return q.PreviewAdd(c.ctx, batch) })
	}
	return withQueue(c, func(q *console.Console) error { return q.Add(c.ctx, batch) })
}

func commandToAdd(c *invocation) (console.Batch, error) {
	switch {
	case len(c.operands) == 0:
		return console.Batch{}, hint.Errorf("as in `taskq add 'make test'`; for a file or piped jobs, `taskq add -f FILE` or -f -", "add needs a command")
	case len(c.operands) > 1:
		return console.Batch{}, hint.Errorf(hintForOneCommand(c.commandLine), "add takes one command, not %d operands", len(c.operands))
	case c.given("name") && c.text("name") == "":
		return console.Batch{}, hint.Errorf("check that the variable it came from is set", "--name is empty")
	case c.isOn("prune"):
		return console.Batch{}, hint.Errorf("name the file with -f FILE", "--prune is only for -f")
	case c.given("format"):
		return console.Batch{}, hint.Errorf("name the input with -f FILE, or -f - for stdin", "--format is only for -f")
	}
	command := c.operands[0]
	if !strings.ContainsAny(command, " \t\n") && (strings.HasSuffix(command, ".yaml") || strings.HasSuffix(command, ".yml")) {
		return console.Batch{}, hint.Errorf("did you mean "+pasteable(append([]string{"add", "-f", command}, c.flags...)...)+"?", "%s looks like a jobfile, not a command", command)
	}
	change := c.change()
	if c.err != nil {
		return console.Batch{}, c.err
	}
	return console.BatchOfCommand(c.text("name"), command, c.list("needs"), change)
}

func fileToAdd(c *invocation) (console.Batch, error) {
	if len(c.operands) > 0 {
		return console.Batch{}, hint.Errorf("give either a command or -f", "unexpected %q beside -f", c.operands[0])
	}
	for _, flag := range append(specFlags(), flag{Long: "name"}, flag{Long: "needs"}) {
		if name := flag.Long; c.given(name) {
			return console.Batch{}, hint.Errorf("set it for each job in the file", "--%s is for a single command, not for -f", name)
		}
	}
	in, err := c.wholeFile(c.text("file")).Load()
	if err != nil {
		return console.Batch{}, err
	}
	if in.Concurrency != nil {
		note("the file's concurrency does not apply in a queue, where each worker's -j does; run --remote keeps it")
	}
	batch, err := console.BatchOf(in.All())
	if err == nil {
		err = batch.From(in.Path, pruningOf(c))
	}
	return batch, err
}

func pruningOf(c *invocation) console.Pruning {
	switch {
	case !c.isOn("prune"):
		return console.NoPruning
	case c.isOn("allow-empty"):
		return console.PruneEvenIfEmpty
	}
	return console.Prune
}

func hintForOneCommand(line commandLine) string {
	if areWholeCommands(line.operands) {
		line.operands = line.operands[:1]
		return "add them one by one, beginning with " + line.spell("add")
	}
	line.operands = []string{shell.Join(line.operands)}
	return "quote it whole: " + line.spell("add")
}
