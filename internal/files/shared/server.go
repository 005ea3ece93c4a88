package shared

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"time"

	"github.com/taskq/taskq/internal/text/hint"
)

// server is a backend over HTTP.
type server struct {
	// base holds no credentials.
	base          *url.URL
	authorization string
	client        http.Client
	patience      time.Duration
}

func newServer(o Options) (*server, error) {
	base, err := url.Parse(o.Address)
	// The address is never quoted, as it may hold a password.
	if err != nil || base.Host == "" || base.RawQuery != "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, hint.Errorf("name a directory, or write https://HOST/PATH",
			"the address of the shared cache is not valid")
	}
	s := &server{base: base, patience: patience}
	switch user := base.User; {
	case o.Token != "":
		s.authorization = "Bearer " + o.Token
	case user != nil:
		password, _ := user.Password()
		pair := user.Username() + ":" + cmp.Or(o.Password, password)
		s.authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(pair))
	case o.Password != "":
		return nil, hint.Errorf("write https://USER@HOST/PATH", "the shared cache has a password but no user")
	}
	base.User = nil
	s.client.Transport = &http.Transport{
		Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, DisableCompression: true,
		MaxIdleConnsPerHost: 4 * atOnce, IdleConnTimeout: time.Minute,
	}
	// A PUT that followed a redirect would become a GET, and seem to succeed.
	s.client.CheckRedirect = func(_ *http.Request, before []*http.Request) error {
		if before[0].Method == http.MethodPut || len(before) > 5 {
			return http.ErrUseLastResponse
		}
		return nil
	}
	return s, nil
}

func (s *server) get(ctx context.Context, name string) (io.ReadCloser, error) {
	return s.request(ctx, http.MethodGet, name, nil, 0)
}

func (s *server) find(ctx context.Context, name string) (io.ReadCloser, error) {
	return s.request(ctx, http.MethodHead, name, nil, 0)
}

func (s *server) put(ctx context.Context, name string, contents io.Reader, size int64) error {
	body, err := s.request(ctx, http.MethodPut, name, contents, size)
	if err != nil {
		return err
	}
	return body.Close()
}

func (s *server) request(ctx context.Context, method, name string, sent io.Reader, size int64) (io.ReadCloser, error) {
	ctx, w := newWatchdog(ctx, s.patience)
	request, err := http.NewRequestWithContext(ctx, method, s.base.JoinPath(name).String(), nil)
	if err != nil {
		w.stop()
		return nil, err
	}
	if sent != nil {
		request.Body, request.ContentLength = w.watch(sent, func() {}), size
	}
	if s.authorization != "" {
		request.Header.Set("Authorization", s.authorization)
	}
	response, err := s.client.Do(request)
	if err != nil {
		defer w.stop()
		return nil, cmp.Or(context.Cause(ctx), errors.Unwrap(err), err) // The rest only repeats the address.
	}
	body := w.watch(response.Body, func() {
		_, _ = io.CopyN(io.Discard, response.Body, 4096) // A connection is used again only if it was read to the end.
		response.Body.Close()
		w.stop()
	})
	if response.StatusCode/100 == 2 {
		return body, nil
	}
	body.Close()
	if response.StatusCode == http.StatusNotFound && method != http.MethodPut {
		return nil, fs.ErrNotExist
	}
	if response.StatusCode == http.StatusRequestEntityTooLarge {
		return nil, errTooLarge
	}
	return nil, fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
}
