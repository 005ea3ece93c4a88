package main

import (
	"errors"
	"io"
	"net"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// store is a queue to measure. It keeps the first error of its commands.
type store struct {
	*bench
	kind, address string
	pool          string
	started       []*exec.Cmd
	err           error
}

// onStores runs a scenario on a private Redis, if that is installed, and on a file.
func onStores(scenario func(*store)) func(*bench) error {
	return func(b *bench) error {
		server := &store{bench: b, kind: "Redis", address: "unix://" + b.path("socket"), pool: "default"}
		if installed("redis-server") {
			server.background("redis-server", "--port", "0", "--unixsocket", b.path("socket"), "--save", "")
			server.await(func() bool {
				connection, err := net.Dial("unix", b.path("socket"))
				return err == nil && connection.Close() == nil
			})
			scenario(server)
		} else {
			b.figure("Redis", nil, target{})
		}
		if server.stop(); server.err != nil {
			return server.err
		}
		file := &store{bench: b, kind: "file", address: b.path("queue.db"), pool: "default"}
		defer file.stop()
		scenario(file)
		return file.err
	}
}

func (s *store) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *store) background(argv ...string) (pid int) {
	cmd := s.process(argv...)
	if s.fail(cmd.Start()); cmd.Process == nil {
		return 0
	}
	s.started = append(s.started, cmd)
	return cmd.Process.Pid
}

func (s *store) stop() {
	for i := len(s.started) - 1; i >= 0; i-- {
		_ = s.started[i].Process.Signal(syscall.SIGTERM) // it may have failed, which a command has reported
		_ = s.started[i].Wait()
	}
}

func (s *store) await(happened func() bool) {
	for deadline := time.Now().Add(30 * time.Second); s.err == nil && !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.fail(errors.New("a server or a worker did not start"))
		}
	}
}

func (s *store) command(words string, more ...string) command {
	return s.own(words, append(more, "--queue", s.address, "--pool", s.pool)...)
}

// do runs a taskq command on the queue, and returns its stdout too.
func (s *store) do(words string, more ...string) (one result, printed string) {
	if s.err != nil {
		return one, ""
	}
	c := s.command(words, more...)
	c.stdout = func(r io.Reader) error {
		data, err := io.ReadAll(r)
		printed = strings.TrimSpace(string(data))
		return err
	}
	one, s.err = s.measure(c)
	return one, printed
}

func (s *store) startWorker() (pid int) {
	pid = s.background(s.command("worker -j 4").argv...)
	s.await(func() bool {
		_, workers := s.do("workers")
		return workers != ""
	})
	return pid
}

// report is figure, unless the samples come from commands that failed.
func (s *store) report(name string, samples []float64, want target) {
	if s.err == nil {
		s.figure(s.kind+": "+name, samples, want)
	}
}

// either picks the target for the kind of store.
func (s *store) either(redis, file target) target {
	if s.kind == "file" {
		return file
	}
	return redis
}
