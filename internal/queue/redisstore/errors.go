package redisstore

import (
	"crypto/tls"
	"errors"
	"fmt"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/taskq/taskq/internal/hint"
	"github.com/taskq/taskq/internal/queue"
)

var errEvicted = errors.New("a job's key is missing")

// explain names the server, and says what can be done.
func (s *Store) explain(err error) error {
	unusable := func(advice string) error {
		return hint.Errorf(advice, "%w at %s: %w", queue.ErrUnusable, s.shown, err)
	}
	var distrusted *tls.CertificateVerificationError
	_, moved := redis.IsMovedError(err)
	sentinel := strings.Contains(s.shown, "master_name=")
	switch text := err.Error(); {
	case strings.Contains(text, "NEWERFORMAT"):
		_, format, _ := strings.Cut(text, "NEWERFORMAT ")
		return queue.NewerFormat(s.shown, format)
	case sentinel && redis.IsAuthError(err):
		return unusable("the user and password before the @ are the Sentinel's; the master's go in &username=…&password=…")
	case sentinel && strings.Contains(text, "unknown command"):
		return unusable("this server is no Sentinel: name one, or remove master_name from the address")
	case sentinel && strings.Contains(text, "redis: nil"):
		return unusable("the Sentinel knows no master of that name: check master_name")
	case strings.Contains(text, "DB index"), strings.Contains(text, "cluster support disabled"):
		return unusable("the server answered, so check the database number and the options in the address")
	case redis.IsAuthError(err), strings.Contains(text, "without any password configured"):
		return unusable("check the user and password, as in redis://user:password@host:6379")
	case redis.IsPermissionError(err), strings.Contains(text, "The user executing the script"), strings.Contains(text, "ACL failure"):
		return unusable("the user needs the ACL rules ~taskq:* &taskq:* +@all -@dangerous")
	case errors.As(err, &distrusted):
		return unusable("name the certificate of the server's authority, as in rediss://host:6379?ca=/path/ca.pem")
	case moved:
		return unusable("the server is part of a cluster: add ?cluster=true to the address")
	case strings.Contains(text, "unknown command"):
		return unusable("taskq needs Redis 7 or later, or Valkey; for a Sentinel, add ?master_name=NAME to the address")
	case errors.Is(err, errEvicted), strings.Contains(text, "WRONGTYPE"), strings.Contains(text, "NOGROUP"):
		return unusable(fmt.Sprintf("something else has changed the keys %s*: set maxmemory-policy noeviction, and use another --pool", s.prefix))
	case redis.IsOOMError(err):
		return hint.Errorf("raise the server's maxmemory, or `taskq rm` finished jobs", "the queue at %s is full: %w", s.shown, err)
	}
	advice := "check that the server is running, and the address in --queue or TASKQ_QUEUE"
	if strings.HasPrefix(s.shown, "rediss:") {
		advice += "; rediss:// needs a port that speaks TLS"
	}
	return hint.Errorf(advice, "cannot reach the queue at %s: %w", s.shown, err)
}
