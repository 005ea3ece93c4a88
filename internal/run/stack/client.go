package stack

import (
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/taskq/taskq/internal/text/hint"
)

// answerTimeout bounds the wait for a run that is suspended.
const answerTimeout = 10 * time.Second

// Run is a run in another process, as it was when it was found.
type Run struct {
	Status
	PID    int
	socket string
}

// Nearest returns the runs that were started here or else in the nearest directory above, with their answers to action.
func Nearest(action Action) ([]Run, error) {
	for dir := RealPath("."); ; dir = filepath.Dir(dir) {
		runs, err := runsAt(socketPath(pathPart(dir), "*", "*"), action)
		if len(runs) > 0 || err != nil || dir == filepath.Dir(dir) {
			return runs, err
		}
	}
}

// Others returns the runs of other processes with that jobfile. The error is about one that does not answer.
func Others(jobfile string) ([]Run, error) {
	runs, silent := runsAt(socketPath("*", jobfilePart(jobfile), "*"), List)
	return slices.DeleteFunc(runs, func(r Run) bool { return r.PID == os.Getpid() }), silent
}

// runsAt passes over the socket of a run that has ended. The error is about one that does not answer.
func runsAt(pattern string, action Action) (runs []Run, silent error) {
	if checkPrivate(socketDir()) == nil {
		sockets, _ := filepath.Glob(pattern) // The pattern is valid.
		for _, socket := range sockets {
			run := Run{socket: socket}
			run.PID, _ = strconv.Atoi(socket[strings.LastIndexByte(socket, '-')+1:])
			if err := run.load(action); err == nil {
				runs = append(runs, run)
			} else if errors.Is(err, os.ErrDeadlineExceeded) {
				silent = hint.Errorf("if it is suspended, continue it with fg",
					"the stack in process %d does not answer", run.PID)
			}
		}
	}
	return runs, silent
}

func (r *Run) load(action Action) error {
	conn, err := r.send(request{Action: action})
	if err != nil {
		return err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(answerTimeout)) // It fails only once the socket is closed.
	return json.NewDecoder(conn).Decode(&r.Status)
}

func (r *Run) send(req request) (net.Conn, error) {
	conn, err := net.Dial("unix", r.socket)
	if err != nil {
		return nil, err
	}
	if err := json.NewEncoder(conn).Encode(req); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// HasEnded reports whether nothing listens on the run's socket any more.
func (r *Run) HasEnded() bool {
	conn, err := net.Dial("unix", r.socket)
	if err == nil {
		conn.Close()
	}
	return errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ECONNREFUSED)
}

// Do asks the run to act on a job, and copies the answer to w. Quit returns when the run has ended.
func (r *Run) Do(action Action, job string, w io.Writer) error {
	conn, err := r.send(request{Action: action, Job: job})
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = io.Copy(w, conn)
	return err
}

// StateOf returns "" unless the run has the service as its own.
func (r *Run) StateOf(s Service) State {
	for _, j := range r.Jobs {
		if j.Service && !j.Reused && s == (Service{r.Jobfile, j.Name, r.Dirs[j.Name]}) {
			return j.State
		}
	}
	return ""
}
