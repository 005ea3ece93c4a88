// Package probe asks whether a server answers at an address. It knows nothing
// of jobs, or of how often to ask.
package probe

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/taskq/taskq/internal/text/hint"
)

const examples = "write it as http://localhost:3000/health or tcp://localhost:5432"

// Address is where a server is expected.
type Address struct{ url *url.URL }

// IsAddress tells an address from a command.
func IsAddress(text string) bool {
	scheme, _, found := strings.Cut(strings.TrimSpace(text), "://")
	scheme = strings.ToLower(scheme)
	return found && (scheme == "http" || scheme == "https" || scheme == "tcp")
}

// Meant returns the address that a text such as 3000 or localhost:3000/health
// lacks only the start of, and "" for any other.
func Meant(text string) string {
	place, path, hasPath := strings.Cut(strings.TrimSpace(text), "/")
	colon := strings.LastIndexByte(place, ':')
	host, port := cmp.Or(place[:max(colon, 0)], "localhost"), place[colon+1:]
	switch {
	case !isPort(port) || strings.ContainsAny(host+path, " \t\n"):
		return ""
	case !hasPath:
		return "tcp://" + host + ":" + port
	case colon < 0: // A directory may have a number for its name.
		return ""
	}
	return "http://" + host + ":" + port + "/" + path
}

// Parse reads a text that IsAddress. Each $NAME or ${NAME} in it is looked up.
func Parse(text string, lookup func(name string) (string, bool)) (Address, error) {
	var unset []string
	text = os.Expand(strings.TrimSpace(text), func(name string) string {
		value, isSet := lookup(name)
		if !isSet {
			unset = append(unset, name)
		}
		return value
	})
	u, err := url.Parse(text)
	switch {
	case len(unset) > 0:
		return Address{}, hint.Errorf("set it in env; only $NAME and ${NAME} are expanded",
			"the address names the variable %q, which is not set", unset[0])
	case strings.ContainsAny(text, " \t\n"):
		return Address{}, hint.Errorf("give one address alone, or a command such as curl", "the address holds a space")
	case err != nil:
		return Address{}, hint.Errorf(examples, "the address is not valid: %w", errors.Unwrap(err))
	case u.Hostname() == "":
		return Address{}, hint.Errorf(examples, "the address has no host")
	case !isPort(u.Port()) && (u.Port() != "" || u.Scheme == "tcp"):
		return Address{}, hint.Errorf(examples, "the address needs a port from 1 to 65535")
	}
	return Address{u}, nil
}

func isPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port > 0
}

// String leaves out a password and a query, which may be secret.
func (a Address) String() string { return a.url.Scheme + "://" + a.url.Host + a.url.EscapedPath() }

// Check returns nil if the server accepts a connection or, over HTTP, answers
// a GET with a status below 400.
func (a Address) Check(ctx context.Context) error {
	if a.url.Scheme != "tcp" {
		return a.get(ctx)
	}
	connection, err := new(net.Dialer).DialContext(ctx, "tcp", a.url.Host)
	if err != nil {
		return err
	}
	return connection.Close()
}

// get goes straight to the server: through no proxy, and after no redirect.
func (a Address) get(ctx context.Context) error {
	client := http.Client{
		// A server under development signs its own certificate, and all we read is its status.
		Transport:     &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, a.url.String(), nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", "*/*") // Some development servers have no page without it.
	response, err := client.Do(request)
	if err != nil {
		return errors.Unwrap(err) // The wrapper quotes the whole URL.
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("%s answered %d %s", a, response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}
