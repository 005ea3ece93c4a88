package queue

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/shell"
	"github.com/taskq/taskq/runner"
)

// reservedPrefix begins the names of the items that are not jobs. No job's name has a NUL.
const reservedPrefix = "\x00"

// header begins the stored form of such an item, as it does that of a record.
type header struct {
	Format int   `json:"format"`
	Name   Text  `json:"name"`
	State  State `json:"state"`
}

// Stored is an item as a store has it.
type Stored struct {
	Name, Revision string
	Data           []byte
	// Worker is set if Store.Take has started the job since Data was written.
	Worker  string
	Started time.Time
	Verdict Outcome
}

func (s Stored) exists() bool { return s.Revision != "" || len(s.Data) > 0 }

func (s Stored) isJob() bool { return !strings.HasPrefix(s.Name, reservedPrefix) }

// Record is nil unless the item is a job. It cannot fail: one that makes no sense is Damaged.
func (s Stored) Record() *Record {
	if !s.exists() || !s.isJob() {
		return nil
	}
	return s.complete(decode(s.Data, Format))
}

// complete adds what the store keeps beside the data to the result of decoding it.
func (s Stored) complete(r *Record, err error) *Record {
	if err == nil {
		err = r.check(s.Name)
	}
	if err != nil {
		r = &Record{Name: Text(s.Name), State: Damaged, damage: &damage{err, s.Data}}
	}
	r.Revision, r.latestVerdict = s.Revision, s.Verdict
	if s.Worker != "" && r.State == Ready {
		r.start(s.Worker, s.Started.UTC())
	}
	return r
}

// recordsOf decodes the answer of a store, item for item.
func recordsOf(items []Stored, err error) ([]*Record, error) {
	records := make([]*Record, len(items))
	for i, item := range items {
		records[i] = item.Record()
	}
	return records, err
}

// damage is what is known of a record that cannot be read.
type damage struct {
	cause error
	// data is kept as it is, for whoever wants to look at it.
	data []byte
}

// encoded is the stored form of a record.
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

var errUnknownFormat = errors.New("its format is not known")

// formatOf reads the first key of an item. Format 1 has none such.
func formatOf(data []byte) int {
	rest, found := bytes.CutPrefix(data, []byte(`{"format":`))
	if !found {
		return 1
	}
	number, _, _ := bytes.Cut(rest, []byte(","))
	format, _ := strconv.Atoi(string(number)) // Zero is no format.
	return format
}

func (r *Record) encode() ([]byte, error) {
	if r.damage != nil {
		return r.damage.data, nil
	}
	return json.Marshal(&encoded{Format, r, encodedJob{r.Job, r.Spec.stored()}})
}

func decode(data []byte, format int) (r *Record, err error) {
	stored := encoded{Record: &Record{}}
	if err := json.Unmarshal(data, &stored); err != nil {
		return nil, err
	}
	if stored.Format != format {
		return nil, errUnknownFormat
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
