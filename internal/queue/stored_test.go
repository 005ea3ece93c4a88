package queue_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"github.com/taskq/taskq/internal/dev/redistest"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/console"
	"github.com/taskq/taskq/runner"
)

var keep = flag.Bool("keep-stored", false, "add this format's stored data to testdata, if it is not there")

const storedData = "../../testdata/queue/"

// fill leaves a job in each state, one of them with a dead worker.
func (p *pool) fill() {
	p.add("done", queue.Spec{Command: queue.Command{Cmd: "printf '\xff'", Env: []string{"A=b"}}})
	must(p.Finish(p.Context(), p.start("w"), []queue.Chunk{{End: 1, Data: []byte{0xff}}},
		queue.Result{Status: runner.OK}))
	p.add("running", queue.Spec{Command: queue.Command{Cmd: "sleep 1"}})
	p.start("w")
	p.die("w")
	p.add("ready", queue.Spec{Command: queue.Command{Cmd: "true", Timeout: time.Minute}, Retries: 2})
	p.add("scheduled",
		queue.Spec{Command: queue.Command{Cmd: "true"}, When: queue.When{At: "2200-01-01 00:00", TZ: "UTC"}})
	p.add("paused",
		queue.Spec{Command: queue.Command{Cmd: "true"}, When: queue.When{Cron: "@daily", TZ: "Europe/Berlin"}})
	must(p.Pause(p.Context(), []string{"paused"}))
	p.fillGraph()
}

func (p *pool) wantFilled() {
	p.wantNames("listed", must(p.Jobs(p.Context())), "done", "running", "ready", "scheduled", "paused")
	var output strings.Builder
	equal(p, "error", p.Copy(p.Context(), p.get("done"), &queue.Reader{Stdout: &output}), nil)
	equal(p, "output", output.String(), "\xff")
	equal(p, "command", p.get("done").Spec.Cmd, "printf '\xff'")
	equal(p, "next", p.get("scheduled").Next().Year(), 2200)
	equal(p, "zone", p.get("paused").Spec.When.TZ, "Europe/Berlin")
	equal(p, "unfinished", must(p.Awaited(p.Context())), 3)
	p.wantNames("reclaimed", must(p.Reclaim(p.Context())), "running")
	equal(p, "first in line", p.finish(p.start("new"), runner.OK).Name, "running")
	equal(p, "second's timeout", p.start("new").Spec.Timeout, time.Minute)
}

// fillGraph leaves what format 1 lacked in another pool.
func (p *pool) fillGraph() {
	const century = 100 * 365 * 24 * time.Hour
	p = open(p.T, p.address, "graph")
	must(p.Add(p.Context(), []string{"backlog", "build", "deploy"},
		[]queue.Spec{{}, {Keep: century}, {Needs: []queue.Text{"build"}, Priority: 5}}))
	p.end(p.start("w"), runner.Failed, "no compiler")
	must(p.Retry(p.Context(), []string{"build"}))
}

func (p *pool) wantGraph() {
	p = open(p.T, p.address, "graph")
	equal(p, "counts", p.counts(), "map[ready:2 waiting:1]")
	equal(p, "the first run's output", p.outputOf("build", p.entries("build")[0]), "no compiler")
	p.finish(p.start("new"), runner.OK)
	equal(p, "history", p.history("build"), "1 failed, 2 ok")
	p.advance()
	p.wantNames("taken", p.take("new", 2), "deploy", "backlog")
}

// wantStored checks the sample of a format.
func (p *pool) wantStored(format int) {
	p.wantFilled()
	if format > 1 {
		p.wantGraph()
	}
}

func keepOnce(t *testing.T, extension string, data []byte) {
	file, err := os.OpenFile(fmt.Sprint(storedData, "format-", queue.Format, extension),
		os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	must(file.Write(data))
}

func storedFiles(t *testing.T, extension string) []string {
	files := must(filepath.Glob(storedData + "format-*" + extension))
	if len(files) != queue.Format {
		t.Fatalf("each format needs its stored data; got %q: run with -keep-stored", files)
	}
	return files
}

func fileWith(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "queue.db")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestStoredFilesOpen(t *testing.T) {
	if *keep {
		path := fileWith(t, nil)
		open(t, path, "default").fill()
		keepOnce(t, ".db", must(os.ReadFile(path)))
	}
	for i, file := range storedFiles(t, ".db") {
		open(t, fileWith(t, must(os.ReadFile(file))), "default").wantStored(i + 1)
	}
}

// The stored form is each key's DUMP, which later servers can restore.
func TestStoredRedisDataOpens(t *testing.T) {
	if *keep {
		url := redistest.Start(t).URL()
		open(t, url, "default").fill()
		client, dumps := redistest.Client(t, url), map[string][]byte{}
		for _, key := range client.Keys(t.Context(), "*").Val() {
			dumps[key] = must(client.Dump(t.Context(), key).Bytes())
		}
		keepOnce(t, ".redis.json", must(json.MarshalIndent(dumps, "", " ")))
	}
	for i, file := range storedFiles(t, ".redis.json") {
		open(t, redisWith(t, file), "default").wantStored(i + 1)
	}
}

func wantUnusable(t *testing.T, address, says string) {
	t.Helper()
	q, err := console.Open(t.Context(), address, "default")
	if err == nil {
		defer q.Close()
		_, err = q.Add(t.Context(), []string{"ready"}, []queue.Spec{{}})
	}
	if !errors.Is(err, queue.ErrUnusable) || !strings.Contains(err.Error(), says) {
		t.Errorf("got %v, want %q", err, says)
	}
}

func TestANewerRedisFormatIsRefused(t *testing.T) {
	url := redistest.URL(t)
	client := redistest.Client(t, url)
	must(client.Set(t.Context(), "taskq:{default}:format", queue.Format+1, 0).Result())
	wantUnusable(t, url, fmt.Sprint("has format ", queue.Format+1))
	if keys := client.Keys(t.Context(), "*").Val(); len(keys) != 1 {
		t.Errorf("keys: %q", keys)
	}
}

func TestABadFileIsRefusedAndLeftAsItWas(t *testing.T) {
	boltWith := func(bucket string) []byte {
		path := fileWith(t, nil)
		db := must(bbolt.Open(path, 0o600, nil))
		err := db.Update(func(tx *bbolt.Tx) error {
			return must(tx.CreateBucket([]byte(bucket))).Put([]byte("format"), []byte("99"))
		})
		if err := errors.Join(err, db.Close()); err != nil {
			t.Fatal(err)
		}
		return must(os.ReadFile(path))
	}
	const metaPages = 2 * 4096
	good := must(os.ReadFile(storedFiles(t, ".db")[queue.Format-1]))
	for name, bad := range map[string]struct {
		data []byte
		says string
	}{
		"short text":      {[]byte("jobs: []\n"), "not a taskq queue"},
		"long text":       {bytes.Repeat([]byte("jobs: []\n"), 9000), "not a taskq queue"},
		"another program": {boltWith("other"), "not a taskq queue"},
		"newer":           {boltWith("taskq"), "has format 99"},
		"cut short":       {good[:metaPages], "damaged"},
		"overwritten": {
			append(good[:metaPages:metaPages], bytes.Repeat([]byte{0xaa}, len(good)-metaPages)...), "damaged",
		},
		"a bad record": {bytes.ReplaceAll(good, []byte(`"name":"ready"`), []byte(`"name":;ready"`)), "damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			path := fileWith(t, bad.data)
			if wantUnusable(t, path, bad.says); !bytes.Equal(must(os.ReadFile(path)), bad.data) {
				t.Error("the file was changed")
			}
		})
	}
}

// redisWith starts a server that has the keys of a stored sample.
func redisWith(t *testing.T, file string) string {
	url := redistest.Start(t).URL()
	var dumps map[string][]byte
	if err := json.Unmarshal(must(os.ReadFile(file)), &dumps); err != nil {
		t.Fatal(err)
	}
	client := redistest.Client(t, url)
	for key, dump := range dumps {
		must(client.Restore(t.Context(), key, 0, string(dump)).Result())
	}
	return url
}
