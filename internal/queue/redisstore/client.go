package redisstore

import (
	"context"
	"errors"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/text/hint"
)

const (
	// noTimeout leaves the deadline to the context.
	noTimeout = -1
	// A Sentinel or a Cluster node is asked only where the data is. These keep
	// one that is frozen from using up the time of a whole step.
	sentinelTimeout, layoutTimeout = 500 * time.Millisecond, time.Second
)

func newClient(address string) (redis.UniversalClient, error) {
	logging.Disable() // The library would write to stderr by itself.
	u, err := parse(address)
	if err != nil {
		return nil, badAddress(err)
	}
	hasPassword := u.Query().Has("password")
	client, err := clientFor(u)
	switch {
	case err == nil:
		return client, nil
	case hasPassword && strings.Contains(err.Error(), "option"):
		// The library quotes an option that it does not know, which may be a password's end.
		return nil, badAddress(errBadOptions)
	}
	return nil, badAddress(err)
}

func badAddress(err error) error {
	return queue.Refuse(hint.Errorf(addressForms, "bad queue address: %w", err))
}

// clientFor sets up each kind of client in the same way: deadlines come from
// the context, and a failed dial is reported at once, for the caller to retry.
func clientFor(u *url.URL) (redis.UniversalClient, error) {
	u.Scheme = strings.Replace(u.Scheme, "valkey", "redis", 1)
	security, err := takeTLS(u)
	if err != nil {
		return nil, err
	}
	noNotices := &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	if u.Query().Has("durable") && takeOption(u, "durable") != "no" {
		return nil, errors.New("write durable=no, or leave it out")
	}
	cluster := takeOption(u, "cluster")
	switch {
	case cluster == "true":
		o, err := redis.ParseClusterURL(u.String())
		if err != nil {
			return nil, err
		}
		o.TLSConfig, o.ContextTimeoutEnabled, o.ReadTimeout, o.WriteTimeout = security, true, noTimeout, noTimeout
		o.DialerRetries, o.DisableIdentity, o.MaintNotificationsConfig = 1, true, noNotices
		return newClusterClient(o), nil
	case cluster != "":
		return nil, errors.New("write cluster=true, or leave it out")
	case u.Query().Has("master_name"):
		o, err := redis.ParseFailoverURL(u.String())
		if err != nil {
			return nil, err
		}
		o.TLSConfig, o.ContextTimeoutEnabled = security, true
		o.ReadTimeout, o.WriteTimeout = sentinelTimeout, sentinelTimeout
		o.DialerRetries, o.DisableIdentity, o.MaxRetries = 1, true, 1
		// The library waits for every Sentinel. They keep the short timeouts, and the master has none.
		return redis.NewFailoverClient(o).WithTimeout(0), nil
	}
	o, err := redis.ParseURL(u.String())
	if err != nil {
		return nil, err
	}
	o.TLSConfig, o.ContextTimeoutEnabled, o.ReadTimeout, o.WriteTimeout = security, true, noTimeout, noTimeout
	o.DialerRetries, o.DisableIdentity, o.MaintNotificationsConfig = 1, true, noNotices
	return redis.NewClient(o), nil
}

// newClusterClient follows a failover. By itself, the library
// reloads the layout only once a minute if a master is silent, and then waits
// for that very master without a deadline.
func newClusterClient(options *redis.ClusterOptions) *redis.ClusterClient {
	options.DisableRoutingPolicies = true // They would ask a random node for its commands.
	client := redis.NewClusterClient(options)
	client.OnNewNode(func(node *redis.Client) { node.AddHook(commandHook(boundLayoutRequest)) })
	client.AddHook(commandHook(func(ctx context.Context, cmd redis.Cmder, send redis.ProcessHook) error {
		err := send(ctx, cmd)
		if netErr, ok := errors.AsType[net.Error](err); ok && netErr.Timeout() {
			client.ReloadState(ctx)
		}
		return err
	}))
	return client
}

func boundLayoutRequest(ctx context.Context, cmd redis.Cmder, send redis.ProcessHook) error {
	if cmd.Name() != "cluster" && cmd.Name() != "command" {
		return send(ctx, cmd)
	}
	ctx, cancel := context.WithTimeout(ctx, layoutTimeout)
	defer cancel()
	return send(ctx, cmd)
}

// commandHook is a redis.Hook that stands around single commands.
type commandHook func(ctx context.Context, cmd redis.Cmder, send redis.ProcessHook) error

func (h commandHook) ProcessHook(send redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error { return h(ctx, cmd, send) }
}

func (commandHook) DialHook(dial redis.DialHook) redis.DialHook { return dial }

func (commandHook) ProcessPipelineHook(send redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return send
}
