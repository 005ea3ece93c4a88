package main

import (
	"fmt"
	"io"
	"net"
	"strings"
	"time"
)

func queueFar(s *store) {
	listener, err := (&net.ListenConfig{}).Listen(s.ctx, "tcp", "127.0.0.1:0")
	check(err)
	defer listener.Close()
	go delayConnections(listener, s.path("socket"), s.span(50*time.Millisecond))

	jobs := s.size(400)
	s.write("lines", "", jobs, numbered("/bin/true #"))
	s.do("add -f lines --format lines")
	near := s.address
	s.address = "redis://" + listener.Addr().String()
	worked, _ := s.do("worker -j 4 --drain")
	s.address = near
	s.do("wait")
	s.report("jobs a second", []float64{float64(jobs) / worked.wall.Seconds()}, atLeast(36))
}

// delayConnections passes each connection on to a Unix socket, late in both directions.
func delayConnections(listener net.Listener, socket string, delay time.Duration) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		server, err := net.Dial("unix", socket)
		if err != nil {
			client.Close()
			continue
		}
		go copyLate(client, server, delay)
		go copyLate(server, client, delay)
	}
}

// copyLate delays each piece from its own arrival, as a distant network does.
func copyLate(to io.WriteCloser, from io.Reader, delay time.Duration) {
	type piece struct {
		data []byte
		due  time.Time
	}
	pieces := make(chan piece, 1024)
	go func() {
		defer close(pieces)
		for {
			data := make([]byte, 32<<10)
			n, err := from.Read(data)
			if err != nil {
				return
			}
			pieces <- piece{data[:n], time.Now().Add(delay)}
		}
	}()
	defer to.Close()
	for p := range pieces {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data) // The other direction notices a connection that has ended.
	}
}

func queueGraph(s *store) {
	large := s.size(either(s, 100_000, 10_000)) // In a file, every change waits for the disk.
	for _, shape := range []struct {
		name  string
		needs func(job, jobs int) string
	}{{"chain", chainNeeds}, {"fan", fanNeeds}} {
		var seconds []float64
		for _, jobs := range []int{max(large/10, 3), max(large, 3)} {
			s.pool = fmt.Sprint(shape.name, len(seconds))
			s.write("graph.yaml", "", jobs, func(i int) string {
				return fmt.Sprintf("- {name: j%d, cmd: /bin/true, needs: [%s]}", i, shape.needs(i, jobs))
			})
			added, _ := s.do("add -f graph.yaml")
			worked, _ := s.do("worker -j 4 --drain")
			s.do("wait", fmt.Sprint("j", jobs))
			seconds = append(seconds, (added.wall + worked.wall).Seconds())
		}
		s.report(fmt.Sprintf("a %s of %d", shape.name, large), []float64{seconds[1] / seconds[0]}, atMost(15))
	}
}

func chainNeeds(job, _ int) string {
	if job == 1 {
		return ""
	}
	return fmt.Sprint("j", job-1)
}

// fanNeeds has all jobs need the first, and the last need them all.
func fanNeeds(job, jobs int) string {
	if job < jobs {
		return chainNeeds(min(job, 2), jobs)
	}
	var all []string
	for i := 2; i < job; i++ {
		all = append(all, fmt.Sprint("j", i))
	}
	return strings.Join(all, ", ")
}
