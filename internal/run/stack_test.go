package run_test

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestARunThatIsOnlyForServicesLastsUntilASignal(t *testing.T) {
	// The api shows that it and the database are still there after the last plain job.
	const stack = `
install: "true"
db: {cmd: "echo $$ > db; exec sleep 300", service: true, ready: test -s db, needs: install}
migrate: {cmd: "true", needs: db}
api: {cmd: "sleep 0.2; kill -0 $(cat db) && touch up; exec sleep 300", service: true, needs: migrate}
dev: {needs: [db, migrate, api]}`
	const stream = `{"name": "install", "cmd": "true"}
{"cmd": "sleep 0.2; touch up; exec sleep 300", "service": true, "needs": "install"}`
	for _, operands := range []string{"jobs.yaml", "jobs.yaml api", "jobs.yaml dev", "jobs.jsonl"} {
		t.Run(operands, func(t *testing.T) {
			w := newWorld(t)
			w.write("jobs.yaml", "jobs:"+strings.ReplaceAll(stack, "\n", "\n  "))
			w.write("jobs.jsonl", stream)
			p := w.start("exec taskq run " + operands)
			w.awaitFile("up")
			p.signal(syscall.SIGTERM)
			p.expect("signal: terminated")
		})
	}
}

func TestAnAddressIsAwaitedUnlessItAnswersBeforeTheStart(t *testing.T) {
	w := newWorld(t)
	server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, _ *http.Request) {
		if !w.exists("started") {
			response.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer server.Close()
	_, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	w.write("jobs.yaml", `
- {name: api, service: true, cmd: "sleep 0.05; touch started; exec sleep 300",
   ready: "http://127.0.0.1:$PORT/", env: {PORT: `+port+`}}
- {needs: api, cmd: test -e started}`)
	w.output("taskq run jobs.yaml")
	w.contains(w.start("taskq run jobs.yaml").expect("exit status 1").stderr.String(),
		"FAILED api: a stale server answers at "+server.URL)

	if err := os.Remove(filepath.Join(w.dir, "started")); err != nil {
		t.Fatal(err)
	}
	w.write("never.yaml", `- {name: api, service: true, cmd: sleep 300, timeout: 1s, ready: "`+server.URL+`"}`)
	w.contains(w.start("taskq run never.yaml").expect("exit status 1").stderr.String(),
		"the last check: "+server.URL+" answered 503")
}

func TestAProcfileGetsTTYsOnATerminal(t *testing.T) {
	w := newWorld(t)
	w.write("Procfile", "web: test -t 0 && echo has a tty on $PORT; exec sleep 300\n")
	term := w.onTerminal("exec taskq run Procfile")
	term.awaitText("has a tty on 5000")
	term.press(ctrlC)
	term.finalText("signal: interrupt")
}
