package console

import (
	"cmp"
	"context"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/outputfiles"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/jobfile"
)

// store is all that a file or a server offers. The queue's rules get only their part.
type store interface {
	queue.Store
	queue.Migrator
	// Pools returns the names of all the pools at the store's address, in no order.
	Pools(ctx context.Context) ([]string, error)
	// Exists reports whether the pool has ever been written to.
	Exists(ctx context.Context) (bool, error)
	// Risks describes the settings that can lose jobs. Each is empty if there is none.
	Risks(ctx context.Context) (eviction, restart string)
}

// localStore is what only a file offers, since all who use it share a machine.
type localStore interface {
	Present(worker string) (*os.File, error)
	OutputFiles() *outputfiles.Dir
}

// Connection is an open queue.
type Connection struct {
	queue.Queue
	// Address is safe to show, and means the same in any directory.
	Address string
	Pool    string
	store   store
	// withPasswords is a server's whole address.
	withPasswords string
	// local is set for a file, whose workers share the submitter's file system.
	local func() environment
}

// Open opens a URL or a file, and migrates it if it is old. An empty address means the user's own file.
func Open(ctx context.Context, address, pool string) (c Connection, err error) {
	if err := jobfile.CheckPool(pool); err != nil {
		return c, queue.Refuse(err)
	}
	c.Pool = pool
	if strings.Contains(address, "://") {
		c.store, c.withPasswords, c.Address, err = openServer(ctx, strings.TrimSpace(address), pool)
	} else {
		if c.Address, err = filePath(address); err != nil {
			return c, queue.Refuse(err)
		}
		c.local = sync.OnceValue(currentEnvironment)
		c.store, err = openFile(ctx, c.Address, pool)
	}
	if err != nil {
		return c, err
	}
	c.Store = c.store
	if err := c.Migrate(ctx, c.store); err != nil {
		c.Close()
		return c, err
	}
	return c, nil
}

// MustExist refuses a pool that has never had a job or a worker, as when its name is mistyped.
func (c Connection) MustExist(ctx context.Context) error {
	if exists, err := c.store.Exists(ctx); exists || err != nil {
		return err
	}
	return queue.Refuse(hint.Errorf("check --queue and --pool; the first `taskq add` or `taskq worker` creates a pool",
		"pool %s does not exist at %s", c.Pool, c.Address))
}

// checkDurable refuses a server that can lose jobs, unless the pool holds some already.
// A worker may have created the pool, so it is not enough that it exists.
func (c Connection) checkDurable(ctx context.Context, counts map[queue.State]int) error {
	if len(counts) > 0 || c.withPasswords == "" {
		return nil
	}
	const orAccept = ", or accept the risk with ?durable=no in the address"
	switch eviction, restart := c.store.Risks(ctx); {
	case eviction != "":
		return queue.Refuse(hint.Errorf("set maxmemory-policy noeviction"+orAccept, "%s", eviction))
	case restart != "":
		return queue.Refuse(hint.Errorf("set appendonly yes"+orAccept, "%s", restart))
	}
	return nil
}

// OpenPool opens another pool at the same address.
func (c Connection) OpenPool(ctx context.Context, pool string) (Connection, error) {
	return Open(ctx, c.wholeAddress(), pool)
}

func (c Connection) wholeAddress() string { return cmp.Or(c.withPasswords, c.Address) }

// HookEnv is what a worker's own commands get beyond JobEnv: the password too,
// so that they can use the queue.
func (c Connection) HookEnv() []string {
	return []string{"TASKQ_QUEUE=" + c.wholeAddress()}
}

func filePath(address string) (string, error) {
	if looksLikeServer(address) {
		return "", hint.Errorf("write redis://host:port for a server, or begin with ./ for a file",
			"the queue address is neither a URL nor clearly a file")
	}
	if info, err := os.Stat(address); err == nil && info.Mode()&os.ModeSocket != 0 {
		return "", hint.Errorf("for a Redis server, write unix:// and the socket's full path",
			"%s is a socket, not a file", address)
	}
	if address != "" {
		return filepath.Abs(address)
	}
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", hint.Errorf("name one with --queue or TASKQ_QUEUE",
				"there is no place for the queue's file: %w", err)
		}
		state = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(state, "taskq", "queue.db"), nil
}

func looksLikeServer(address string) bool {
	scheme, _, _ := strings.Cut(address, ":/")
	if scheme != address && !strings.Contains(scheme, "/") {
		return true
	}
	_, port, _ := net.SplitHostPort(address[strings.LastIndex(address, "@")+1:])
	_, err := strconv.Atoi(port)
	return err == nil && !strings.Contains(address, "/")
}

// environment is a process's directory and its PATH=… pair. Each is empty if there is none.
type environment struct{ dir, path string }

func currentEnvironment() environment {
	dir, _ := os.Getwd() // It fails only if the directory is gone.
	s := environment{dir: dir}
	if path, set := os.LookupEnv("PATH"); set {
		s.path = "PATH=" + path
	}
	return s
}

// Place gives a job for a file store this process's directory and PATH, where
// it has none of its own. On a server, those would mean nothing to a worker.
// For any store, it notes which of this process's variables the job counts on.
func (c Connection) Place(spec *queue.Spec) {
	spec.NoteVariables()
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
	if here.path != "" && spec.Environment == "" && !slices.ContainsFunc(spec.Env, setsPath) {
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

// NamesFile reports whether Open takes address for the path of a file.
func NamesFile(address string) bool {
	return !strings.Contains(address, "://") && !looksLikeServer(address)
}

// WithoutCredentials makes a message safe that repeats a server's address, in
// whatever place it was typed. A user goes too: it may be a misplaced password.
func WithoutCredentials(message string) string {
	address := regexp.MustCompile(`(rediss?|valkeys?|unix)://\S+`)
	options := regexp.MustCompile(`(username|password)(=|%3D).*`)
	return address.ReplaceAllStringFunc(message, func(url string) string {
		if strings.Contains(url, "user:password@") { // an example in a hint
			return url
		}
		scheme, rest, _ := strings.Cut(options.ReplaceAllString(url, "…"), "://")
		if at := strings.LastIndex(rest, "@"); at >= 0 {
			rest = "…" + rest[at:]
		}
		return scheme + "://" + rest
	})
}

// submittersVariables leaves out what is true only of this process, so that one shell has one environment.
func submittersVariables() []string {
	pairs := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		return slices.Contains([]string{
			"_", "PWD", "OLDPWD", "SHLVL", "TASKQ_QUEUE", "TASKQ_POOL", "TASKQ_WORKER",
		}, name) ||
			strings.HasSuffix(name, "FLAGS") && strings.Contains(value, "--jobserver-")
	})
	slices.Sort(pairs)
	return pairs
}
