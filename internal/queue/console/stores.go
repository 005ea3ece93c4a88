package console

import (
	"context"

	"github.com/taskq/taskq/internal/queue/filestore"
	"github.com/taskq/taskq/internal/queue/redisstore"
)

// Only this file links the stores' libraries in. The benchmark builds taskq with
// another in its place, to measure what they add to every start.

func openServer(ctx context.Context, url, pool string) (s store, whole, shown string, err error) {
	whole = redisstore.Absolute(url)
	s, err = redisstore.Open(ctx, whole, pool)
	return s, whole, redisstore.WithoutPasswords(whole), err
}

func openFile(ctx context.Context, path, pool string) (store, error) {
	return filestore.Open(ctx, path, pool)
}
