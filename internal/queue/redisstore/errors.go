package redisstore

import (
	"crypto/tls"
	"errors"
	"io"
	"strings"
	"syscall"

	"github.com/redis/go-redis/v9"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/text/hint"
)

var errEvicted = errors.New("a job's key is missing")

// serverError leaves out the place in a script where the server met the error,
// which is of no use to the reader.
type serverError struct{ error }

func (e serverError) Error() string {
	text, _, _ := strings.Cut(e.error.Error(), " script: ")
	return text
}

func (e serverError) Unwrap() error { return e.error }

// explain names the server, and says what can be done.
func (s *Store) explain(err error) error {
	err = serverError{err}
	unusable := func(advice string) error {
		return hint.Errorf(advice, "%w at %s: %w", queue.ErrUnusable, s.shown, err)
	}
	var unverified *tls.CertificateVerificationError
	_, moved := redis.IsMovedError(err)
	sentinel := strings.Contains(s.shown, "master_name=")
	text := err.Error()
	switch {
	case strings.Contains(text, "WRONGFORMAT"):
		_, format, _ := strings.Cut(text, "WRONGFORMAT ")
		return queue.WrongFormat(s.shown, format)
	case sentinel && redis.IsAuthError(err):
		return unusable("the user and password before the @ are the Sentinel's; " +
			"the master's go in &username=…&password=…")
	case sentinel && strings.Contains(text, "NOPERM") && strings.Contains(text, "sentinel|"):
		return unusable("the Sentinel's user needs the ACL rules &* +@all -@dangerous " +
			"+sentinel|get-master-addr-by-name +sentinel|sentinels")
	case sentinel && strings.Contains(text, "unknown command"):
		return unusable("this server is no Sentinel: name one, or remove master_name from the address")
	case sentinel && strings.Contains(text, "redis: nil"):
		return unusable("the Sentinel knows no master of that name: check master_name")
	case strings.Contains(text, "DB index"), strings.Contains(text, "cluster support disabled"):
		return unusable("the server answered, so check the database number and the options in the address")
	case redis.IsAuthError(err), strings.Contains(text, "without any password configured"):
		return unusable("check the user and password, as in redis://user:password@host:6379")
	case redis.IsPermissionError(err), strings.Contains(text, "The user executing the script"),
		strings.Contains(text, "ACL failure"):
		return unusable("the user needs the ACL rules ~taskq:* &taskq:* +@all -@dangerous")
	case errors.As(err, &unverified):
		return unusable("name the certificate of the server's authority, as in rediss://host:6379?ca=/path/ca.pem")
	case moved && !s.isResharding(err):
		return unusable("the server is part of a cluster: add ?cluster=true to the address")
	case strings.Contains(text, "unknown command"):
		return unusable("taskq needs Redis 7 or later, or Valkey; for a Sentinel, add ?master_name=NAME to the address")
	case errors.Is(err, errEvicted), strings.Contains(text, "WRONGTYPE"), strings.Contains(text, "NOGROUP"):
		return unusable("something else has changed the keys " + s.prefix + "*: " +
			"set maxmemory-policy noeviction, and use another --pool")
	case redis.IsOOMError(err):
		return hint.Errorf("raise the server's maxmemory, or `taskq rm` finished jobs",
			"the queue at %s is full: %w", s.shown, err)
	}
	if advice := s.adviceOnRefusal(err); advice != "" {
		return hint.Errorf(advice, "the queue at %s refuses: %w", s.shown, err)
	}
	return hint.Errorf(s.adviceOnNoAnswer(err), "cannot reach the queue at %s: %w", s.shown, err)
}

// adviceOnRefusal is for a server that has answered, and may answer otherwise
// later. It is empty for any other error.
func (s *Store) adviceOnRefusal(err error) string {
	answer, answered := errors.AsType[redis.Error](err)
	if !answered {
		return ""
	}
	// A script's error has the server's code somewhere inside it.
	says := func(code string) bool { return strings.Contains(answer.Error(), code) }
	switch {
	case says("NOREPLICAS"):
		return "the server has fewer replicas than its min-replicas-to-write: bring one back, or lower the setting"
	case says("READONLY"), says("MASTERDOWN"):
		return "the server is a replica: name its master, or a Sentinel with ?master_name=NAME"
	case says("MISCONF"):
		return "the server cannot write its files: check its disk and its log"
	case says("LOADING"):
		return "the server is loading its data: try again when it has"
	case says("CLUSTERDOWN"):
		return "the cluster has lost a master, or is not set up: see `redis-cli --cluster check`"
	case s.isResharding(err):
		return "the pool is being moved to another node: " +
			"try again, or finish a stuck move with `redis-cli --cluster fix`"
	case says("BUSY"):
		return "another client's script is holding up the server: try again, or end it with `redis-cli script kill`"
	case says("max number of clients"):
		return "raise the server's maxclients"
	case says("DENIED"):
		return "the server is in protected mode: give it a password"
	}
	return "the server answered, so see its log"
}

func (s *Store) adviceOnNoAnswer(err error) string {
	const checkTheServer = "check that the server is running, and the address in --queue or TASKQ_QUEUE"
	scheme, _, _ := strings.Cut(s.shown, ":")
	usesTLS := scheme == "rediss" || scheme == "valkeys"
	// In TLS 1.3 a server judges the client's certificate after the handshake,
	// and its alert may be lost when it hangs up.
	hungUp := errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE) || errors.Is(err, io.EOF)
	rejected := hungUp || strings.Contains(err.Error(), "remote error: tls")
	switch {
	case usesTLS && rejected && strings.Contains(s.shown, "cert="):
		return "the server hung up: check that its authority has signed the client certificate in cert=, " +
			"and that it has not expired"
	case usesTLS && rejected:
		return "the server hung up: if it wants a client certificate, add cert=FILE&key=FILE to the address"
	case usesTLS:
		return checkTheServer + "; " + scheme + ":// needs a port that speaks TLS"
	case hungUp && scheme != "unix":
		return "the server hung up: if its port speaks TLS, write " + scheme + "s://"
	}
	return checkTheServer
}
