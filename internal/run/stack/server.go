package stack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

// Server answers for the jobs of a Table.
type Server struct {
	table    *Table
	quit     func()
	listener net.Listener
	open     context.Context
	end      context.CancelFunc
	serving  sync.WaitGroup
}

// Listen opens the run's socket, unless admit refuses the run because of the others of its jobfile.
// Of two runs that start together, the second sees the first. Its own errors are of the system.
func Listen(table *Table, quit func(), admit func(others []Run, silent error) bool) (*Server, error) {
	dir := socketDir()
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	if err := checkPrivate(dir); err != nil {
		return nil, err
	}
	lock, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	// Go's signal handlers restart the call. A child that is being started shares the lock, so Close may not free it.
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return nil, err
	}
	defer func() { _ = syscall.Flock(int(lock.Fd()), syscall.LOCK_UN) }()
	removeStale(dir)
	if !admit(Others(table.jobfile)) {
		return nil, nil
	}
	s := &Server{table: table, quit: quit}
	socket := socketPath(pathPart(RealPath(".")), jobfilePart(table.jobfile), fmt.Sprint(os.Getpid()))
	if s.listener, err = net.Listen("unix", socket); err != nil {
		return nil, err
	}
	s.open, s.end = context.WithCancel(context.Background())
	s.serving.Go(s.accept)
	return s, nil
}

// removeStale removes the sockets of runs that were killed.
func removeStale(dir string) {
	sockets, _ := filepath.Glob(dir + "/*") // The pattern is valid.
	for _, socket := range sockets {
		if conn, err := net.Dial("unix", socket); err == nil {
			conn.Close()
		} else if errors.Is(err, syscall.ECONNREFUSED) {
			os.Remove(socket)
		}
	}
}

// Close removes the socket. A client gets a moment to read the rest of its answer.
func (s *Server) Close() {
	s.end()
	s.listener.Close()
	s.serving.Wait()
}

func (s *Server) accept() {
	for s.open.Err() == nil {
		conn, err := s.listener.Accept()
		if err == nil {
			s.serving.Go(func() { s.answer(conn) })
		} else if s.open.Err() == nil {
			time.Sleep(50 * time.Millisecond) // Descriptors may be short for a while.
		}
	}
}

// answer ignores a failed write, which means that the client has gone.
func (s *Server) answer(conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(s.open, func() { _ = conn.SetDeadline(time.Now().Add(time.Second)) })()
	var req request
	if json.NewDecoder(conn).Decode(&req) != nil {
		return
	}
	ctx, hangUp := context.WithCancel(s.open)
	s.serving.Go(func() {
		defer hangUp()
		_, _ = io.Copy(io.Discard, conn)
	})
	switch row := s.table.find(req.Job); {
	case req.Action == List || req.Action == Measure:
		_ = json.NewEncoder(conn).Encode(s.table.status(req.Action == Measure))
	case req.Action == Outlook:
		_ = json.NewEncoder(conn).Encode(s.table.outlook())
	case req.Action == CatchUp:
		s.table.catchUp(ctx)
	case req.Action == Quit:
		s.quit()
		<-ctx.Done()
	case row == nil:
	case req.Action == Restart:
		s.table.request(row, func() { row.restarting, row.stopping = true, false })
	case req.Action == Stop:
		s.table.request(row, func() { row.restarting, row.stopping = false, !row.ended || row.restarting })
		s.table.await(ctx, func() bool { return !row.stopping })
	case req.Action == hold:
		s.table.hold(ctx, row, req.Key, conn)
	case req.Action == Logs || req.Action == Follow:
		s.table.copyLog(ctx, row, req.Action == Follow, conn)
	}
}
