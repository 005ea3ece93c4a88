// Package connect opens the store that an address names. It knows nothing of
// what is done with it.
package connect

import (
	"cmp"
	"context"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/jobfile"
)

// Connection is an open queue.
type Connection struct {
	queue.Queue
	// Address is safe to show, and means the same in any directory.
	Address string
	Pool    string
	// withPasswords is a server's whole address.
	withPasswords string
	// local is set for a file, whose workers share the submitter's file system.
	local func() surroundings
}

// Open opens a URL or a file. An empty address means the user's own file.
func Open(ctx context.Context, address, pool string) (c Connection, err error) {
	if err := jobfile.CheckPool(pool); err != nil {
		return c, queue.Refuse(err)
	}
	c.Pool = pool
	if strings.Contains(address, "://") {
		c.Store, c.withPasswords, c.Address, err = openServer(ctx, strings.TrimSpace(address), pool)
		return c, err
	}
	c.Address, err = filePath(address)
	if err != nil {
		return c, queue.Refuse(err)
	}
	c.local = sync.OnceValue(currentSurroundings)
	c.Store, err = openFile(ctx, c.Address, pool)
	return c, err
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
		return "", hint.Errorf("write redis://host:port for a server, or begin with ./ for a file", "the queue address is neither a URL nor clearly a file")
	}
	if info, err := os.Stat(address); err == nil && info.Mode()&os.ModeSocket != 0 {
		return "", hint.Errorf("for a Redis server, write unix:// and the socket's full path", "%s is a socket, not a file", address)
	}
	if address != "" {
		return filepath.Abs(address)
	}
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", hint.Errorf("name one with --queue or TASKQ_QUEUE", "there is no place for the queue's file: %w", err)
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
