package redisstore

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const addressForms = "write redis://[user:password@]host:port[/db], rediss://… or unix:///path; " +
	"in a password, write @ : / ? # % & + as %40 %3A %2F %3F %23 %25 %26 %2B"

var errBadOptions = errors.New("its options are not valid")

// parse never quotes the address in its errors: a password that breaks the
// syntax cannot be told from the rest.
func parse(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Fragment != "" || (u.Scheme != "unix" && strings.Contains(u.Path+u.RawQuery, "@")):
		return nil, errors.New("it is not a valid URL")
	case !slices.Contains([]string{"redis", "rediss", "valkey", "valkeys", "unix"}, u.Scheme):
		return nil, fmt.Errorf("%s:// is not a kind of queue", u.Scheme)
	case u.Scheme != "unix" && u.Hostname() == "":
		return nil, errors.New("it names no host")
	}
	if _, err := url.ParseQuery(u.RawQuery); err != nil {
		return nil, errBadOptions
	}
	// A lone word before the @ is a password, as for redis-cli.
	if _, hasPassword := u.User.Password(); u.User != nil && !hasPassword {
		u.User = url.UserPassword("", u.User.Username())
	}
	return u, nil
}

// Absolute returns an address that means the same in any directory.
func Absolute(address string) string {
	u, err := parse(address)
	if err != nil {
		return address
	}
	options := u.Query()
	for _, name := range []string{"ca", "cert", "key"} {
		if path, err := filepath.Abs(options.Get(name)); err == nil && options.Get(name) != "" {
			options.Set(name, path)
		}
	}
	setOptions(u, options)
	return u.String()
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
	setOptions(u, options)
	return value
}

// setOptions leaves slashes as they are, so that a path stays readable.
func setOptions(u *url.URL, options url.Values) {
	u.RawQuery = strings.ReplaceAll(options.Encode(), "%2F", "/")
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
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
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
