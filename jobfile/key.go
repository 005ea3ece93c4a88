package jobfile

import (
	"fmt"
	"slices"
	"time"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/job/schedule"
	"github.com/taskq/taskq/internal/text/hint"
)

// key is an entry of the table of a job's keys. The reader, the schema and each refusal come from it.
type key struct {
	name, about string
	traits      traits
	value       value
	// identity is the part of the job's digest that the key changes, if any.
	identity job.Parts
	// foreign holds the key's names in other tools, for the hint.
	foreign []string
	// check refuses a key that has been given, if it does not go with the job's others.
	check func(*draft) error
	// notQueued and notRemote, where set, refuse a job of which usedBy is true.
	usedBy               func(*job.Job) bool
	notQueued, notRemote reason
}

type traits uint8

const (
	// inDefaults lets the key stand under defaults too.
	inDefaults traits = 1 << iota
	// reserved refuses a command that holds what looks like this key. No new key
	// may have it, since existing commands use such words freely.
	reserved
	// commonName lets a job that is only a command have the key's name.
	commonName
	// shellText marks a command, whose brackets are never meant for YAML.
	shellText
)

// has is false for the nil key, which stands for an unknown one.
func (k *key) has(wanted traits) bool { return k != nil && k.traits&wanted == wanted }

// findKey takes a name in its standard spelling.
func findKey(name string) *key {
	for _, k := range jobKeys {
		if k.name == name {
			return k
		}
	}
	return nil
}

func keyNames(with traits) (names []string) {
	for _, k := range jobKeys {
		if k.has(with) {
			names = append(names, k.name)
		}
	}
	return names
}

// isReserved reports whether a word, however it is spelled, is a reserved key.
func isReserved(word string) bool { return findKey(keyName(word)).has(reserved) }

// foreignKey gives our key for one that other tools have, or "".
func foreignKey(name string) string {
	for _, k := range jobKeys {
		if slices.Contains(k.foreign, name) {
			return k.name
		}
	}
	return ""
}

func forbid(when bool, message, advice string) error {
	if when {
		return hint.Errorf(advice, "%s", message)
	}
	return nil
}

// reason says why a job cannot run somewhere. The message follows the job's title.
type reason struct{ message, advice string }

// CheckQueued refuses a job that lacks a variable, or has a key which the queue cannot honour.
func CheckQueued(j *job.Job) error {
	if j.Fault != nil {
		return fmt.Errorf("job %q: %w", j.Title(), j.Fault)
	}
	return refuse(j, func(k *key) reason { return k.notQueued })
}

// CheckRemote refuses a job that has a key which a remote run cannot honour.
func CheckRemote(j *job.Job) error {
	if len(j.Probes) > 0 {
		return hint.Errorf("drop --remote, or let a need write the answer to one of its outputs",
			"job %q has an {sh: …} input, which would describe this machine and not the worker", j.Title())
	}
	return refuse(j, func(k *key) reason { return k.notRemote })
}

func refuse(j *job.Job, why func(*key) reason) error {
	for _, k := range jobKeys {
		if r := why(k); r.message != "" && k.usedBy(j) {
			return hint.Errorf(r.advice, "job %q %s", j.Title(), r.message)
		}
	}
	return nil
}

// value says what a key takes, in JSON Schema, and reads that into a job.
type value struct {
	schema string
	read   func(*parser, *draft, entry)
}

// valueType is a value that is not yet tied to a field.
type valueType[T any] struct {
	schema string
	read   func(*parser, entry) T
}

func (t valueType[T]) in(field func(*draft) *T) value {
	return value{t.schema, func(p *parser, d *draft, e entry) { *field(d) = t.read(p, e) }}
}

var (
	requiredCommand  = valueType[string]{scalarSchema, (*parser).command}
	optionalCommand  = valueType[string]{textSchema, (*parser).command}
	commandOrAddress = valueType[string]{textSchema, (*parser).ready}
	patterns         = valueType[[]string]{textsSchema, (*parser).patterns}
	boolean          = valueType[bool]{booleanSchema, (*parser).boolean}
	duration         = valueType[time.Duration]{durationSchema, (*parser).duration}
	interval         = valueType[time.Duration]{durationSchema, (*parser).interval}
	count            = valueType[int]{countSchema, func(p *parser, e entry) int { return p.count(e, 1, "") }}
	retries          = valueType[int]{retriesSchema, (*parser).retries}
	priority         = valueType[int]{prioritySchema, (*parser).priority}
	signal           = valueType[string]{signalSchema, (*parser).stopSignal}
	poolName         = valueType[string]{poolSchema, (*parser).pool}
	timeOrDate       = scheduleText(func(text string) schedule.Spec { return schedule.Spec{At: text} })
	cronRule         = scheduleText(func(text string) schedule.Spec { return schedule.Spec{Cron: text} })
	timeZone         = scheduleText(func(text string) schedule.Spec { return schedule.Spec{TZ: text} })
)

func scheduleText(spec func(string) schedule.Spec) valueType[string] {
	return valueType[string]{stringSchema, func(p *parser, e entry) string {
		text, _ := p.word(e)
		p.checkSchedule(e.value, spec(text))
		return text
	}}
}
