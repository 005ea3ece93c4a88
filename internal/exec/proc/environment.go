package proc

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/taskq/taskq/internal/text/shell"
)

// longestName keeps a job's name from using up the room for its arguments.
const longestName = 4096

// environment is a list of NAME=value pairs, and what a start needs from it.
type environment struct {
	pairs []string
	path  []string // the directories of PATH; nil if only sh can search it
	// hasFunctions is set if bash functions are exported: where sh is bash,
	// they come before programs.
	hasFunctions bool
	hasTerm      bool
}

func newEnvironment(pairs []string) environment {
	var env environment
	for _, pair := range pairs {
		switch name, value, _ := strings.Cut(pair, "="); {
		case name == "TASKQ_JOB_NAME", name == "TASKQ_SLOT", name == "TASKQ_ATTEMPT", name == tagVariable:
			continue
		case name == "PATH" && !strings.Contains(value, "%"): // dash gives % a meaning
			env.path = strings.Split(value, ":")
		case name == "TERM":
			env.hasTerm = value != ""
		case strings.HasPrefix(name, "BASH_FUNC_"):
			env.hasFunctions = true
		}
		env.pairs = append(env.pairs, pair)
	}
	return env
}

// of returns the environment of one command.
func (env environment) of(command *Command, c *child) environment {
	if command.Inherit != nil {
		workers := slices.DeleteFunc(slices.Clone(env.pairs), func(pair string) bool { return !namesWorker(pair) })
		env = newEnvironment(slices.Concat(command.Inherit, workers))
	}
	if command.BareEnv {
		env = newEnvironment(append(slices.DeleteFunc(slices.Clone(env.pairs), isNotCrons), "SHELL="+shell.System))
	}
	own := command.Env
	if c.pty != nil {
		own = append(c.pty.terminal.environment(env), own...)
	}
	if command.Dir != "" {
		if dir, err := filepath.Abs(command.Dir); err == nil {
			own = append([]string{"PWD=" + dir}, own...)
		}
	}
	if len(own) > 0 {
		env = newEnvironment(lastOfEachName(slices.Concat(env.pairs, own)))
	}
	env.pairs = slices.Concat(env.pairs, []string{
		"TASKQ_JOB_NAME=" + command.Name[:min(len(command.Name), longestName)],
		"TASKQ_SLOT=" + strconv.Itoa(command.Slot),
		"TASKQ_ATTEMPT=" + strconv.Itoa(command.Attempt),
		tagVariable + "=" + c.tag,
	})
	return env
}

// isNotCrons reports whether a pair is neither one that cron sets nor one that names a worker and its queue.
func isNotCrons(pair string) bool {
	switch name, _, _ := strings.Cut(pair, "="); name {
	case "HOME", "LOGNAME", "USER", "PATH", "LANG", "TZ":
		return false
	}
	return !namesWorker(pair)
}

func namesWorker(pair string) bool {
	name, _, _ := strings.Cut(pair, "=")
	return name == "TASKQ_WORKER" || name == "TASKQ_QUEUE" || name == "TASKQ_POOL"
}

// lastOfEachName drops overridden pairs: programs disagree on which of two counts.
func lastOfEachName(pairs []string) []string {
	place := make(map[string]int, len(pairs))
	kept := pairs[:0]
	for _, pair := range pairs {
		name, _, _ := strings.Cut(pair, "=")
		if i, seen := place[name]; seen {
			kept[i] = pair
		} else {
			place[name] = len(kept)
			kept = append(kept, pair)
		}
	}
	return kept
}

// lookPath finds the file that sh would try first for argv, when run in dir.
// Nothing is cached, since one job may install what the next one runs.
func (env environment) lookPath(argv []string, dir string) (path string, found bool) {
	if len(argv) == 0 {
		return "", false
	}
	if strings.Contains(argv[0], "/") {
		return argv[0], true
	}
	for _, entry := range env.path {
		if entry == "" {
			entry = "."
		}
		path = entry + "/" + argv[0]
		fromHere := path
		if dir != "" && !filepath.IsAbs(path) {
			fromHere = dir + "/" + path
		}
		var stat syscall.Stat_t
		if syscall.Stat(fromHere, &stat) == nil && stat.Mode&syscall.S_IFMT == syscall.S_IFREG {
			return path, true
		}
	}
	return "", false
}
