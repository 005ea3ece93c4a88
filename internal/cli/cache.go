package cli

import (
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/files/cas"
	"github.com/taskq/taskq/internal/files/shared"
	"github.com/taskq/taskq/internal/queue/transfer"
	"github.com/taskq/taskq/internal/run"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/phrase"
)

const cacheGroup group = "Cache"

// storeFlags say where the files are kept that runs and workers share.
func storeFlags() []cli.Flag {
	return []cli.Flag{
		cacheGroup.textOr("cache-dir", "keep cached results and transferred files under `DIR`",
			"taskq under XDG_CACHE_HOME"),
		cacheGroup.textOr("cache-size", "keep up to `SIZE` of them, and drop what was used longest ago", "10G"),
	}
}

func (c *invocation) store() (dir string, size int64) {
	return c.nonEmpty("cache-dir"), valueOr(c.size("cache-size"), transfer.DefaultCacheSize)
}

func (c *invocation) applyCache(config *run.Config) {
	config.Cache = c.isOn("cache")
	config.CacheDir, config.CacheSize = c.store()
	switch {
	case !config.Cache:
	case c.isOn("remote") && !config.Transfer:
		c.refuse("add --transfer", "--cache cannot see the files of a --remote job")
	case c.command.Name == "each" && (!c.given("inputs") || !c.given("outputs")):
		c.refuse("name them, as in --inputs {} --outputs {.}.opus", "--cache needs --inputs and --outputs")
	}
}

func cacheCommand() *cli.Command {
	return &cli.Command{
		Name:      "cache",
		Usage:     "show the size of the cache, or empty it",
		ArgsUsage: "[clear]",
		Description: `The cache holds the results of the jobs that run with --cache or cache: true,
and the files that workers have fetched.

Examples:
  taskq cache
  taskq cache clear`,
		Flags:  storeFlags(),
		Before: takes(0, 1, "", ""),
		Action: action(showOrClearCache),
	}
}

func showOrClearCache(c *invocation) error {
	store := cas.New(c.store())
	defer store.Close()
	dir, err := store.Dir()
	switch {
	case c.err != nil:
		return c.err
	case len(c.operands) > 0 && c.operands[0] != "clear":
		return hint.Errorf("`taskq cache clear` empties it", "unexpected %q", c.operands[0])
	case err == nil && len(c.operands) > 0:
		err = store.Clear()
	}
	if err != nil {
		return internalError(err)
	}
	size, limit := phrase.Size(store.Size()), phrase.Size(store.Limit())
	return show(fmt.Sprintf("%s of %s in %s\n", size, limit, dir))
}

func (c *invocation) applySharedCache(config *run.Config) {
	options := shared.Options{
		Address:  c.text("shared-cache"),
		Token:    os.Getenv("TASKQ_SHARED_CACHE_TOKEN"),
		Password: os.Getenv("TASKQ_SHARED_CACHE_PASSWORD"),
		Write:    c.isOn("cache-write"),
	}
	if !c.given("shared-cache") {
		options.Address = os.Getenv("TASKQ_SHARED_CACHE")
	}
	if options.Address == "" {
		if options.Write {
			c.refuse("add --shared-cache, or set TASKQ_SHARED_CACHE", "--cache-write needs a shared cache")
		}
		return
	}
	store, err := shared.New(options)
	if c.fail(err); err == nil {
		config.SharedCache = store
	}
}
