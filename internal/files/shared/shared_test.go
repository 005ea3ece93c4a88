package shared

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/dev/redistest"
	"github.com/taskq/taskq/internal/files/cas"
	"github.com/taskq/taskq/internal/files/tree"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, o Options) *Store {
	store, err := New(o)
	check(t, err)
	if s, isServer := store.backend.(*server); isServer {
		s.patience = time.Minute // The machine may be busy.
	}
	return store
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, "hunter") {
		t.Errorf("got %q, want %q", got, want)
	}
}

var (
	key      = tree.Digest{1}
	contents = []string{"small", "", strings.Repeat("large", stride), "small"}
)

func blobOf(text string) cas.Blob {
	return cas.Blob{Digest: sha256.Sum256([]byte(text)), Size: int64(len(text))}
}

func put(t *testing.T, s *Store) error {
	var blobs []cas.Blob
	for _, text := range contents {
		blobs = append(blobs, blobOf(text))
	}
	return s.Put(t.Context(), key, []byte("entry"), blobs, func(blob cas.Blob) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(contents[slices.Index(blobs, blob)])), nil
	})
}

// wantWhole fails unless the store gives all that put has stored.
func wantWhole(t *testing.T, s *Store) {
	t.Helper()
	if entry, err := s.Get(t.Context(), key); string(entry) != "entry" {
		t.Errorf("got the entry %q, %v", entry, err)
	}
	for _, text := range contents {
		body, err := s.Open(t.Context(), blobOf(text))
		check(t, err)
		check(t, errors.Join(blobOf(text).Copy(t.Context(), io.Discard, body), body.Close()))
	}
}

// startNginx serves dir on loopback. Anyone with the password may read, and only one with the token may write.
func startNginx(t *testing.T, dir string) (address string) {
	nginx, err := exec.LookPath("nginx")
	if err != nil {
		if nginx, err = exec.LookPath("/usr/sbin/nginx"); err != nil {
			t.Skip("nginx is not installed")
		}
	}
	home, address := t.TempDir(), "127.0.0.1:"+redistest.FreePort(t)
	config := fmt.Sprintf(`daemon off; master_process off; pid pid; events {}
		http {
			access_log off; client_max_body_size 2m; client_body_temp_path temp;
			proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
			map $request_method:$http_authorization $refused { default 1; "~:Bearer hunter1$" 0; "GET:Basic %s" 0; }
			server {
				listen %s;
				location /cache/ {
					if ($refused) { return 403; }
					alias %s/; dav_methods PUT; create_full_put_path on;
				}
			}
		}`, base64.StdEncoding.EncodeToString([]byte("reader:hunter2")), address, dir)
	if os.Getuid() == 0 {
		config = "user root;" + config
	}
	check(t, os.WriteFile(home+"/nginx.conf", []byte(config), 0o600))
	cmd := exec.CommandContext(t.Context(), nginx, "-p", home, "-c", "nginx.conf", "-e", "log")
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // The end of the test has killed it.
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		if connection, err := net.Dial("tcp", address); err == nil {
			connection.Close()
			return address + "/cache"
		} else if time.Now().After(deadline) {
			log, _ := os.ReadFile(home + "/log")
			t.Fatalf("nginx did not start:\n%s", log)
		}
	}
}

// onBoth runs a test on a directory and on nginx, with the options of one who may write.
func onBoth(t *testing.T, test func(t *testing.T, dir string, o Options)) {
	t.Run("directory", func(t *testing.T) {
		dir := t.TempDir()
		test(t, dir, Options{Address: dir, Write: true})
	})
	t.Run("nginx", func(t *testing.T) {
		dir := t.TempDir()
		test(t, dir, Options{Address: "http://" + startNginx(t, dir), Token: "hunter1", Write: true})
	})
}

func TestWhatOneStoresAnotherGets(t *testing.T) {
	onBoth(t, func(t *testing.T, _ string, o Options) {
		writer := open(t, o)
		o.Write = false
		reader := open(t, o)
		check(t, put(t, reader))
		if entry, err := reader.Get(t.Context(), key); entry != nil || err != nil {
			t.Fatalf("before any write, got %q, %v", entry, err)
		}
		check(t, put(t, writer))
		wantWhole(t, reader)
	})
}

func TestDamageIsFoundAndAWriterMendsIt(t *testing.T) {
	onBoth(t, func(t *testing.T, dir string, o Options) {
		s, other := open(t, o), tree.Digest{2}
		check(t, put(t, s))
		check(t, os.Remove(filepath.Join(dir, nameOf(blobOf(contents[0])))))
		check(t, os.Truncate(filepath.Join(dir, nameOf(blobOf(contents[2]))), 1))
		check(t, os.Rename(dir+"/ac/"+key.String(), dir+"/ac/"+other.String()))
		_, err := s.Open(t.Context(), blobOf(contents[0]))
		wantError(t, err, "damaged")
		_, err = s.Get(t.Context(), other)
		wantError(t, err, "damaged")
		check(t, put(t, s))
		wantWhole(t, s)
	})
}

func TestAWriterLearnsOfAMissingBlob(t *testing.T) {
	onBoth(t, func(t *testing.T, _ string, o Options) {
		s := open(t, o)
		check(t, put(t, s))
		var blobs []cas.Blob
		for _, text := range contents {
			blobs = append(blobs, blobOf(text))
		}
		if s.LacksAny(t.Context(), blobs) || !s.LacksAny(t.Context(), append(blobs, blobOf("never stored"))) {
			t.Error("want only the last blob to be missing")
		}
	})
}

func TestARefusedWriterStillReads(t *testing.T) {
	address := startNginx(t, t.TempDir())
	check(t, put(t, open(t, Options{Address: "http://" + address, Token: "hunter1", Write: true})))
	s := open(t, Options{Address: "http://reader@" + address, Password: "hunter2", Write: true})
	wantError(t, put(t, s), "http://"+address+": ")
	wantWhole(t, s)
	_, err := open(t, Options{Address: "http://reader:hunter3@" + address}).Get(t.Context(), key)
	wantError(t, err, "403 Forbidden")
}

func TestAResultThatCannotBeSentDoesNotHoldBackOthers(t *testing.T) {
	s := open(t, Options{Address: "http://" + startNginx(t, t.TempDir()), Token: "hunter1", Write: true})
	wantError(t, s.Put(t.Context(), key, make([]byte, 2<<20), nil, nil), "too large")
	dropped := func(cas.Blob) (io.ReadCloser, error) { return nil, os.ErrNotExist }
	wantError(t, s.Put(t.Context(), key, nil, []cas.Blob{blobOf("dropped")}, dropped), "incomplete")
	check(t, put(t, s))
	wantWhole(t, s)
}

func TestASilentServerCostsOneWait(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	s := open(t, Options{Address: "http://" + listener.Addr().String()})
	s.backend.(*server).patience = 50 * time.Millisecond
	_, err = s.Get(t.Context(), key)
	wantError(t, err, "too slow")
	if entry, err := s.Get(t.Context(), key); entry != nil || err != nil {
		t.Errorf("the second time, got %q, %v", entry, err)
	}
}

func TestABadAddressIsRefusedAndNotShown(t *testing.T) {
	for _, address := range []string{"grpc://u:hunter@host", "http://u:hunter/2@host", "http://", "http://h?hunter"} {
		if _, err := New(Options{Address: address}); err == nil || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s gave %v", address, err)
		}
	}
}

func TestAnEntryIsAnActionResult(t *testing.T) {
	blob := cas.Blob{Digest: tree.Digest{0xab}, Size: 300}
	stored := encodeEntry(key, []byte("entry"), []cas.Blob{blob})
	// output_files {path: "0", digest {hash: HASH, size_bytes: 300}}, stdout_raw: 37 bytes
	want := "\x12\x4a" + "\x0a\x010" + "\x12\x45" + "\x0a\x40" + blob.Digest.String() + "\x10\xac\x02" + "\x2a\x25"
	if !strings.HasPrefix(string(stored), want) || len(stored) != len(want)+37 {
		t.Errorf("got %q", stored)
	}
	// A server may add exit_code and execution_metadata.
	entry, err := decodeEntry(key, append([]byte("\x20\x01\x4a\x03\x0a\x01w"), stored...))
	if string(entry) != "entry" {
		t.Errorf("got %q, %v", entry, err)
	}
	for length := range stored {
		if entry, err := decodeEntry(key, stored[:length]); err == nil {
			t.Errorf("its first %d bytes gave %q", length, entry)
		}
	}
}

func TestADirectoryThatNeverAnswersIsAMiss(t *testing.T) {
	dir, key := t.TempDir(), tree.Digest{1}
	hung := dir + "/ac/" + key.String() // Opening a pipe that nobody writes to blocks, as on a mount that hangs.
	if err := errors.Join(os.Mkdir(dir+"/ac", 0o700), syscall.Mkfifo(hung, 0o600)); err != nil {
		t.Fatal(err)
	}
	s := &Store{backend: &directory{path: dir, patience: 10 * time.Millisecond}}
	if entry, err := s.Get(t.Context(), key); entry != nil || !errors.Is(err, errSlow) {
		t.Errorf("got %q, %v", entry, err)
	}
	if err := os.WriteFile(hung, nil, 0o600); err != nil { // This lets the abandoned read end.
		t.Error(err)
	}
}
