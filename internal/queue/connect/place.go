package connect

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/queue"
)

// surroundings are a process's directory and its PATH=… pair. Each is empty if there is none.
type surroundings struct{ dir, path string }

func currentSurroundings() surroundings {
	dir, _ := os.Getwd() // It fails only if the directory is gone.
	s := surroundings{dir: dir}
	if path, set := os.LookupEnv("PATH"); set {
		s.path = "PATH=" + path
	}
	return s
}

// Place gives a job for a file store this process's directory and PATH, where
// it has none of its own. On a server, those would mean nothing to a worker.
func (c Connection) Place(spec *queue.Spec) {
	if c.local == nil {
		return
	}
	here := c.local()
	if filepath.IsAbs(spec.Dir) {
		spec.Dir = filepath.Clean(spec.Dir)
	} else {
		spec.Dir = filepath.Join(here.dir, spec.Dir)
	}
	setsPath := func(pair string) bool { return strings.HasPrefix(pair, "PATH=") }
	if here.path != "" && !slices.ContainsFunc(spec.Env, setsPath) {
		spec.Env = append(slices.Clip(spec.Env), here.path)
	}
}

// JobEnv is this process's environment as a worker's jobs get it: it names the
// worker's queue and pool, without the password.
func (c Connection) JobEnv() []string {
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return name == "TASKQ_QUEUE" || name == "TASKQ_POOL" || name == "TASKQ_WORKER"
	})
	return append(env, "TASKQ_QUEUE="+c.Address, "TASKQ_POOL="+c.Pool)
}
