package run

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/taskq/taskq/internal/exec/probe"
	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/text/ci"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/phrase"
	"github.com/taskq/taskq/runner"
)

const (
	firstPause = 10 * time.Millisecond
	// A check of an address starts no process, so it can be made more often.
	longestCommandPause, longestAddressPause = 500 * time.Millisecond, 100 * time.Millisecond
	// staleTimeout is how long an address that neither answers nor refuses may hold up the start.
	staleTimeout = time.Second
)

var errNoRoomForProbe = errors.New("no room for the readiness probe")

// readiness is how to tell that a service can be used. The zero value takes it on trust.
type readiness struct {
	check        func(context.Context) error
	longestPause time.Duration
}

// readinessOf fails if the service's address answers already, since that would pass for the service.
func (r *run) readinessOf(ctx context.Context, a *Attempt) (readiness, error) {
	call, service := a.Call, a.Node
	if service.Ready == "" || a.Carried && r.handover.kept(a.Value.Node).service.isUp {
		return readiness{}, nil
	}
	if !probe.IsAddress(service.Ready) {
		if address := probe.Meant(service.Ready); address != "" {
			r.output.Warn("ready: " + service.Ready + " is run as a command; for an address, write " + address)
		}
		return readiness{func(ctx context.Context) error { return r.runProbe(ctx, call) }, longestCommandPause}, nil
	}
	address, err := probe.Parse(service.Ready, call.Command.LookupEnv)
	if err != nil {
		return readiness{}, fmt.Errorf("ready: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, staleTimeout)
	defer cancel()
	if !a.Carried && address.Check(ctx) == nil {
		return readiness{}, fmt.Errorf(
			"a stale server answers at %s before this one has started; stop it, or use another port", address)
	}
	return readiness{address.Check, longestAddressPause}, nil
}

func (r *run) runProbe(ctx context.Context, call Call) error {
	var said lastLine
	outcome := proc.Outcome{Ending: proc.Stopped}
	r.runner.RunAuxiliary(ctx, func(awaitRoom runner.AwaitRoom) {
		outcome = r.backend.Run(ctx, call.check(call.Node.Ready, &said, awaitRoom))
	})
	switch {
	case outcome.Ending == proc.Exited && outcome.Shortage:
		return notReadyError{errNoRoomForProbe, "its ready command " + outcome.Reason}
	case outcome.Ending == proc.Exited && outcome.Exit == 0:
		return nil
	}
	why := cmp.Or(string(said), outcome.Reason)
	if title := r.output.Title(call.Node.Job); outcome.Exit == statusNotFound {
		r.output.WarnOnce("ready "+title, title+" is not ready, as its check cannot run: "+why)
	}
	return errors.New(why)
}

func (r readiness) await(ctx context.Context, limit time.Duration) error {
	if r.check == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	lastTry := "it never ended"
	for pause := firstPause; ; pause = min(pause*3/2, r.longestPause) {
		err := r.check(ctx)
		if err == nil || errors.Is(err, errNoRoomForProbe) {
			return err
		}
		if ctx.Err() == nil {
			lastTry = err.Error()
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			reason := "it was not ready"
			if errors.Is(ctx.Err(), context.DeadlineExceeded) {
				reason = "not ready after " + phrase.Duration(limit)
			}
			return notReadyError{ctx.Err(), reason + "; the last check: " + lastTry}
		}
	}
}

type notReadyError struct {
	cause  error
	reason string
}

func (e notReadyError) Error() string { return e.reason }
func (e notReadyError) Unwrap() error { return e.cause }

// lastLine keeps the start of the last line written to it.
type lastLine []byte

func (l *lastLine) Write(chunk []byte) (int, error) {
	const longest = 200
	if text := bytes.TrimSpace(chunk); len(text) > 0 {
		text = text[bytes.LastIndexByte(text, '\n')+1:]
		cut := min(len(text), longest)
		if ci.Running() {
			cut = len(hint.WholeWords(string(text[:cut]), string(text[cut:])))
		}
		*l = append((*l)[:0], text[:cut]...)
	}
	return len(chunk), nil
}
