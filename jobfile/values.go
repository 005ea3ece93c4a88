package jobfile

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/taskq/taskq/internal/exec/probe"
	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/job/command"
	"github.com/taskq/taskq/internal/job/schedule"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/phrase"
)

func kindName(n *yaml.Node) string {
	if n.Kind == yaml.SequenceNode {
		return "a list"
	}
	return "a mapping"
}

// text returns a single value as it was typed, whatever type YAML gave it.
func (p *parser) text(e entry) (string, bool) {
	switch n := e.value; {
	case p.aborted:
	case n.Kind != yaml.ScalarNode:
		p.fail(n, "if that is the text you mean, put it in quotes",
			"%.60s must be a single value, not %s", e.name, kindName(n))
	case p.isJSON && strings.Contains(n.Value, "\x00"):
		p.fail(n, `no program can be given one; remove the \u0000`, "%.60s holds a NUL byte", e.name)
	case strings.Contains(n.Value, "\x00"):
		p.fail(n, `inside double quotes \0 is a NUL: use single quotes`, "%.60s holds a NUL byte", e.name)
	case n.Anchor != "" && !p.isAliased(n):
		p.fail(n, quoteHint+"; or remove the anchor, which no alias uses", "YAML reads %.60q as an anchor and drops it",
			"&"+n.Anchor)
	default:
		return n.Value, true
	}
	return "", false
}

// word returns a value that must not be blank, without the space around it.
func (p *parser) word(e entry) (string, bool) {
	text, ok := p.text(e)
	text = strings.TrimSpace(text)
	if ok && text == "" {
		p.fail(e.key, "give it one or remove it; a value that starts with # needs quotes", "%s has no value", e.name)
		return "", false
	}
	return text, ok
}

func (p *parser) jobName(d *draft, e entry) {
	d.Name, _ = p.word(e)
	d.nameAt = positionOf(e.value)
}

func (p *parser) duration(e entry) time.Duration {
	text, ok := p.word(e)
	if !ok {
		return 0
	}
	// JSON encoders write small numbers as 5e-05.
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && e.value.Tag == "!!float" &&
		strings.ContainsAny(text, "eE") {
		text = strconv.FormatFloat(seconds, 'f', -1, 64)
	}
	d, err := phrase.ParseDuration(text)
	if err != nil {
		p.fail(e.value, hint.Of(err), "%s: %v", e.name, err)
	}
	return d
}

// size refuses a small number with no unit, which is surely not meant as bytes.
func (p *parser) size(e entry) command.Size {
	const advice, least = "write it with a unit, as 500M or 2G", 1 << 20
	text, ok := p.word(e)
	if !ok {
		return 0
	}
	size, err := phrase.ParseSize(text)
	if err != nil {
		p.fail(e.value, advice, "%s: %.60q is %v", e.name, text, err)
	} else if size < least {
		p.fail(e.value, advice, "%s must be at least 1M", e.name)
	}
	return command.Size(size)
}

func (p *parser) durationAboveZero(e entry, advice string) time.Duration {
	before := p.failures
	d := p.duration(e)
	if d == 0 && p.failures == before {
		p.fail(e.value, advice, "%s cannot be zero", e.name)
	}
	return d
}

func (p *parser) interval(e entry) time.Duration {
	every := p.durationAboveZero(e, "use 100ms or more")
	p.checkSchedule(e.value, schedule.Spec{Every: every})
	return every
}

func (p *parser) checkSchedule(n *yaml.Node, spec schedule.Spec) {
	err, known := p.schedules[spec]
	if !known && !p.full() {
		_, err = schedule.New(spec)
		remember(&p.schedules, spec, err)
	}
	p.report(n, err)
}

// count reads a whole number in decimal: YAML would take 010 for 8 and 1.5 for 1.
func (p *parser) count(e entry, least int, moreAdvice string) int {
	text, ok := p.word(e)
	n, err := strconv.ParseInt(strings.TrimSuffix(text, ".0"), 10, 32)
	if ok && (err != nil || int(n) < least) {
		p.fail(e.value, fmt.Sprintf("use digits only, from %d to %d%s", least, math.MaxInt32, moreAdvice),
			"%s must be a whole number, %d or more, not %.60q", e.name, least, text)
		return 0
	}
	return int(n)
}

// IsForever reports whether a text is the word that stands for Forever.
func IsForever(text string) bool { return strings.EqualFold(strings.TrimSpace(text), "forever") }

func (p *parser) retries(e entry) int {
	if IsForever(e.value.Value) {
		return job.Forever
	}
	return p.count(e, 0, "; or write forever")
}

func (p *parser) priority(e entry) int {
	text, ok := p.word(e)
	n, err := strconv.Atoi(strings.TrimSuffix(text, ".0"))
	if ok && (err != nil || n < -100 || n > 100) {
		p.fail(e.value, "the higher starts first, and a job without one has 0",
			"priority must be a whole number from -100 to 100, not %.60q", text)
	}
	return n
}

func (p *parser) boolean(e entry) bool {
	text, ok := p.word(e)
	isTrue := slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(text))
	if ok && !isTrue && !slices.Contains([]string{"false", "no", "off"}, strings.ToLower(text)) {
		p.fail(e.value, "write true or false", "%s must be true or false, not %.60q", e.name, text)
	}
	return isTrue
}

func (p *parser) order(e entry) job.Order {
	word, ok := p.word(e)
	order := job.Order(word)
	if ok && order != job.FirstInFirstOut && order != job.LongestFirst {
		p.fail(e.value, "write order: longest, or order: fifo", "there is no order %.60q", word)
	}
	return order
}

func (p *parser) stopSignal(e entry) string {
	text, ok := p.word(e)
	name, known := command.ParseStopSignal(text)
	if ok && !known {
		p.fail(e.value, "write one of "+strings.Join(command.StopSignals(), ", "),
			"%s must be the name of a signal that can stop a job, not %.60q", e.name, text)
		return ""
	}
	return name
}

// CheckPool refuses a text that cannot be the name of a pool.
func CheckPool(name string) error {
	const characters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	if name == "" || len(name) > 100 || strings.Trim(name, characters) != "" {
		return hint.Errorf("use up to 100 letters, digits, dots, dashes and underscores",
			"%.120q cannot name a pool", name)
	}
	return nil
}

func (p *parser) pool(e entry) string {
	name, ok := p.word(e)
	if ok {
		p.report(e.value, CheckPool(name))
	}
	return name
}

// ready leaves an address that holds a variable to be checked when its service starts.
func (p *parser) ready(e entry) string {
	text := p.command(e)
	if probe.IsAddress(text) && !strings.Contains(text, "$") {
		if _, err := probe.Parse(text, nil); err != nil {
			p.fail(e.value, hint.Of(err), "ready: %.200v", err)
		}
	}
	return text
}

// inputs takes each {optional: PATTERN} for its pattern, and notes it.
func (p *parser) inputs(d *draft, e entry) {
	plain := *e.value
	if !isEmpty(e.value) {
		plain.Kind, plain.Content = yaml.SequenceNode, p.items(e.value)
	}
	d.Optional, d.Probes = nil, nil
	plain.Content = slices.DeleteFunc(plain.Content, func(item *yaml.Node) bool {
		isProbe := item.Kind == yaml.MappingNode && len(item.Content) == 2 && item.Content[0].Value == "sh"
		if isProbe {
			d.Probes = append(d.Probes, p.command(entry{"sh", item.Content[0], p.resolve(item.Content[1])}))
		}
		return isProbe
	})
	for i, item := range plain.Content {
		if item.Kind == yaml.MappingNode && len(item.Content) == 2 && item.Content[0].Value == "optional" {
			plain.Content[i] = p.resolve(item.Content[1])
			pattern, _ := p.word(entry{"a path", item, plain.Content[i]})
			d.Optional = append(d.Optional, pattern)
		}
	}
	d.Inputs = p.patterns(entry{e.name, e.key, &plain})
}

func (p *parser) depfile(d *draft, e entry) {
	if name, ok := p.word(e); ok && strings.Contains(name, "*") && !strings.Contains(name, "${") {
		p.fail(e.value, "give the path of one file", "depfile cannot be a glob")
	} else {
		d.Depfile = name
	}
}

// declareDepfile makes the depfile an output, which it is.
func (d *draft) declareDepfile() error {
	if d.Outputs == nil { // A restore would bring back nothing else.
		d.Cache = new(false)
	}
	if d.Inputs == nil {
		d.Inputs = []string{}
	}
	if !slices.Contains(d.Outputs, d.Depfile) {
		d.Outputs = append(slices.Clip(d.Outputs), d.Depfile)
	}
	return forbid(d.Service, "a service has no depfile", "give it to the job that builds the service")
}

func (p *parser) cache(d *draft, e entry) {
	d.asksForCache = p.boolean(e)
	d.Cache = new(d.asksForCache)
}

const cacheHint = "a cached job declares both inputs and outputs, as [] if it has none"

func (d *draft) checkCache() error {
	if d.Depfile != "" {
		_ = d.declareDepfile() // It may come later among the keys, and reports its own error.
	}
	if !d.asksForCache || *d.Cache && d.CanBeCached() {
		return nil
	}
	if d.Service || d.Interactive || d.Cleanup != "" || d.OnlyGathers() {
		return hint.Errorf("remove cache", "a service, an interactive job, one with a cleanup "+
			"and one without a command cannot be cached")
	}
	return hint.Errorf(cacheHint, "this job would never be cached")
}

// patterns reads inputs or outputs. An empty list is not nil: it declares that there are none.
func (p *parser) patterns(e entry) []string {
	if isEmpty(e.value) {
		p.fail(e.key, "list some paths, or write [] for none; a pattern that starts with * or ! needs quotes",
			"%s has no value", e.name)
		return nil
	}
	list := []string{}
	for _, item := range p.items(e.value) {
		pattern, ok := p.word(entry{"a path", item, item})
		if !ok || !p.spend(positionOf(item), 1) {
			continue
		}
		if err := tree.Check(pattern); err != nil {
			p.fail(item, hint.Of(err), "%.60q %v", pattern, err)
		} else if strings.HasPrefix(pattern, "~/") {
			p.fail(item, "write the path in full", "~ is not expanded in %s", e.name)
		}
		list = append(list, pattern)
	}
	return list
}
