package redisstore

import (
	"context"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/taskq/taskq/internal/queue"
)

// Watch implements queue.Store.
func (s *Store) Watch(ctx context.Context, heard func(queue.Topic, string), topics ...queue.Topic) (stop func(), err error) {
	channels := make([]string, len(topics))
	for i, topic := range topics {
		channels[i] = s.prefix + string(topic)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	subscription := s.client.Subscribe(ctx, channels...)
	// One command subscribes to all, so the first answer stands for the rest.
	if _, err := subscription.Receive(ctx); err != nil {
		subscription.Close()
		return nil, s.explain(err)
	}
	var listener sync.WaitGroup
	listener.Go(func() {
		for news := range subscription.ChannelWithSubscriptions() {
			switch news := news.(type) {
			case *redis.Message:
				heard(queue.Topic(strings.TrimPrefix(news.Channel, s.prefix)), news.Payload)
			case *redis.Subscription:
				if news.Count == 1 { // it has connected again
					heard("", "")
				}
			}
		}
	})
	return func() {
		subscription.Close()
		listener.Wait()
	}, nil
}
