package redisstore

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/taskq/taskq/internal/queue"
)

const (
	// quietTime is how long a subscription is silent before its server is pinged,
	// and then before it is given up. It bounds subscribing too.
	quietTime        = 3 * time.Second
	resubscribePause = 100 * time.Millisecond
)

// Watch implements queue.Store. It does not leave reconnecting to the library,
// which stays with a frozen master for as long as its pings can be sent.
func (s *Store) Watch(
	ctx context.Context, notify func(queue.Topic, string), topics ...queue.Topic,
) (stop func(), err error) {
	channels := make([]string, len(topics))
	for i, topic := range topics {
		channels[i] = s.prefix + string(topic)
	}
	subscription, err := s.subscribe(ctx, channels)
	if err != nil {
		return nil, s.explain(err)
	}
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	var listener sync.WaitGroup
	listener.Go(func() {
		for subscription != nil {
			s.listen(watching, subscription, notify)
			subscription = s.resubscribe(watching, channels)
			notify("", "")
		}
	})
	return func() {
		stopWatching()
		listener.Wait()
	}, nil
}

func (s *Store) subscribe(ctx context.Context, channels []string) (*redis.PubSub, error) {
	ctx, cancel := context.WithTimeout(ctx, quietTime)
	defer cancel()
	subscription := s.client.Subscribe(ctx, channels...)
	// One command subscribes to all, so the first answer stands for the rest.
	if _, err := subscription.Receive(ctx); err != nil {
		subscription.Close()
		return nil, err
	}
	return subscription, nil
}

// resubscribe returns nil if ctx ends first.
func (s *Store) resubscribe(ctx context.Context, channels []string) *redis.PubSub {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(resubscribePause):
		}
		if subscription, err := s.subscribe(ctx, channels); err == nil {
			return subscription
		}
	}
}

// listen passes on messages until ctx ends or the server is lost, and closes the subscription.
func (s *Store) listen(ctx context.Context, subscription *redis.PubSub, notify func(queue.Topic, string)) {
	defer subscription.Close()
	defer context.AfterFunc(ctx, func() { subscription.Close() })()
	for pinged := false; ; {
		// The context's deadline is for the library's own attempt to reconnect.
		bounded, cancel := context.WithTimeout(ctx, 2*quietTime)
		reply, err := subscription.ReceiveTimeout(bounded, quietTime)
		pinged = !pinged && errors.Is(err, os.ErrDeadlineExceeded)
		if pinged {
			err = subscription.Ping(bounded)
		}
		cancel()
		if err != nil {
			return
		}
		if message, ok := reply.(*redis.Message); ok {
			notify(queue.Topic(strings.TrimPrefix(message.Channel, s.prefix)), message.Payload)
		}
	}
}
