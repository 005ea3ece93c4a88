package queue

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/shell"
	"github.com/taskq/taskq/runner"
)

// Stored is a record as a store has it.
type Stored struct {
	Name string
	// Revision may be empty in format 1, which has it in Data.
	Revision string
	Data     []byte
	// Worker is set if Store.Start has started the job since Data was written.
	Worker  string
	Started time.Time
	Verdict Outcome
}

// damage is what is known of a record that cannot be read.
type damage struct {
	cause error
	// data is kept as it is, for whoever wants to look at it.
	data []byte
}

// encoded is a record in format 2. Records of format 1 have no "format".
type encoded struct {
	Format int `json:"format"`
	*Record
	// Job hides the record's.
	Job encodedJob `json:"job"`
}

type encodedJob struct {
	Job
	Spec storedSpec `json:"spec"`
}

const encodedPrefix = `{"format":`

func (r *Record) encode(format int) ([]byte, error) {
	switch {
	case r.damage != nil:
		return r.damage.data, nil
	case format == 1:
		return encodeFormat1(r)
	}
	return json.Marshal(&encoded{format, r, encodedJob{r.Job, r.Spec.stored()}})
}

// Decode cannot fail: a record that makes no sense is Damaged.
func (s Stored) Decode() *Record {
	r, err := decode(s.Data)
	if err == nil {
		err = r.check(s.Name)
	}
	if err != nil {
		r = &Record{Name: Text(s.Name), Revision: string(Damaged), State: Damaged, damage: &damage{err, bytes.Clone(s.Data)}}
	}
	if s.Revision != "" {
		r.Revision = s.Revision
	}
	r.verdict = s.Verdict
	if s.Worker != "" && r.State == Ready {
		r.start(s.Worker, s.Started.UTC())
	}
	return r
}

func decode(data []byte) (r *Record, err error) {
	if !bytes.HasPrefix(data, []byte(encodedPrefix)) {
		return decodeFormat1(data)
	}
	stored := encoded{Record: &Record{}}
	if err := json.Unmarshal(data, &stored); err != nil {
		return nil, err
	}
	r = stored.Record
	r.Job = stored.Job.Job
	r.Spec, err = stored.Job.Spec.restored()
	return r, err
}

// check finds what the rules take for granted and is not so.
func (r *Record) check(name string) error {
	var sound bool
	switch r.State {
	case Scheduled, Waiting, Paused:
		sound = r.Attempt == nil
	case Ready:
		sound = r.Attempt == nil && r.Run != nil
	case Running:
		sound = r.Attempt != nil && r.Run != nil
	case State(runner.OK), State(runner.Failed), State(runner.TimedOut), State(runner.Cancelled), Skipped:
		sound = r.Attempt == nil && r.Run == nil && r.Last != nil
	case adding:
		sound = r.Bulk != nil
	case submitting:
		sound = !r.Expires.IsZero()
	}
	if !sound || string(r.Name) != name {
		return errors.New("its parts do not fit together")
	}
	return nil
}

// Damage is the error for using a Damaged record, and nil for any other.
func (r *Record) Damage() error {
	if r.damage == nil {
		return nil
	}
	return hint.Errorf(r.damageHint(), "%w: the record of job %q is damaged: %w", ErrUnusable, r.Name, r.damage.cause)
}

// DamageNote is Damage as a remark, for a command that goes on without the job.
func (r *Record) DamageNote() string {
	return fmt.Sprintf("the record of job %q is damaged, so it does not run; %s", r.Name, r.damageHint())
}

func (r *Record) damageHint() string {
	return fmt.Sprintf("remove it with `taskq rm %s`, and add it again", shell.Quote(string(r.Name)))
}
