package jobfile

import (
	"slices"

	"github.com/taskq/taskq/internal/job/schedule"
)

// jobKey is a key that a job may have.
type jobKey struct {
	name   string
	traits keyTraits
	read   func(p *parser, d *draft, e entry)
}

type keyTraits uint8

const (
	// inDefaults lets the key stand under defaults too.
	inDefaults keyTraits = 1 << iota
	// reserved refuses a command or a job's name that looks like this key in the
	// wrong place. No new key may have it, since existing files use such words freely.
	reserved
)

// keyTable is filled by init, because reading a value consults the table.
var keyTable []jobKey

func init() {
	keyTable = []jobKey{
		{"cmd", reserved, func(p *parser, d *draft, e entry) { d.Cmd = p.command(e) }},
		{"name", reserved, func(p *parser, d *draft, e entry) {
			d.Name, _ = p.word(e)
			d.nameAt = positionOf(e.value)
		}},
		{"delay", reserved, func(p *parser, d *draft, e entry) { d.Delay = p.duration(e) }},
		{"timeout", reserved | inDefaults, func(p *parser, d *draft, e entry) { d.Timeout = p.duration(e) }},
		{"needs", reserved, func(p *parser, d *draft, e entry) { d.needs = p.needs(e) }},
		{"retries", reserved | inDefaults, func(p *parser, d *draft, e entry) { d.Retries = p.retries(e) }},
		{"backoff", reserved | inDefaults, func(p *parser, d *draft, e entry) { d.Backoff = p.duration(e) }},
		{"allow_failure", reserved, func(p *parser, d *draft, e entry) { d.AllowFailure = p.boolean(e) }},
		{"env", reserved | inDefaults, func(p *parser, d *draft, e entry) {
			if own := p.env(e); len(own) > 0 && p.spend(d.at, len(d.Env)) {
				d.Env = overlay(d.Env, own)
			}
		}},
		{"dir", reserved | inDefaults, func(p *parser, d *draft, e entry) { d.Dir = p.dir(d, e) }},
		{"shell", reserved | inDefaults, func(p *parser, d *draft, e entry) { d.Shell, _ = p.word(e) }},
		{"tty", inDefaults, func(p *parser, d *draft, e entry) { d.TTY = p.boolean(e) }},
		{"interactive", 0, func(p *parser, d *draft, e entry) { d.Interactive = p.boolean(e) }},
		{"stop_signal", inDefaults, func(p *parser, d *draft, e entry) { d.StopSignal = p.stopSignal(e) }},
		{"grace", inDefaults, func(p *parser, d *draft, e entry) { d.Grace = new(p.duration(e)) }},
		{"service", reserved, func(p *parser, d *draft, e entry) { d.Service = p.boolean(e) }},
		{"ready", reserved, func(p *parser, d *draft, e entry) { d.Ready = p.ready(e) }},
		{"cleanup", reserved, func(p *parser, d *draft, e entry) { d.Cleanup = p.command(e) }},
		{"matrix", reserved, func(p *parser, d *draft, e entry) { d.axes, d.size = p.matrix(e) }},
		{"desc", 0, func(p *parser, d *draft, e entry) { d.Desc, _ = p.word(e) }},
		{"if", 0, func(p *parser, d *draft, e entry) { d.If = p.command(e) }},
		{"inputs", 0, func(p *parser, d *draft, e entry) { d.Inputs = p.patterns(e) }},
		{"outputs", 0, func(p *parser, d *draft, e entry) { d.Outputs = p.patterns(e) }},
		{"env_file", inDefaults, (*parser).envFiles},
		{"at", reserved, func(p *parser, d *draft, e entry) {
			d.At, _ = p.word(e)
			p.checkSchedule(e.value, schedule.Spec{At: d.At})
		}},
		{"every", reserved, func(p *parser, d *draft, e entry) {
			d.Every = p.durationAboveZero(e, "use 100ms or more")
			p.checkSchedule(e.value, schedule.Spec{Every: d.Every})
		}},
		{"cron", reserved, func(p *parser, d *draft, e entry) {
			d.Cron, _ = p.word(e)
			p.checkSchedule(e.value, schedule.Spec{Cron: d.Cron})
		}},
		{"tz", reserved, func(p *parser, d *draft, e entry) {
			d.TZ, _ = p.word(e)
			p.checkSchedule(e.value, schedule.Spec{TZ: d.TZ})
		}},
		{"times", reserved, func(p *parser, d *draft, e entry) { d.Times = p.count(e, 1) }},
		{"priority", 0, func(p *parser, d *draft, e entry) { d.Priority = p.priority(e) }},
		{"slots", 0, func(p *parser, d *draft, e entry) { d.Slots = p.count(e, 1) }},
		{"uses", 0, func(p *parser, d *draft, e entry) { d.Uses = p.uses(e) }},
		{"pool", inDefaults, func(p *parser, d *draft, e entry) { d.Pool = p.pool(e) }},
		{"rerun", reserved, func(p *parser, d *draft, e entry) { d.NoRerun = !p.boolean(e) }},
		{"keep", inDefaults, func(p *parser, d *draft, e entry) {
			d.Keep = p.durationAboveZero(e, "say for how long, as in 1h or 30d")
		}},
	}
}

func findKey(name string) *jobKey {
	if i := slices.IndexFunc(keyTable, func(key jobKey) bool { return key.name == name }); i >= 0 {
		return &keyTable[i]
	}
	return nil
}

func keyHas(name string, trait keyTraits) bool {
	key := findKey(name)
	return key != nil && key.traits&trait != 0
}

// isReserved reports whether a word, however it is spelled, is a reserved key.
func isReserved(word string) bool { return keyHas(keyName(word), reserved) }

func jobKeys() []string     { return keysWith(0) }
func defaultKeys() []string { return keysWith(inDefaults) }

func keysWith(traits keyTraits) (names []string) {
	for _, key := range keyTable {
		if key.traits&traits == traits {
			names = append(names, key.name)
		}
	}
	return names
}
