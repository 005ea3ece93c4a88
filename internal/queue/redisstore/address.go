package redisstore

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/taskq/taskq/internal/hint"
	"github.com/taskq/taskq/internal/queue"
)

const addressForms = "write redis://[user:password@]host:port[/db], rediss://… or unix:///path; in a password, write @ : / ? # % & + as %40 %3A %2F %3F %23 %25 %26 %2B"

// parse never quotes the address in its errors: a password that breaks the
// syntax cannot be told from the rest.
func parse(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Fragment != "" || (u.Scheme != "unix" && strings.Contains(u.Path+u.RawQuery, "@")):
		return nil, errors.New("it is not a valid URL")
	case u.Scheme != "redis" && u.Scheme != "rediss" && u.Scheme != "unix":
		return nil, fmt.Errorf("%s:// is not a kind of queue", u.Scheme)
	case u.Scheme != "unix" && u.Hostname() == "":
		return nil, errors.New("it names no host")
	}
	if _, err := url.ParseQuery(u.RawQuery); err != nil {
		return nil, errors.New("its options are not valid")
	}
	return u, nil
}

// WithoutPasswords returns an address that is safe to show.
func WithoutPasswords(address string) string {
	u, err := parse(address)
	if err != nil {
		return ""
	}
	if name := u.User.Username(); name != "" {
		u.User = url.User(name)
	} else {
		u.User = nil
	}
	takeOption(u, "password")
	return u.String()
}

func takeOption(u *url.URL, name string) string {
	options := u.Query()
	value := options.Get(name)
	options.Del(name)
	u.RawQuery = options.Encode()
	return value
}

func newClient(address string) (redis.UniversalClient, error) {
	logging.Disable() // it would write to stderr by itself
	u, err := parse(address)
	var client redis.UniversalClient
	if err == nil {
		hasPassword := u.Query().Has("password")
		// The library quotes an option that it does not know, which may be a password's end.
		if client, err = clientFor(u); hasPassword && err != nil && strings.Contains(err.Error(), "option") {
			err = errors.New("its options are not valid")
		}
	}
	if err != nil {
		return nil, queue.Refuse(hint.Errorf(addressForms, "bad queue address: %w", err))
	}
	return client, nil
}

// clientFor sets up each kind of client in the same way: deadlines come from
// the context, and a failed dial is reported at once, for the caller to retry.
func clientFor(u *url.URL) (redis.UniversalClient, error) {
	security, err := takeTLS(u)
	if err != nil {
		return nil, err
	}
	const noTimeout = -1
	noNotices := &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	switch cluster := takeOption(u, "cluster"); {
	case cluster == "true":
		o, err := redis.ParseClusterURL(u.String())
		if err != nil {
			return nil, err
		}
		o.TLSConfig, o.ContextTimeoutEnabled, o.ReadTimeout, o.WriteTimeout = security, true, noTimeout, noTimeout
		o.DialerRetries, o.DisableIdentity, o.MaintNotificationsConfig = 1, true, noNotices
		return redis.NewClusterClient(o), nil
	case cluster != "":
		return nil, errors.New("write cluster=true, or leave it out")
	case u.Query().Has("master_name"):
		o, err := redis.ParseFailoverURL(u.String())
		if err != nil {
			return nil, err
		}
		o.TLSConfig, o.ContextTimeoutEnabled, o.ReadTimeout, o.WriteTimeout = security, true, noTimeout, noTimeout
		o.DialerRetries, o.DisableIdentity = 1, true
		return redis.NewFailoverClient(o), nil
	}
	o, err := redis.ParseURL(u.String())
	if err != nil {
		return nil, err
	}
	o.TLSConfig, o.ContextTimeoutEnabled, o.ReadTimeout, o.WriteTimeout = security, true, noTimeout, noTimeout
	o.DialerRetries, o.DisableIdentity, o.MaintNotificationsConfig = 1, true, noNotices
	return redis.NewClient(o), nil
}

// takeTLS names no server, so that each node is checked against its own address.
func takeTLS(u *url.URL) (*tls.Config, error) {
	ca, cert, key := takeOption(u, "ca"), takeOption(u, "cert"), takeOption(u, "key")
	if u.Query().Has("skip_verify") {
		return nil, errors.New("skip_verify is not supported: name the server's certificate with ca=FILE")
	}
	if u.Scheme != "rediss" {
		if ca+cert+key != "" {
			return nil, errors.New("ca, cert and key need rediss://")
		}
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if ca != "" {
		pem, err := os.ReadFile(ca)
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no PEM certificate", ca)
		}
	}
	if cert+key != "" {
		pair, err := tls.LoadX509KeyPair(cert, key)
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
