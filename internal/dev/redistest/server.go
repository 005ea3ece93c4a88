// Package redistest starts private Redis servers for tests.
package redistest

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
)

var installed = sync.OnceValue(func() bool {
	logging.Disable()
	_, err := exec.LookPath("redis-server")
	return err == nil
})

// isReal reports whether redis-server is installed, and fails the test if it must be.
func isReal(t testing.TB) bool {
	t.Helper()
	if !installed() && os.Getenv("TASKQ_TEST_REQUIRE_REDIS") != "" {
		t.Fatal("redis-server is not installed, and TASKQ_TEST_REQUIRE_REDIS is set")
	}
	return installed()
}

// URL starts a server and returns its address: a real one, or else miniredis.
func URL(t testing.TB) string {
	t.Helper()
	if isReal(t) {
		return Start(t).URL()
	}
	t.Log("redis-server is not installed: testing against miniredis instead")
	return "redis://" + miniredis.RunT(t).Addr()
}

// Client connects to a plain URL, to read or change what is stored.
func Client(t testing.TB, url string) *redis.Client {
	t.Helper()
	options, err := redis.ParseURL(url)
	if err != nil {
		t.Fatal(err)
	}
	client := redis.NewClient(options)
	t.Cleanup(func() { client.Close() })
	return client
}

// Server is a real redis-server on loopback.
type Server struct {
	// Addr is its host and port, and Socket its Unix socket.
	Addr, Socket string

	t       testing.TB
	dir     string
	flags   []string
	process *exec.Cmd
}

// Start starts a server with the lines in its configuration, in which {port}
// stands for its port. It skips the test if none is installed.
func Start(t testing.TB, lines ...string) *Server { return start(t, nil, lines) }

// StartSentinel is Start for a Sentinel.
func StartSentinel(t testing.TB, lines ...string) *Server {
	return start(t, []string{"--sentinel"}, lines)
}

func start(t testing.TB, flags, lines []string) *Server {
	t.Helper()
	if !isReal(t) {
		t.Skip("redis-server is not installed, and miniredis cannot stand in here")
	}
	dir, err := os.MkdirTemp("", "redis") //nolint:usetesting // t.TempDir can be too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	port := FreePort(t)
	s := &Server{Addr: "127.0.0.1:" + port, Socket: filepath.Join(dir, "socket"), t: t, dir: dir, flags: flags}
	t.Cleanup(func() {
		s.Kill()
		os.RemoveAll(dir)
	})
	config := fmt.Sprintf("bind 127.0.0.1\nport {port}\nunixsocket %q\ndir %q\nlogfile log\n", s.Socket, dir)
	if flags == nil {
		config += "save \"\"\nappendonly yes\nappendfsync no\n"
	}
	config = strings.ReplaceAll(config+strings.Join(lines, "\n"), "{port}", port)
	if err := os.WriteFile(filepath.Join(dir, "config"), []byte(config+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.Restart()
	return s
}

// URL is the server's address, for one with no password and no TLS.
func (s *Server) URL() string { return "redis://" + s.Addr }

// Kill sends KILL, and waits for the end.
func (s *Server) Kill() {
	if s.process != nil {
		_ = s.process.Process.Kill() // it may have failed by itself
		_ = s.process.Wait()
		s.process = nil
	}
}

// Signal is for STOP and CONT.
func (s *Server) Signal(sig syscall.Signal) {
	if err := s.process.Process.Signal(sig); err != nil {
		s.t.Error(err)
	}
}

// Restart starts a killed server again, with what it had saved.
func (s *Server) Restart() {
	s.t.Helper()
	s.process = exec.Command("redis-server", append([]string{filepath.Join(s.dir, "config")}, s.flags...)...)
	if err := s.process.Start(); err != nil {
		s.t.Fatal(err)
	}
	for deadline := time.Now().Add(30 * time.Second); !s.answers(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
			s.t.Fatalf("redis-server did not start:\n%s", log)
		}
	}
}

func (s *Server) answers() bool {
	client := redis.NewClient(&redis.Options{Network: "unix", Addr: s.Socket, MaxRetries: -1, DialerRetries: 1})
	defer client.Close()
	err := client.Ping(context.Background()).Err()
	return err == nil || redis.IsAuthError(err)
}

// FreePort returns a loopback port that is the test's alone until it ends. It is
// below those that the system hands out, so that no connection takes it while
// its server is down. Holding the UDP port of that number reserves it among tests.
func FreePort(t testing.TB) string {
	t.Helper()
	for port := 20000; port < 30000; port++ {
		address := fmt.Sprint("127.0.0.1:", port)
		claim, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		syscall.ForkLock.RLock() // or a child could hold the probe open for a moment
		probe, err := net.Listen("tcp", address)
		if err == nil {
			probe.Close()
		}
		syscall.ForkLock.RUnlock()
		if err == nil {
			t.Cleanup(func() { claim.Close() })
			return fmt.Sprint(port)
		}
		claim.Close()
	}
	t.Fatal("no free port")
	return ""
}
