package probe_test

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/taskq/taskq/internal/exec/probe"
)

func onlyPort(name string) (string, bool) { return "8080", name == "PORT" }

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"HTTP://localhost:$PORT/up\n":     "http://localhost:8080/up",
		"https://me:secret@[::1]/?key=42": "https://[::1]/",
		"tcp://localhost:${PORT}":         "tcp://localhost:8080",
		"tcp://localhost":                 "needs a port",
		"http://localhost:70000":          "needs a port",
		"tcp://:80":                       "has no host",
		"http://localhost:abc":            "not valid",
		"http://localhost:$OTHER":         `"OTHER", which is not set`,
		"http://localhost/ && true":       "holds a space",
	} {
		address, err := probe.Parse(text, onlyPort)
		if !probe.IsAddress(text) || err == nil && address.String() != want ||
			err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, %v; want %s", text, address, err, want)
		}
	}
	if probe.IsAddress("curl http://localhost") {
		t.Error("a command was taken for an address")
	}
}

func TestCheck(t *testing.T) {
	answer := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.URL.Path[1:])
		w.Header().Set("Location", "/500")
		w.WriteHeader(status)
	})
	plain, selfSigned, gone := httptest.NewServer(answer), httptest.NewTLSServer(answer), httptest.NewServer(answer)
	defer plain.Close()
	defer selfSigned.Close()
	gone.Close()
	for text, want := range map[string]string{
		plain.URL + "/204":                        "",
		plain.URL + "/302":                        "",
		selfSigned.URL + "/200":                   "",
		"tcp://" + plain.Listener.Addr().String(): "",
		plain.URL + "/404":                        "answered 404 Not Found",
		gone.URL + "/200?key=secret":              "connection refused",
		"tcp://" + gone.Listener.Addr().String():  "connection refused",
	} {
		address, err := probe.Parse(text, onlyPort)
		if err != nil {
			t.Fatal(err)
		}
		err = address.Check(t.Context())
		if (err == nil) != (want == "") || err != nil &&
			(!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret")) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestAPortWithoutASchemeIsMeantAsAnAddress(t *testing.T) {
	for text, want := range map[string]string{
		"3000": "tcp://localhost:3000", ":3000": "tcp://localhost:3000", "db:5432": "tcp://db:5432",
		"[::1]:80":              "tcp://[::1]:80",
		"localhost:3000/health": "http://localhost:3000/health",
		"curl localhost:3000":   "", "sleep 1": "", "2024/check.sh": "", "./check": "", "true": "",
	} {
		if got := probe.Meant(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
