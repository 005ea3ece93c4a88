package main

import (
	"context"
	"io"
	"net"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// store is a queue to measure.
type store struct {
	*bench
	kind, address string
	pool          string
	started       []*exec.Cmd
}

// onStores runs a scenario on a private Redis, if that is installed, and on a file.
func onStores(scenario func(*store)) func(*bench) {
	return func(b *bench) {
		onRedis(scenario)(b)
		onFile(scenario)(b)
	}
}

func onRedis(scenario func(*store)) func(*bench) {
	return func(b *bench) {
		if !installed("redis-server") {
			b.figure("Redis", nil, target{})
			return
		}
		s := &store{bench: b, kind: "Redis", address: "unix://" + b.path("socket"), pool: "default"}
		defer s.stop()
		s.background("redis-server", "--port", "0", "--unixsocket", b.path("socket"), "--save", "",
			"--appendonly", "yes", "--appendfsync", "no", "--dir", b.path("."))
		s.await("Redis", func() bool {
			connection, err := net.Dial("unix", b.path("socket"))
			return err == nil && connection.Close() == nil
		})
		scenario(s)
	}
}

func onFile(scenario func(*store)) func(*bench) {
	return func(b *bench) {
		s := &store{bench: b, kind: "file", address: b.path("queue.db"), pool: "default"}
		defer s.stop()
		scenario(s)
	}
}

func (s *store) background(argv ...string) (pid int) {
	cmd := s.process(argv...)
	check(cmd.Start())
	s.started = append(s.started, cmd)
	return cmd.Process.Pid
}

func (s *store) stop() {
	for _, cmd := range slices.Backward(s.started) {
		terminate(cmd)
	}
}

func (s *store) await(what string, happened func() bool) {
	ctx, cancel := context.WithTimeout(s.ctx, 30*time.Second)
	defer cancel()
	await(ctx, what, happened)
}

func (s *store) command(words string, more ...string) command {
	return s.own(words, append(more, "--queue", s.address, "--pool", s.pool)...)
}

// do runs a taskq command on the queue, and returns its stdout too.
func (s *store) do(words string, more ...string) (result, string) {
	var printed []byte
	c := s.command(words, more...)
	c.stdout = func(r io.Reader) (err error) {
		printed, err = io.ReadAll(r)
		return err
	}
	one := s.measure(c)
	return one, strings.TrimSpace(string(printed))
}

// startWorker returns when the queue lists the worker.
func (s *store) startWorker(flags ...string) (pid int) {
	listed := func() int {
		_, workers := s.do("workers --json")
		return strings.Count(workers, `"name"`)
	}
	before := listed()
	pid = s.background(s.command("worker", flags...).argv...)
	s.await("a worker", func() bool { return listed() > before })
	return pid
}

func (s *store) report(name string, samples []float64, want target) {
	s.figure(s.kind+": "+name, samples, want)
}

// either picks the value for the kind of store.
func either[T any](s *store, redis, file T) T {
	if s.kind == "file" {
		return file
	}
	return redis
}
